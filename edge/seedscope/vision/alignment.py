"""Aligning two photos of a dish by the pattern of its seeds, however it was moved or turned."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from seedscope.core.arrays import Array, Points
from seedscope.vision.seeds import Seeds

# How far a seed lies from where the alignment puts it, in seed lengths: most stay put, some are nudged.
_SPREADS = np.array([0.08, 0.25, 0.7])
_SHARES = np.array([0.35, 0.3, 0.1])
_GATE = 1.0
_ELONGATED = 1.35
_ANGLE_SPREAD = np.radians(15)
_UNDISTURBED = 0.2
_NUDGED = 0.5
"""Two dishes sown by hand on one grid differ by this much, so such a match needs the seeds' looks to agree too."""
_SIZE_NOISE = 0.08
_PAIRED = 0.6

# Evidence is the log of how much likelier the layout is for the same dish than for another.
_EVIDENCE_IN_PLACE = 8.0
_EVIDENCE_MOVED = 18.0
"""A search tries thousands of poses and fits two seeds exactly, so it must find far more."""
_LEAD = 4.0
_PLAINLY_IN_PLACE = 0.12

_ANCHORS = 14
_NEIGHBOURS = 7
_WITNESSES = 20
_FINALISTS = 12
_MAX_ZOOM_CHANGE = 1.8


@dataclass(frozen=True)
class _Pose:
    matrix: Array
    evidence: float
    known: Array
    found: Array
    possible: int
    """How many pairs there could have been."""
    error: float
    """The median miss of the paired seeds, in seed lengths."""


