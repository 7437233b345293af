"""Following the seeds of one dish from photo to photo."""

from dataclasses import dataclass, fields

import numpy as np

from seedscope.core.arrays import Array, Points
from seedscope.core.flags import UNREADABLE, Flag
from seedscope.germination.history import OBSERVATION, History
from seedscope.germination.sighting import Sighting
from seedscope.vision.alignment import align, carry, carry_seeds, pair
from seedscope.vision.dishes import inside, reading_order
from seedscope.vision.seeds import SURE, Seeds

# How far a seed may lie from its last place, in seed lengths.
_NUDGE = 1.0
_JUMP = 4.0
_CONFIDENT = 0.8
_OPENING_PHOTOS = 3
"""A seed first found within this many photos was there from the start, hidden by glare or fog."""
_STEADY = 0.6
"""A seed found later must show in this share of the photos after that, or it was a glint or a leaf."""
_FOGGED_CONTRAST = 0.4
"""A photo with less than this share of the series' usual contrast is fogged."""


@dataclass(frozen=True)
class _Record:
    frame: int
    matrix: Array
    tracks: Array
    observations: Array
    flags: Flag
    contrast: float


class Tracker:
    """Keeps each seed's place in the dish's own frame, which is that of its first photo, and no pixels."""

    def __init__(self, frame: int, sighting: Sighting, members: Array, outline: Points | None) -> None:
        self.outline = outline
        self._seeds = sighting.seeds[members]
        self._born, self._last, self._hits = (np.zeros(len(members), int) for _ in range(3))
        self._total_confidence = np.zeros(len(members))
        self._size = sighting.size
        self._records: list[_Record] = []
        self.looks = 0
        self._record(frame, sighting, np.eye(3), np.arange(len(members)), members)

    def locate(self, sighting: Sighting, free: Array) -> Array | None:
        """The transform from the dish's frame to a later photo, or None if its seeds are not among the `free` ones."""
        zoom = max(sighting.size) / max(self._size)
        guess = np.diag([zoom, zoom, 1]) @ self._records[-1].matrix
        # One poor photo must not make the others' seeds be forgotten.
        recent = self._established() & (self._last >= self.looks - _OPENING_PHOTOS)
        return align(self._seeds[recent], sighting.seeds[free & sighting.seeds.sure], guess)

    def follow(self, frame: int, sighting: Sighting, matrix: Array, free: Array) -> Array:
        """Pair known seeds with the `free` candidates, start tracks for new ones, and return the candidates used."""
        seeds = carry_seeds(np.linalg.inv(matrix), sighting.seeds)
        free = free.copy() if self.outline is None else free & inside(self.outline, seeds.centres)
        length = float(np.median(self._seeds.lengths[self._established()]))
        partner = np.full(len(self._seeds), -1)
        established, just_seen = self._established(), self._last == self.looks - 1
        rounds = [
            (established, seeds.sure, _NUDGE),
            (established, ~seeds.sure, _NUDGE / 2),
            (~established & (self._last >= self.looks - _OPENING_PHOTOS), seeds.confidence > 0, _NUDGE / 2),
            (established, seeds.sure, _JUMP),
            (established & just_seen, seeds.confidence > _CONFIDENT, np.inf),
        ]
        for tracks, candidates, reach in rounds:
            waiting, offered = np.flatnonzero(tracks & (partner < 0)), np.flatnonzero(candidates & free)
            paired, taken = pair(self._seeds.centres[waiting], seeds.centres[offered], reach * length)
            partner[waiting[paired]], free[offered[taken]] = offered[taken], False
        new = np.flatnonzero(free & seeds.sure)
        tracks = np.flatnonzero(partner >= 0)
        jumped = np.hypot(*(self._seeds.centres[tracks] - seeds.centres[partner[tracks]]).T) > _NUDGE * length
        steady = tracks[seeds.sure[partner[tracks]]]
        for name in (field.name for field in fields(Seeds)):
            getattr(self._seeds, name)[steady] = getattr(seeds, name)[partner[steady]]
        self._start_tracks(seeds[new])
        used = np.append(partner[tracks], new)
        self._record(frame, sighting, matrix, np.append(tracks, len(partner) + np.arange(len(new))), used)
        self._records[-1].observations["flags"][: len(tracks)][jumped] |= int(Flag.MOVED)
        self._size = sighting.size
        return used

    def pass_over(self, frame: int, sighting: Sighting) -> None:
        """Note a photo that shows nothing of the dish, such as a black one."""
        nothing = np.zeros(0, int)
        self._records.append(_Record(frame, self.pose, nothing, np.zeros(0, OBSERVATION), sighting.flags, np.nan))

    def covers(self, points: Points) -> Array:
        """Which points of the latest photo lie in the dish."""
        return np.ones(len(points), bool) if self.outline is None else inside(carry(self.pose, self.outline), points)

    @property
    def pose(self) -> Array:
        """The transform from the dish's frame to the latest photo that it was found in."""
        return self._records[-1].matrix

    @property
    def count(self) -> int:
        """The seeds that the dish's latest photo showed."""
        return next(len(record.tracks) for record in reversed(self._records) if len(record.tracks))

    def history(self) -> History:
        """Every real seed in every photo so far, numbered in reading order."""
        real, unsure = self._verdicts()
        column = np.full(len(real), -1)
        column[real] = np.arange(real.sum())
        table = np.zeros((len(self._records), real.sum()), OBSERVATION)
        table["probability"] = table["radicle_px"] = np.nan
        table["candidate"], table["flags"] = -1, Flag.HIDDEN
        place = np.zeros((real.sum(), 2))
        for row, record in reversed(list(zip(table, self._records, strict=True))):
            kept = real[record.tracks]
            row[column[record.tracks[kept]]] = record.observations[kept]
            place[column[record.tracks[kept]]] = carry(
                np.linalg.inv(record.matrix), record.observations["centre"][kept]
            )
        order = reading_order(place, row_gap_px=float(np.median(self._seeds.lengths)) * 1.5)
        usual = np.nanmedian([record.contrast for record in self._records])
        for row, record in zip(table, self._records, strict=True):
            seen = row["candidate"] >= 0
            place[seen] = carry(np.linalg.inv(record.matrix), row["centre"][seen])
            row["centre"][~seen] = carry(record.matrix, place[~seen])
            row["flags"] |= int(record.flags & UNREADABLE | Flag.BLURRED * (record.contrast < _FOGGED_CONTRAST * usual))
        photo_flags = [record.flags for record in self._records]
        lasting = [
            flag for flag in (Flag.SMALL_SEEDS, Flag.CROWDED) if np.mean([flag in f for f in photo_flags]) > 0.25
        ]
        unsure = unsure or Flag.COUNT_UNSURE in photo_flags[0]
        return History(
            frames=np.array([record.frame for record in self._records]),
            observations=table[:, order],
            zooms=np.array([np.sqrt(np.linalg.det(r.matrix[:2, :2] / r.matrix[2, 2])) for r in self._records]),
            flags=Flag(sum(lasting) | Flag.COUNT_UNSURE * unsure),
            diameter_px=float(np.median(self._seeds.diameters[real])) if real.any() else 1,
        )

    def _established(self) -> Array:
        return np.asarray((self._born == 0) | (self._hits >= _OPENING_PHOTOS))

    def _verdicts(self) -> tuple[Array, bool]:
        """Which tracks are seeds, and whether any lasting object had to be left out."""
        photos, confidence = self.looks, self._total_confidence / self._hits
        steady = (self._hits >= _STEADY * (photos - self._born)) & (confidence >= SURE * 0.8)
        # A clear seed that was taken out early is still a seed.
        first = (self._born == 0) & (steady | (confidence >= _CONFIDENT) | (self._hits > _OPENING_PHOTOS))
        sprouted = np.zeros(len(self._born), bool)
        for index, record in enumerate(r for r in self._records if not np.isnan(r.contrast)):
            newborn = self._born[record.tracks] == index
            sprouted[record.tracks[newborn]] = record.observations["probability"][newborn] > 0.5
        late = (self._born > 0) & steady & ((self._hits > 1) | ((photos == 2) & (confidence >= _CONFIDENT) & ~sprouted))
        # What appears later with a sprout on it is a leaf or a shed coat of a seedling already counted.
        real = first | (late & ((self._born < _OPENING_PHOTOS) | (~sprouted & (self._hits >= _OPENING_PHOTOS))))
        return real, bool((late & ~real & ~sprouted).any())

    def _start_tracks(self, seeds: Seeds) -> None:
        self._seeds = Seeds(
            *(np.concatenate([getattr(s, f.name) for s in (self._seeds, seeds)]) for f in fields(Seeds))
        )
        self._born = np.append(self._born, np.full(len(seeds), self.looks))
        self._last, self._hits, self._total_confidence = (
            np.pad(values, (0, len(seeds))) for values in (self._last, self._hits, self._total_confidence)
        )

    def _record(self, frame: int, sighting: Sighting, matrix: Array, tracks: Array, candidates: Array) -> None:
        observations = np.zeros(len(tracks), OBSERVATION)
        observations["centre"] = sighting.seeds.centres[candidates]
        observations["probability"] = sighting.probabilities[candidates]
        observations["radicle_px"] = sighting.radicles_px[candidates]
        observations["flags"] = sighting.seed_flags[candidates]
        observations["candidate"] = candidates
        self._last[tracks] = self.looks
        self.looks += 1
        self._hits[tracks] += 1
        self._total_confidence[tracks] += sighting.seeds.confidence[candidates]
        self._records.append(
            _Record(frame, matrix, tracks.astype(np.int32), observations, sighting.flags, sighting.contrast)
        )
