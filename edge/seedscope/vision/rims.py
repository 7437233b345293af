"""Finding round and square rims: shapes are proposed freely, and kept only if edges follow them."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Points
from seedscope.vision.edges import xy

_POINTS = 96
_SUPPORT = 0.7
"""A rim is an edge along this share of its outline. Glare and neighbours take the rest."""
_IN_FRAME = 0.6
_ALIGNED = np.cos(np.radians(20))
_FLATTEST = 3
_LONGEST_EDGES = 80
_VOTERS = 5000
_CENTRES = 24
_NOISE_LEVELS = (2.0, 8.0)
"""Limits on the gradient taken for noise: wrinkled paper must not hide a faint rim beside it."""
_ALONG_SIDE = np.linspace(0.12, 0.88, _POINTS // 4)[:, None]
"""Where a side is tested. Its ends are left out, since corners are often round."""


@dataclass(frozen=True)
class Ellipse:
    name: ClassVar[str] = "round"
    centre: tuple[float, float]
    size: tuple[float, float]
    degrees: float

    @property
    def width_px(self) -> float:
        return max(self.size)

    @property
    def outline(self) -> Points:
        return self.trace()[0]

    def trace(self) -> tuple[Points, Points]:
        """Points along the shape, and its normals there."""
        turn = np.exp(2j * np.pi * np.arange(_POINTS) / _POINTS)
        (wide, high), tilt = self.size, np.exp(1j * np.radians(self.degrees))
        normals = (turn.real * high + 1j * turn.imag * wide) * tilt
        return xy((turn.real * wide + 1j * turn.imag * high) / 2 * tilt) + self.centre, xy(normals / np.abs(normals))

    def refit(self, points: Points, trusted: Array) -> "Ellipse":
        return Ellipse(*cv2.fitEllipse(points[trusted]))

    def plausible(self, least_px: float) -> bool:
        return max(least_px, self.width_px / _FLATTEST) < min(self.size) < np.inf


@dataclass(frozen=True)
class Quadrilateral:
    name: ClassVar[str] = "square"
    outline: Points

    @property
    def _sides(self) -> Array:
        return np.asarray((np.roll(self.outline, -1, axis=0) - self.outline) @ [1, 1j])

    @property
    def width_px(self) -> float:
        return float(np.abs(self._sides).reshape(2, 2).mean(axis=0).max())

    def trace(self) -> tuple[Points, Points]:
        sides = self._sides
        points = self.outline[:, None] + xy(sides)[:, None] * _ALONG_SIDE
        return points.reshape(-1, 2), np.repeat(xy(1j * sides / np.abs(sides)), len(_ALONG_SIDE), axis=0)

    def refit(self, points: Points, trusted: Array) -> "Quadrilateral":
        lines = []
        for side, kept in zip(np.split(points, 4), np.split(trusted, 4), strict=True):
            dx, dy, x, y = cv2.fitLine(side[kept] if kept.sum() > 3 else side, cv2.DIST_L1, 0, 0.1, 0.01).ravel()
            lines.append([dy, -dx, y * dx - x * dy])
        corners = np.cross(np.roll(lines, 1, axis=0), lines)
        return Quadrilateral(corners[:, :2] / (corners[:, 2:] + 1e-9))

    def plausible(self, least_px: float) -> bool:
        return bool(max(least_px / 2, self.width_px / _FLATTEST / 2) < np.abs(self._sides).min())


Rim = Ellipse | Quadrilateral


def find_rims(image: Image, centres: Points, *, least_px: float) -> list[Rim]:
    """Every rim at least `least_px` wide in a small picture whose seeds lie at `centres`."""
    # A square root brings out rims in dark surroundings.
    image = cv2.GaussianBlur(cv2.LUT(image, np.sqrt(np.arange(256) * 255).astype(np.uint8)), (0, 0), 1)
    edges = _Edges(image)
    proposals = {
        (rim.name, *np.round(rim.outline.min(axis=0) / 4), *np.round(rim.outline.max(axis=0) / 4)): rim
        for rim in [*_from_contours(edges.map, least_px), *edges.circles(least_px), *_boxes_around(edges, centres)]
        if rim.plausible(least_px)
    }
    fitted = (edges.fit(rim, least_px) for rim in proposals.values())
    return [rim for rim in fitted if rim and rim.width_px >= least_px]


def _from_contours(edges: Array, least_px: float) -> list[Rim]:
    rims: list[Rim] = []
    for picture in (edges, cv2.dilate(edges, None)):
        contours = cv2.findContours(picture, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        for contour in sorted(contours, key=len)[-_LONGEST_EDGES:]:
            if len(contour) > 2 * least_px and min((box := cv2.minAreaRect(contour))[1]) > least_px / 3:
                rims.append(Ellipse(*cv2.fitEllipse(contour)))
                if cv2.contourArea(cv2.convexHull(contour)) > 0.85 * np.prod(box[1]):
                    rims.append(Quadrilateral(cv2.boxPoints(box)))
    return rims


def _boxes_around(edges: "_Edges", centres: Points) -> list[Rim]:
    """For each cluster of seeds, the box of the first long straight edges on its four sides."""
    marks = np.full(edges.map.shape, 255, np.uint8)
    x, y = np.clip(centres, 0, np.array(marks.shape[::-1]) - 1).astype(int).T
    marks[y, x] = 0
    distance = cv2.distanceTransform(marks, cv2.DIST_L2, 3)
    clusters = set()
    for link_px in (8, 16, 32, np.inf):
        labels = cv2.connectedComponents((distance < link_px).view(np.uint8))[1][y, x]
        large = np.flatnonzero(np.bincount(labels) >= max(4, len(centres) / 16))
        clusters |= {tuple(np.flatnonzero(labels == label)) for label in large}
    boxes = (edges.box_around(centres[list(cluster)] @ [1, 1j]) for cluster in sorted(clusters))
    return [box for box in boxes if box]


class _Edges:
    """The edges of a picture in any colour channel, with their directions."""

    def __init__(self, image: Image) -> None:
        dx, dy = (cv2.Sobel(image, cv2.CV_16S, *order) for order in [(1, 0), (0, 1)])
        noise = float(np.clip(np.median(np.abs(dx[::4, ::4]) + np.abs(dy[::4, ::4])), *_NOISE_LEVELS))
        self.map = cv2.Canny(dx, dy, noise * 1.5, noise * 3, L2gradient=True)
        y, x = np.nonzero(self.map)
        gradients = (dx[y, x] + 1j * dy[y, x]).astype(np.complex64)
        strongest = gradients[np.arange(len(y)), np.abs(gradients).argmax(axis=1)]
        self._points, self._directions = x + 1j * y, strongest / np.abs(strongest)
        self._normals = np.zeros(self.map.shape, np.complex64)
        self._normals[y, x] = self._directions

    def fit(self, rim: Rim, least_px: float) -> Rim | None:
        """Pull a shape onto the edges near it; None unless they then follow most of it."""
        for reach_px in (6, 3, 2):
            points, trusted, support = self._near(rim, reach_px)
            if support < _SUPPORT * 0.8 or not (rim := rim.refit(points, trusted)).plausible(least_px):
                return None
        return rim if self._near(rim, 1.5)[2] >= _SUPPORT else None

    def circles(self, least_px: float) -> list[Rim]:
        """Long edges vote along their normals for a centre, which finds rims that touch or are broken by glare."""
        _, chains, stats, _ = cv2.connectedComponentsWithStats(self.map)
        voters = np.flatnonzero(stats[chains[self.map > 0], 2:4].max(axis=1) > least_px / 2)
        voters = voters[:: len(voters) // _VOTERS + 1]
        points, normals = self._points[voters], self._directions[voters]
        radii = np.arange(least_px / 2, min(self.map.shape) * 0.7, 3)
        votes = (points[:, None] + normals[:, None] * np.append(radii, -radii)).astype(np.complex64).ravel() / 2
        height, width = (side // 2 + 1 for side in self.map.shape)
        votes = votes[(votes.real > 0) & (votes.real < width) & (votes.imag > 0) & (votes.imag < height)]
        tally = np.bincount(votes.imag.astype(int) * width + votes.real.astype(int), minlength=height * width)
        tally = cv2.GaussianBlur(tally.reshape(height, width).astype(np.float32), (0, 0), 1.5)
        y, x = np.nonzero((tally == cv2.dilate(tally, np.ones((7, 7)))) & (tally > 2 * tally.mean()))
        found: list[Rim] = []
        for centre in (2 * (x + 1j * y) + 1 + 1j)[np.argsort(-tally[y, x])[:_CENTRES]]:
            rays = points - centre
            distances = np.abs(rays)[np.abs((rays * normals.conj()).real) > 0.99 * np.abs(rays)]
            ring = np.convolve(np.bincount(distances.astype(int), minlength=5), np.ones(5), "same")
            ring = ring / np.maximum(np.arange(len(ring)), least_px / 2)
            peaks = np.flatnonzero((ring > np.roll(ring, 1)) & (ring >= np.roll(ring, -1)))
            found += [
                Ellipse((centre.real, centre.imag), (2 * r, 2 * r), 0) for r in peaks[np.argsort(-ring[peaks])[:3]]
            ]
        return found

    def box_around(self, seeds: Array) -> Quadrilateral | None:
        """Seeds are complex positions. The box is turned as most edges near them are."""
        offsets = self._points - seeds.mean()
        near = np.abs(offsets) < 2 * np.abs(seeds - seeds.mean()).max()
        tilt = np.exp(1j * np.angle((self._directions[near] ** 4).sum()) / 4)
        reaches = []
        for outward in tilt * np.array([1, 1j, -1, -1j]):
            laid, facing = (seeds - seeds.mean()) / outward, np.abs((self._directions / outward).real) > _ALIGNED
            edge = offsets[facing] / outward
            beyond = edge.real[(edge.imag > laid.imag.min()) & (edge.imag < laid.imag.max())] - laid.real.max()
            cover = np.convolve(np.bincount(beyond[beyond > 2].astype(int), minlength=1), np.ones(5))
            if not (straight := cover > _SUPPORT * max(np.ptp(laid.imag), 20)).any():
                return None
            reaches.append(laid.real.max() + straight.argmax())
        right, down, left, up = reaches
        corners = np.array([right + 1j * down, -left + 1j * down, -left - 1j * up, right - 1j * up])
        return Quadrilateral(xy(corners * tilt + seeds.mean()))

    def _near(self, rim: Rim, reach_px: float) -> tuple[Points, Array, float]:
        """For each point of a shape, the nearest edge that runs the same way; and the share that have one."""
        points, normals = rim.trace()
        limit = np.array(self.map.shape[::-1]) - 1
        seen = ((points > 0) & (points < limit)).all(axis=1)
        if seen.mean() < _IN_FRAME:
            return points, seen, 0
        offsets = np.array(sorted(np.arange(-reach_px, reach_px + 0.1, 0.5), key=abs))
        probes = np.clip(points[:, None] + normals[:, None] * offsets[:, None], 0, limit).round().astype(int)
        hits = np.abs((self._normals[probes[..., 1], probes[..., 0]] * (normals @ [1, -1j])[:, None]).real) > _ALIGNED
        hit = hits.any(axis=1) & seen
        if any(
            s.sum() > len(s) / 2 and h.sum() < s.sum() / 4
            for h, s in zip(np.split(hit, 4), np.split(seen, 4), strict=True)
        ):
            return points, seen, 0  # Three sides of a box, or an arc, enclose nothing.
        nearest = np.where(hit[:, None], probes[np.arange(len(points)), hits.argmax(axis=1)], points)
        return nearest.astype(np.float32), hit | ~seen, float(hit.sum() / seen.sum())
