"""A closer look at dry seed: long seeds need a finer zoom to come apart, and may then come in pieces."""

from dataclasses import replace

import cv2
import numpy as np

from seedscope.vision.pyramid import Pyramid
from seedscope.vision.search import Mapper, View, view_at
from seedscope.vision.seeds import contour_of, measure_labels, solidity

_WIDTH_PX = 13
"""Seeds that lie side by side are told apart once they are this wide."""
_WORTH_A_LOOK = 1.2
_CLEAR = 0.8
_CLOSER = 1.6
"""A view less pure than `_CLEAR` may have taken bundles for seeds, and is tried at this many times the zoom."""
# Areas are in typical seeds.
_PIECE = 0.75
_WHOLE = 1.5
_SURE_PIECE = 0.08
_SOLID = (0.8, 0.98)
"""The share of its hull that a mended seed must fill, for the smallest and the largest piece."""


def look_closer(photo: Pyramid, mapper: Mapper, view: View) -> View:
    view = _mended(view)
    for _ in range(2):
        factor = _WIDTH_PX / np.median(view.seeds.widths[view.seeds.sure])
        if (factor := max(factor, _CLOSER * (view.purity < _CLEAR))) < _WORTH_A_LOOK:
            break
        closer = _mended(view_at(photo, mapper, view.zoom * factor))
        if closer.support * closer.purity**2 <= view.support * view.purity**2:
            break
        view = closer
    return view


def _mended(view: View) -> View:
    """Join each piece to the neighbour that it completes to one smooth seed, if there is one."""
    seeds, labels, typical = view.seeds, view.labels.copy(), view.area_px
    areas, confidence = np.zeros((2, labels.max() + 1))
    areas[seeds.labels], confidence[seeds.labels] = seeds.areas, seeds.confidence
    reach = int(np.percentile(seeds.lengths, 90) * 1.3) if len(seeds) else 0
    for index in np.argsort(seeds.areas):
        if areas[piece := seeds.labels[index]] > _PIECE * typical:
            continue
        x, y = seeds.centres[index].astype(int)
        window = labels[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        own = window == piece
        touching = np.unique(window[cv2.dilate(own.view(np.uint8), None) > 0])
        fits = [
            (solidity(contour_of(own | (window == other))), other)
            for other in touching
            if other not in (0, piece) and areas[other] + areas[piece] < _WHOLE * typical
        ]
        # A seed that lies partly under another is a piece too, but the finder is sure of it.
        needed = np.interp(areas[piece] / typical, (0, _PIECE), _SOLID) + _SURE_PIECE * confidence[piece] ** 8
        if fits and max(fits)[0] > needed:
            window[own] = whole = max(fits)[1]
            areas[whole] += areas[piece]
            confidence[whole] = max(confidence[whole], confidence[piece])
    return replace(view, seeds=measure_labels(labels, confidence), labels=labels)
