"""One simulated seed: where it lies, when it germinates, and how it looks at any time."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from seedscope.core.arrays import Array, Points
from seedscope.simulation.paint import Lamp, Stencil, direction, hsv, mix, noise, spread, tube, wander
from seedscope.simulation.species import COAT_PX, Habit, Species

FIRST_VISIBLE = 0.07
"""Length of a radicle at the moment it counts as emerged, in seed diameters."""

_LONGEST = 9.0
_PATH_STEPS = 90
_SWELLING_H = 8.0


@dataclass(frozen=True)
class _Sprout:
    """A root or shoot in the seed's own frame. `path` starts where it leaves the coat."""

    path: Points
    width: float
    inset: float
    lag: float
    pace: float
    on_top: bool
    shoot: bool

    def grown(self, length: float) -> tuple[Points, Array]:
        """The centre line from inside the coat to the tip, and each point's distance from the coat."""
        tip = length - self.width * 0.3
        along = np.linspace(min(-self.inset, tip - 0.05), tip, int(8 + 7 * length))
        known = np.linspace(0, _LONGEST, len(self.path))
        inward = (self.path[1] - self.path[0]) / known[1] * np.minimum(along, 0)[:, None]
        return np.column_stack([np.interp(along, known, axis) for axis in self.path.T]) + inward, along


