"""From maps of seed bodies and cores to measured seeds."""

from dataclasses import dataclass, fields, replace

import cv2
import numpy as np

from seedscope.core.arrays import Array, Points
from seedscope.core.geometry import equivalent_diameter

SURE = 0.6
"""A candidate with this confidence is a seed. Fainter ones only continue a seed already known."""

_FAINTEST_CORE = 0.25
_BODY = 0.5
_NECK = 0.8
"""Two cores are separate seeds if the map between them dips below this share of their peak."""
_SMALLEST_AREA_PX = 8


@dataclass(frozen=True)
class Seeds:
    """Seed bodies, one row each. Lengths are the axes of the ellipse with the same moments, in pixels."""

    centres: Points
    lengths: Array
    widths: Array
    angles: Array
    areas: Array
    confidence: Array
    labels: Array
    """Each seed's number in the label picture that it came from."""

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, chosen: Array | slice) -> "Seeds":
        return Seeds(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def diameters(self) -> Array:
        return np.asarray(equivalent_diameter(self.areas))

    @property
    def sure(self) -> Array:
        return self.confidence >= SURE

    def enlarged(self, factors: Array, *, origin: Array | float = 0) -> "Seeds":
        """The same seeds in a picture that is `factors` (x, y) times as large and has this one at `origin`."""
        factor = float(np.mean(factors))
        sizes = {"lengths": self.lengths * factor, "widths": self.widths * factor, "areas": self.areas * factor**2}
        return replace(self, centres=(self.centres + 0.5) * factors - 0.5 + origin, **sizes)


def segment(body: Array, core: Array) -> tuple[Seeds, Array]:
    """Give each body pixel to the nearest core, which splits touching seeds. Returns the seeds and their labels."""
    nearby_peak = cv2.dilate(core, np.ones((7, 7), np.uint8))
    cores = core > np.maximum(nearby_peak * _NECK, _FAINTEST_CORE)
    distance, labels = cv2.distanceTransformWithLabels((~cores).view(np.uint8), cv2.DIST_L2, 3)
    count = int(labels.max()) + 1
    owner = labels[cores]
    confidence = np.zeros(count, np.float32)
    np.maximum.at(confidence, owner, core[cores])
    # A body reaches about twice as far as its core; what lies farther belongs to something else.
    reach = 2 + 1.5 * np.sqrt(np.bincount(owner, minlength=count))
    y, x = np.divmod(np.flatnonzero(cores | (body > _FAINTEST_CORE)), body.shape[1])
    owner = labels[y, x]
    kept = (distance[y, x] <= reach[owner]) & (cores[y, x] | (body[y, x] > _BODY * np.sqrt(confidence[owner])))
    labels = np.zeros_like(labels)
    labels[y[kept], x[kept]] = owner[kept]
    return measure_labels(labels, confidence), labels


def measure_labels(labels: Array, confidence: Array) -> Seeds:
    """The seeds in a label picture, given the confidence in each label."""
    y, x = np.divmod(np.flatnonzero(labels > 0), labels.shape[1])
    owner, count = labels[y, x], len(confidence)
    areas = np.bincount(owner, minlength=count)
    mean_x, mean_y, xx, yy, xy = (
        np.bincount(owner, v, count) / np.maximum(areas, 1) for v in (x, y, x * x, y * y, x * y)
    )
    xx, yy, xy = xx - mean_x**2, yy - mean_y**2, xy - mean_x * mean_y
    middle, half = (xx + yy) / 2 + 1 / 12, np.hypot((xx - yy) / 2, xy)
    seeds = Seeds(
        centres=np.column_stack([mean_x, mean_y]),
        lengths=4 * np.sqrt(middle + half),
        widths=4 * np.sqrt(middle - half),
        angles=np.arctan2(2 * xy, xx - yy) / 2,
        areas=areas.astype(float),
        confidence=confidence,
        labels=np.arange(count),
    )
    return seeds[areas >= _SMALLEST_AREA_PX]


def outlines(seeds: Seeds, labels: Array) -> list[Points]:
    """Each seed's outline in the label picture."""
    found = []
    for (x, y), length, label in zip(seeds.centres.tolist(), seeds.lengths.tolist(), seeds.labels, strict=True):
        left, top = max(int(x - length), 0), max(int(y - length), 0)
        mask = labels[top : int(y + length) + 2, left : int(x + length) + 2] == label
        found.append(contour_of(mask, offset=(left, top)))
    return found


def contour_of(mask: Array, *, offset: tuple[int, int] = (0, 0)) -> Points:
    """The outline of the largest part of a mask."""
    contours = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=offset)[0]
    return np.asarray(max(contours, key=cv2.contourArea)[:, 0])


def solidity(outline: Points) -> float:
    """The share of its convex hull that an outline fills."""
    return float(cv2.contourArea(outline) / max(cv2.contourArea(cv2.convexHull(outline)), 1))
