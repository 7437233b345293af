"""From an object in a frame to its class and its gate."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass

import cv2
import numpy as np

from seedscope.core.arrays import Array, Image, Points
from seedscope.core.errors import InputError, PhotoError
from seedscope.core.flags import NO_FLAGS, Flag
from seedscope.core.geometry import equivalent_diameter
from seedscope.features.dry import Measures, measure
from seedscope.lots.verdict import PURE
from seedscope.model.classifier import UNKNOWN, Classifier
from seedscope.sorting.layout import ALL_OTHERS, RERUN, Gate, Layout
from seedscope.sorting.schedule import Rerun
from seedscope.sorting.tracking import Track
from seedscope.vision.edges import pull_to_edges, to_outlines
from seedscope.vision.patches import cut_patches
from seedscope.vision.pyramid import Pyramid
from seedscope.vision.search import WORKING_DIAMETER_PX
from seedscope.vision.tray import Tray, is_clump

CROP_PX = 96

_SURE = 0.7
_SURE_OF_ONE_CLASS = 0.55
"""Its score is no probability. This is 5% either side of its limit, where another look may fall on the other side."""
_CROP_SPAN = 0.62
_COMPARED = 100
"""The light and the scale are compared with the model's over this many seeds."""


@dataclass(eq=False)
class Judged:
    """An object on its way from the camera to a bin. Times are on the monotonic clock."""

    track: Track
    crop: Image
    length_mm: float
    width_mm: float
    called: str = ""
    probability: float | None = None
    reason: str = ""
    flags: Flag = NO_FLAGS
    gate: Gate | None = None
    rerun: Rerun | None = Rerun.NO_BIN
    lane: int = 0
    x_mm: float = 0
    seen_s: float = 0
    """When it crossed the middle of the picture."""
    decided_s: float = 0
    due_s: float | None = None
    fired_s: float | None = None

    @property
    def bin(self) -> str:
        return self.gate.name if self.gate else RERUN

    def drop(self, why: Rerun) -> None:
        """Let it fall through. The first reason stands."""
        self.gate, self.rerun = None, self.rerun or why


@dataclass(frozen=True)
class Sight:
    """The objects that are new in a frame."""

    photo: Pyramid
    tracks: list[Track]
    contours: list[Points]
    typical_area_px: float
    mm_per_px: float
    ground: Array
    evenness: Array | None
    """A small map of the factor that evens out the light."""

    @property
    def diameter_px(self) -> float:
        return float(equivalent_diameter(self.typical_area_px))

    def measure(self, *, face_px: int, wanted: Collection[str] = ()) -> tuple[list[Judged], Measures]:
        """Outlines are drawn as on trays and crops, so that a model learned from those sees the same ones."""
        rough_px = max(self.diameter_px / WORKING_DIAMETER_PX, 1)
        # The contours are closer than on a tray, and looking further would find the next seed.
        outlines = pull_to_edges(self.photo, to_outlines(self.contours, rough_px=rough_px), rough_px=rough_px / 2)
        gains = np.ones(len(outlines))
        if self.evenness is not None:
            places = np.array([contour.mean(axis=0) for contour in self.contours]) / self.photo.size
            places = (places * self.evenness.shape[::-1] - 0.5).astype(np.float32)[None]
            gains = cv2.remap(self.evenness, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
        tray = Tray(self.photo, outlines, np.zeros(len(outlines), int), gains)
        measures = measure(tray, to_mm=np.diag([self.mm_per_px] * 2 + [1]), face_px=face_px, wanted=wanted)
        centres = np.column_stack([measures["x_px"], measures["y_px"]])
        spans = np.maximum(measures["length_px"], self.diameter_px) * _CROP_SPAN
        crops = cut_patches(self.photo, centres, spans, np.zeros(len(spans)), side_px=CROP_PX)
        for track, clump in zip(self.tracks, is_clump(outlines, self.typical_area_px).tolist(), strict=True):
            track.flags |= Flag.CLUMP * clump
        sizes = (measures[name].tolist() for name in ("length_mm", "width_mm"))
        return [Judged(*facts) for facts in zip(self.tracks, crops, *sizes, strict=True)], measures


def gates_by_class(layout: Layout, model: Classifier) -> dict[str, Gate | None]:
    listed = {name.casefold(): gate for gate in layout.gates for name in gate.classes}
    if model.training.target and PURE in listed:
        listed.setdefault(model.training.target.casefold(), listed[PURE])
    gates = {name: listed.get(name.casefold(), listed.get(ALL_OTHERS)) for name in (*model.card.classes, UNKNOWN)}
    if not any(gate and gate.clean for gate in gates.values()):
        raise InputError(
            f"No class of this model goes to a clean bin. In the rig file, give a clean gate one of: "
            f"{', '.join(model.card.classes)}."
        )
    return gates


class Judge:
    def __init__(self, layout: Layout, model: Classifier) -> None:
        try:
            model.check_lights(["colour"])
        except PhotoError as error:
            raise InputError(f"On a belt, {error}. Choose a model for colour photos.") from None
        self._model, self._sure = model, layout.belt.sure or (_SURE_OF_ONE_CLASS if model.training.target else _SURE)
        self.gates = gates_by_class(layout, model)
        self._together = {
            name: [self.gates[c] is gate for c in model.card.classes] for name, gate in self.gates.items()
        }
        self._recent: deque[tuple[Array, float]] = deque()
        self._differences = NO_FLAGS

    def __call__(self, sight: Sight) -> list[Judged]:
        seeds, measures = sight.measure(face_px=self._model.training.face_px, wanted=self._model.wanted)
        try:
            rows = np.nan_to_num(self._model.rows(measures))
        except PhotoError as error:
            raise InputError(f"On a belt, {error}. Choose a model that needs no heights.") from None
        probabilities, extra = self._model.score(rows)
        calls = self._model.call(rows, probabilities, extra)
        self._compare(sight, rows, measures["diameter_px"])
        for place, seed in enumerate(seeds):
            seed.called, seed.reason = calls.classes[place], calls.reasons[place]
            seed.probability = float(calls.probabilities[place])
            # Doubt between two classes of one bin does not matter.
            unsure = seed.called != UNKNOWN and probabilities[place, self._together[seed.called]].sum() < self._sure
            seed.flags = Flag(int(calls.flags[place])) & ~Flag.UNCERTAIN | Flag.UNCERTAIN * bool(unsure)
            seed.flags |= self._differences
            if gate := self.gates[seed.called]:
                seed.gate, seed.rerun = gate, None
                if unsure or (gate.clean and Flag.UNFAMILIAR in seed.flags):
                    seed.drop(Rerun.UNSURE)
        return seeds

    def _compare(self, sight: Sight, rows: Array, diameters_px: Array) -> None:
        self._recent.extend(zip(rows, diameters_px.tolist(), strict=True))
        if len(self._recent) >= _COMPARED:
            rows, diameters_px = map(np.array, zip(*self._recent, strict=True))
            self._differences = self._model.differences(rows, diameters_px, sight.ground)
            self._recent.clear()