class Plant:
    """A seed and the seedling it becomes. `growth` is in seed diameters an hour."""

    def __init__(self, rng: Generator, species: Species, *, diameter_px: float) -> None:
        self.species = species
        self.diameter_px = diameter_px
        self.centre: Array = np.zeros(2)
        self.angle = rng.uniform(0, 2 * np.pi)
        self.germinates_h = np.inf
        self.growth = 0.06
        self.removed_h = np.inf
        self.mouldy_h = np.inf
        self._outline = species.outline(rng)
        self._coat = species.coat(rng)
        self._swelling = rng.uniform(0.03, 0.14)
        self._pushed = rng.normal(0, 0.06, 3)
        self._tilt = rng.uniform(0, 0.55) * (species.habit is Habit.TAPROOT and species.aspect < 1.6)
        self._sprouts = self._plan_sprouts(rng)
        self._looks = int(rng.integers(2**32))

    def radicle_px(self, time_h: float) -> float:
        return self._radicle(time_h) * self._size_px(time_h)

    def centre_at(self, time_h: float) -> Array:
        return np.asarray(self.centre + self._pushed[:2] * self.diameter_px * min(self._radicle(time_h), 4))

    def outline_at(self, time_h: float) -> Points:
        return self._place(self._outline * self._lifted(time_h), time_h)

    def sprout_lines(self, time_h: float) -> list[tuple[Points, float]]:
        """The centre line and width in pixels of each root and shoot."""
        return [
            (self._place(sprout.grown(length)[0], time_h), sprout.width * self._size_px(time_h))
            for sprout, length in self._emerged(time_h)
        ]

    def draw_below(self, canvas: Array, time_h: float, lamp: Lamp, *, wet: float) -> None:
        """Draw what lies under the seeds: the water's edge and the roots."""
        if wet:
            self._draw_meniscus(canvas, time_h, lamp, wet)
        for sprout, length in self._emerged(time_h):
            if not sprout.on_top:
                self._draw_sprout(canvas, sprout, length, time_h, lamp)

    def draw(self, canvas: Array, time_h: float, lamp: Lamp) -> None:
        self._draw_body(canvas, time_h, lamp)
        for sprout, length in self._emerged(time_h):
            if sprout.on_top:
                self._draw_sprout(canvas, sprout, length, time_h, lamp)
        if stem := self._stem(self._radicle(time_h)):
            line, along = self._sprouts[0].grown(self._radicle(time_h))
            if (along < stem).sum() > 2:
                width = self._sprouts[0].width * self.diameter_px
                self._draw_stem(canvas, self._place(line[along < stem], time_h), width, stem, lamp)
        if time_h > self.mouldy_h:
            self._draw_mould(canvas, time_h)

    def draw_reflection(self, canvas: Array, time_h: float, offset_px: Array, strength: float) -> None:
        ghost = Stencil(canvas, [self.outline_at(time_h) + offset_px], margin_px=self.diameter_px / 2)
        ghost.fill(self.species.colour, strength, softness_px=self.diameter_px * 0.14)

    def _radicle(self, time_h: float) -> float:
        if time_h < self.germinates_h:
            return 0
        return min(FIRST_VISIBLE + self.growth * (time_h - self.germinates_h), _LONGEST)

    def _stem(self, radicle: float) -> float:
        """How much of a taproot seedling of this length is hypocotyl."""
        return float(max(radicle - self.species.greens_at, 0) ** 0.7 * 0.7) * (self.species.habit is Habit.TAPROOT)

    def _emerged(self, time_h: float) -> list[tuple[_Sprout, float]]:
        radicle = self._radicle(time_h)
        return [(sprout, (radicle - sprout.lag) * sprout.pace) for sprout in self._sprouts if radicle > sprout.lag]

    def _size_px(self, time_h: float) -> float:
        return float(self.diameter_px * (1 - self._swelling * np.exp(-time_h / _SWELLING_H)))

    def _turn(self, time_h: float) -> Array:
        cos, sin = direction(self.angle + self._pushed[2] * min(self._radicle(time_h), 4)) * self._size_px(time_h)
        return np.array([[cos, -sin], [sin, cos]])

    def _lifted(self, time_h: float) -> Array:
        """How the coat is foreshortened as the seedling lifts it on edge."""
        lift = self._tilt * min(max(self._radicle(time_h) - self.species.greens_at / 2, 0), 1)
        return np.array([1 - lift / 5, 1 - lift])

    def _place(self, points: Points, time_h: float) -> Points:
        return np.asarray(points @ self._turn(time_h).T + self.centre_at(time_h))

    def _plan_sprouts(self, rng: Generator) -> list[_Sprout]:
        species = self.species
        cereal = species.habit is Habit.CEREAL
        # In rice and its kin the embryo lies on one side, so the root leaves at a right angle.
        flank = rng.choice([-1, 1]) * species.sideways * rng.uniform(0.6, 1.1)
        scatter = 7 if self._tilt else 3 / species.aspect
        exit_ = self._outline[round(rng.normal(flank * 7.5, scatter)) % len(self._outline)]
        exit_ = exit_ * [1, 1 - self._tilt / 2]
        outward = np.arctan2(exit_[1], exit_[0]) + flank * (1.3 if cereal else 0.6)

        def sprout(turn: float, *, lag: float, pace: float, on_top: bool, shoot: bool = False) -> _Sprout:
            curl = species.root_curl * (0.5 if shoot else 2)
            path = wander(rng, exit_, outward + turn, length=_LONGEST, curl=curl, steps=_PATH_STEPS)
            if not cereal:  # Many radicles hook round the seed before they straighten.
                hook = rng.normal(0, species.root_curl * 2) * (1 - np.exp(-np.arange(_PATH_STEPS) / 7))
                steps = np.diff(path, axis=0, prepend=[exit_]) @ [1, 1j] * np.exp(1j * hook)
                path = exit_ + np.column_stack([steps.real, steps.imag]).cumsum(axis=0)
            width = species.root_width * rng.uniform(0.8, 1.2) * (1.15 if shoot else 1)
            inset = rng.uniform(0.05, 0.35 if not flank else 0.15) if on_top else 0.15
            return _Sprout(np.vstack([exit_, path]), width, inset, lag, pace, on_top, shoot)

        sprouts = [sprout(rng.normal(0, 0.4), lag=0, pace=1, on_top=rng.random() < (0.75 if cereal else 0.35))]
        if cereal:
            for side in rng.permutation([-1, 1])[: rng.integers(3)]:
                turn = side * rng.uniform(0.7, 1.7)
                sprouts.append(sprout(turn, lag=spread(rng, 0.1, 1.5), pace=0.6, on_top=rng.random() < 0.4))
            turn = rng.choice([-1, 1]) * rng.uniform(1, 3.1)
            sprouts.append(sprout(turn, lag=spread(rng, 0.1, 1.5), pace=0.45, on_top=True, shoot=True))
        return sprouts

    def _draw_body(self, canvas: Array, time_h: float, lamp: Lamp) -> None:
        species, rng, size = self.species, np.random.default_rng(self._looks), self._size_px(time_h)
        width = size / np.sqrt(species.aspect)
        if species.awn:
            awn = wander(rng, self._outline[len(self._outline) // 2] * 0.9, np.pi, length=species.awn, curl=0.1)
            Stencil(canvas, [self._place(tube(awn, np.linspace(0.04, 0, len(awn))), time_h)]).fill(species.colour, 0.8)
        body = Stencil(canvas, [self.outline_at(time_h)], margin_px=width * (0.35 + lamp.shadow_reach))
        body.cast_shadow(lamp, width)
        outline = self._outline * self._lifted(time_h)
        low, extent = outline.min(axis=0), np.ptp(outline, axis=0)
        to_window = np.column_stack([self._turn(time_h) * extent / COAT_PX, self._place(low, time_h) - body.origin])
        coat, kept = self._coat, 1.0
        if species.habit is Habit.TAPROOT and (leafy := self._radicle(time_h) - species.greens_at) > 0:
            # The cotyledons show through the coat, then leave it thin and empty.
            through = np.clip(noise(rng, coat.shape, 14) + rng.uniform(-0.3, 0.8), 0, 1)[..., None]
            coat = mix(coat, self._leaf_colour(), through * min(leafy / 1.5, 0.85))
            kept -= min(leafy / 4, 1) * rng.uniform(0, 0.3)
        colours = cv2.warpAffine(coat, to_window, body.size, borderMode=cv2.BORDER_REPLICATE)
        body.fill(colours * body.shade(lamp, width, rim_dark=species.rim_dark), kept)
        if species.gloss:
            shines = []
            for _ in range(rng.integers(1, 5)):
                start = (lamp.towards @ self._turn(time_h) / size * 0.2 + rng.normal(0, 0.13, 2)) * extent
                line = wander(rng, start, rng.normal(0, 0.7), length=spread(rng, 0.03, 0.3), curl=0.5, steps=3)
                shines.append(self._place(tube(line, spread(rng, 0.008, 0.04)), time_h))
            shine = Stencil(canvas, shines, margin_px=size * 0.2)
            shine.fill(lamp.colour, species.gloss, softness_px=size * spread(rng, 0.005, 0.06))

    def _leaf_colour(self) -> Array:
        rng = np.random.default_rng([self._looks, 1])
        return hsv(rng.uniform(62, 110), rng.uniform(0.45, 0.9), rng.uniform(0.22, 0.65))

    def _draw_sprout(self, canvas: Array, sprout: _Sprout, length: float, time_h: float, lamp: Lamp) -> None:
        species, rng, size = self.species, np.random.default_rng([self._looks, 2]), self._size_px(time_h)
        line, along = sprout.grown(length)
        line, width = self._place(line, time_h), sprout.width * size
        radii = width / 2 * np.interp(along, [length - 0.5, length], [1, rng.uniform(0.45, 0.9)])
        stem = self._stem(length)
        if species.hairs and not sprout.shoot and length > 0.25:
            reach = np.interp(along, [stem + 0.05, stem + 0.25, max(length, stem + 0.26)], [0, 1, rng.uniform(0, 0.5)])
            self._draw_hairs(canvas, line, reach * species.hairs * size * min(length * 1.3, 1), rng)
        root = Stencil(canvas, [tube(line, radii)], margin_px=width)
        if species.hairs < 0.3 or length < 0.6:
            root.cast_shadow(lamp, width)
        # Near the coat, a root often has the coat's colour.
        y, x = np.indices(root.cover.shape, np.float32) + (root.origin - line[0])[::-1, None, None]
        tinge = np.exp(-(x * x + y * y) / (size * rng.uniform(0.3, 0.8)) ** 2) * rng.uniform(0, min(0.15 + length, 0.8))
        colour = mix(species.root_colour, species.colour, tinge[..., None])
        if sprout.shoot:
            colour = mix(colour, self._leaf_colour(), float(np.clip(length - species.greens_at / 2, 0.05, 1)))
        opacity = max(species.root_opacity * (1 - species.hairs * 0.7), min(1.2 - length / 2, 1))
        root.fill(colour * root.shade(lamp, width, rim_dark=0.12), opacity, softness_px=size * rng.uniform(0, 0.02))
        if sprout.on_top and species.habit is Habit.CEREAL and not sprout.lag and rng.random() < 0.6:
            embryo = sprout.path[0] * np.array(
                [[rng.uniform(0.6 + 0.25 * species.sideways, 0.9)], [0.92], [1]]
            ) + rng.normal(0, 0.04, (3, 2))
            lips = tube(self._place(embryo, time_h), size * rng.uniform(0.07, 0.2, 3))
            sheath = Stencil(canvas, [lips], margin_px=width)
            sheath.cast_shadow(lamp, width)
            cream = mix(species.root_colour, species.colour, rng.uniform(0, 0.35))
            sheath.fill(cream * sheath.shade(lamp, width, rim_dark=0.2), rng.uniform(0.75, 1))

    def _draw_stem(self, canvas: Array, line: Points, width_px: float, length: float, lamp: Lamp) -> None:
        """The hypocotyl, green by the coat and often purple below, and the cotyledons leaving the coat."""
        rng = np.random.default_rng([self._looks, 3])
        leaf = self._leaf_colour()
        young = mix(leaf, self.species.colour, rng.uniform(0, 0.8) / (1 + length))
        width_px = max(width_px, self.diameter_px * rng.uniform(0.15, 0.4))
        parts: list[tuple[Points, Array | float, Array]] = [(line, width_px * 0.55, young)]
        if rng.random() < 0.5 and len(line) > 5:
            parts.append((line[len(line) // 2 :], width_px * 0.5, hsv(rng.uniform(300, 400), 0.35, 0.2)))
        if length > 0.9 and rng.random() < 0.6:
            leaves = line[: max(3, int(len(line) * 0.7))]
            swell = np.sin(np.linspace(0.4, 2.9, len(leaves)))
            bow = direction(rng.uniform(0, 7)) * swell[:, None] * self.diameter_px * rng.uniform(0, 0.35)
            parts += [(leaves + bow * side, swell * self.diameter_px * 0.19, leaf * (1 + side / 8)) for side in (-1, 1)]
        if rng.random() < 0.3:  # Seen from above, the hook arches over the coat.
            over = wander(rng, line[0], rng.uniform(0, 7), length=self.diameter_px * rng.uniform(0.6, 1.4), curl=1.5)
            parts.append((over, width_px * 0.55, young))
        for path, radii, colour in parts:
            part = Stencil(canvas, [tube(path, radii)], margin_px=width_px)
            part.fill(colour * part.shade(lamp, width_px, rim_dark=0.25), min(1, 0.3 + length * 1.5))

    def _draw_hairs(self, canvas: Array, line: Points, reach_px: Array, rng: Generator) -> None:
        fur = Stencil(canvas, [tube(line, reach_px * 0.8)], margin_px=self.diameter_px * 0.4)
        density = rng.uniform(0.3, 0.8)
        ragged = np.clip(1 + 0.2 * noise(rng, fur.cover.shape, self.diameter_px * 0.07), 0, 1.25)
        fur.fill(mix(self.species.root_colour, 0.92, 0.6), density * ragged, softness_px=self.diameter_px * 0.09)

    def _draw_meniscus(self, canvas: Array, time_h: float, lamp: Lamp, wet: float) -> None:
        """A thin bright arc where the film of water climbs the seed, and a line beside its root."""
        rng, size = np.random.default_rng([self._looks, 4]), self._size_px(time_h)
        centre, gap = self.centre_at(time_h), size * rng.uniform(0.04, 0.42)
        rays = self.outline_at(time_h) - centre
        facing = int(np.argmax(rays @ lamp.towards / np.hypot(*rays.T))) + rng.integers(-3, 4)
        half = rng.integers(2, 10)
        rays = rays[np.arange(facing - half, facing + half + 1) % len(rays)]
        arc = centre + rays * (1 + gap / np.hypot(*rays.T))[:, None]
        width = size * spread(rng, 0.015, 0.075)
        glints = [tube(arc, width * np.sin(np.linspace(0.3, 2.8, len(arc))))]
        if rng.random() < 0.4:
            glints += [tube(line + lamp.towards * (gap + w), width * 0.7) for line, w in self.sprout_lines(time_h)[:1]]
        if rng.random() < 0.3:
            start = arc[rng.integers(len(arc))]
            glints = [tube(wander(rng, start, rng.uniform(0, 7), length=size * 0.2, curl=0.5, steps=3), width * 1.4)]
        Stencil(canvas, glints).fill(lamp.colour, wet * rng.uniform(0.5, 1))

    def _draw_mould(self, canvas: Array, time_h: float) -> None:
        rng = np.random.default_rng([self._looks, 5])
        age = min((time_h - self.mouldy_h) / 24, 1)
        centre = self.centre_at(time_h) + rng.normal(0, 0.15, 2) * self.diameter_px
        radius = self.diameter_px * rng.uniform(0.5, 1.1) * (0.5 + age / 2)
        colony = Stencil(canvas, [centre + direction(np.linspace(0, 6.1, 20)) * radius], margin_px=radius)
        colour = hsv(rng.uniform(40, 170), rng.uniform(0, 0.3), rng.uniform(0.2, 1))
        density = rng.uniform(0.2, 0.55) * age
        threads = np.clip(1 + 0.25 * noise(rng, colony.cover.shape, self.diameter_px * 0.08), 0, 1.6)
        colony.fill(colour, density * threads, softness_px=radius * 0.3)