def carry(matrix: Array, points: Points) -> Points:
    """Apply a 3 x 3 transform."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(moved[:, :2] / moved[:, 2:])


def carry_seeds(matrix: Array, seeds: Seeds) -> Seeds:
    centres = carry(matrix, seeds.centres)
    axes = carry(matrix, seeds.centres + np.column_stack([np.cos(seeds.angles), np.sin(seeds.angles)])) - centres
    zoom = np.hypot(*axes.T)
    sizes = (seeds.lengths * zoom, seeds.widths * zoom, np.arctan2(axes[:, 1], axes[:, 0]), seeds.areas * zoom**2)
    return Seeds(centres, *sizes, seeds.confidence, seeds.labels)


def align(known: Seeds, found: Seeds, guess: Array) -> Array | None:
    """The transform that lays the `known` seeds on the `found` ones, or None if they are not the same seeds.

    `guess` is where the dish lay last. It needs little evidence to be still there, and much to have moved.
    """
    if not len(known) or not len(found):
        return None
    matcher = _Matcher(known, found)
    stayed = matcher.refine(guess)
    slid = matcher.differ(stayed.matrix, guess)
    in_place = matcher.credible(stayed, _EVIDENCE_MOVED if slid else min(_EVIDENCE_IN_PLACE, 2 * len(known)))
    if in_place and stayed.error < _PLAINLY_IN_PLACE and len(stayed.known) > 0.8 * len(known):
        return stayed.matrix
    poses = sorted((matcher.refine(matrix) for matrix in matcher.proposals()), key=lambda pose: -pose.evidence)
    if poses and matcher.credible(best := poses[0], _EVIDENCE_MOVED):
        rivals = [pose.evidence for pose in poses if matcher.differ(pose.matrix, best.matrix)]
        # A regular grid fits in several poses, and a guess among them would swap the seeds' histories.
        if best.evidence > max([*rivals, stayed.evidence if in_place else -np.inf]) + _LEAD:
            return best.matrix
    return stayed.matrix if in_place else None


class _Matcher:
    def __init__(self, known: Seeds, found: Seeds) -> None:
        self.known, self.found = known, found
        self.tree = KDTree(found.centres)
        self.length = float(np.median(found.lengths))
        spacing = np.median(self.tree.query(found.centres, [2])[0]) / self.length
        self.density = 1 / np.clip(spacing * 1.5, 1, 12) ** 2

    def refine(self, matrix: Array) -> _Pose:
        """Pair each seed with its nearest and fit again, for as long as that helps."""
        best = self._judge(matrix)
        for _ in range(6):
            if len(best.known) < 3:
                break
            points = (self.known.centres[best.known], self.found.centres[best.found])
            # Each fit is charged for its parameters, which would flatter it on any seeds.
            options = [(_as_3x3(cv2.estimateAffinePartial2D(*points, method=cv2.LMEDS)[0]), 4.0)]
            if len(best.known) >= 8 and best.error > _SPREADS[0]:
                options.append((cv2.findHomography(*points)[0], 8.0))
            fits = [self._judge(matrix, cost) for matrix, cost in options if matrix is not None and _sane(matrix)]
            better = max(fits, key=lambda pose: pose.evidence, default=best)
            if better.evidence < best.evidence + 0.5:
                break
            best = better
        return best

    def proposals(self) -> list[Array]:
        """Lay a pair of neighbouring seeds on every pair in the photo, and keep the poses that others confirm."""
        known, found = self.known.centres @ [1, 1j], self.found.centres @ [1, 1j]
        if min(len(known), len(found)) < 3:
            return []
        ranks = range(2, min(_NEIGHBOURS + 1, len(found)) + 1)
        ends = found[self.tree.query(self.found.centres, ranks)[1]]
        starts = np.broadcast_to(found[:, None], ends.shape)
        anchors = np.unique(np.linspace(0, len(known) - 1, _ANCHORS).astype(int))
        nearby = KDTree(self.known.centres).query(
            self.known.centres[anchors], range(2, min(_WITNESSES, len(known)) + 1)
        )[1]
        zoom = self.length / np.median(self.known.lengths)
        poses = []
        for anchor, around in zip(known[anchors], known[nearby], strict=True):
            turn = (ends - starts) / (around[min(2, len(around) - 1)] - anchor)
            likely = np.abs(np.log(np.abs(turn) / zoom + 1e-9)) < np.log(_MAX_ZOOM_CHANGE) / 2
            turn, shift = turn[likely], (starts - turn * anchor)[likely]
            laid = turn[:, None] * around + shift[:, None]
            reach = self.length * _GATE
            miss = self.tree.query(np.stack([laid.real, laid.imag], axis=2), distance_upper_bound=reach)[0]
            votes = np.maximum(1 - miss / reach, 0).sum(axis=1)
            poses += [(votes[i], turn[i], shift[i]) for i in np.argsort(-votes)[:4]]
        poses.sort(key=lambda pose: -pose[0])
        matrices = [np.array([[t.real, -t.imag, s.real], [t.imag, t.real, s.imag], [0, 0, 1]]) for _, t, s in poses]
        return sorted(matrices, key=lambda matrix: -self._judge(matrix).evidence)[:_FINALISTS]

    def credible(self, pose: _Pose, evidence: float) -> bool:
        if pose.evidence < evidence or pose.error > _NUDGED or len(pose.known) < _PAIRED * pose.possible:
            return False
        known, found = carry_seeds(pose.matrix, self.known[pose.known]), self.found[pose.found]
        # Seeds of another dish on the same grid lie in the same places, but point other ways and differ in size.
        verdicts = []
        if len(turns := _turns(known, found)) >= 6:
            verdicts.append(bool(np.median(turns) < 1.7 * _ANGLE_SPREAD))
        sizes = np.log([known.areas, found.areas])
        if (
            len(known) >= 20
            and sizes.std(axis=1).min() > _SIZE_NOISE
            and not 0.2 < (alike := np.corrcoef(sizes)[0, 1]) < 0.5
        ):
            verdicts.append(bool(alike > 0.2))
        return any(verdicts) if verdicts else pose.error < _UNDISTURBED

    def differ(self, one: Array, other: Array) -> bool:
        gaps = carry(one, self.known.centres) - carry(other, self.known.centres)
        return bool(np.median(np.hypot(*gaps.T)) > self.length * _GATE)

    def _judge(self, matrix: Array, cost: float = 0) -> _Pose:
        laid = carry_seeds(matrix, self.known)
        miss, nearest = self.tree.query(laid.centres)
        miss = miss / self.length
        order = np.argsort(miss)
        known = order[np.unique(nearest[order], return_index=True)[1]]
        known = known[miss[known] < _GATE]
        same = np.exp(-0.5 * (miss[known, None] / _SPREADS) ** 2) @ (_SHARES / (2 * np.pi * _SPREADS**2))
        gone = 1 - _SHARES.sum()
        # Seeds that are taken out count against the match only while the photo shows others in their stead.
        middle = laid.centres.mean(axis=0)
        reach = np.hypot(*(laid.centres - middle).T).max() + self.length
        possible = min(len(self.known), int(self.tree.query_ball_point(middle, reach, return_length=True)))
        evidence = np.log(same / self.density + gone).sum() + (possible - len(known)) * np.log(gone)
        turns = _turns(laid[known], self.found[nearest[known]]) / _ANGLE_SPREAD
        evidence += np.log(0.3 + 0.7 * np.sqrt(np.pi / 2) / _ANGLE_SPREAD * np.exp(-0.5 * turns**2)).sum()
        return _Pose(
            matrix,
            float(evidence - cost),
            known,
            nearest[known],
            possible,
            float(np.median(miss[known])) if len(known) else np.inf,
        )


def _turns(known: Seeds, found: Seeds) -> Array:
    """How far each seed that has a clear axis has turned, from 0 to a right angle."""
    clear = np.minimum(known.lengths / known.widths, found.lengths / found.widths) > _ELONGATED
    return np.asarray(np.abs((known.angles - found.angles + np.pi / 2) % np.pi - np.pi / 2)[clear])


def _as_3x3(affine: Array | None) -> Array | None:
    return None if affine is None else np.vstack([affine, [0, 0, 1]])


def _sane(matrix: Array) -> bool:
    """Neither mirrored nor flattened."""
    return bool(np.isfinite(matrix).all() and np.linalg.det(matrix) > 1e-3 and np.linalg.cond(matrix[:2, :2]) < 3)


def pair(known: Points, found: Points, reach_px: float) -> tuple[list[int], list[int]]:
    """Pair points within reach of each other, nearest first, each at most once."""
    pairs: dict[int, int] = {}
    if len(known) and len(found):
        gaps, nearest = KDTree(found).query(known, [1, 2, 3], distance_upper_bound=reach_px)
        taken = set()
        for flat in np.argsort(gaps, axis=None)[: np.isfinite(gaps).sum()].tolist():
            one, other = flat // 3, int(nearest.flat[flat])
            if one not in pairs and other not in taken:
                pairs[one] = other
                taken.add(other)
    return list(pairs), list(pairs.values())
