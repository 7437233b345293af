"""A picture of each of a few seeds: its photo or, from a table, its values beside those of the classes in question."""

from collections import defaultdict
from typing import Any

import numpy as np

from seedscope.core.arrays import Array
from seedscope.files.photos import read_photo
from seedscope.reports import charts
from seedscope.reports.pictures import jpeg
from seedscope.vision.patches import cut_patches
from seedscope.vision.pyramid import Pyramid
from seedscope_trainer.datasets.dataset import Dataset

_SIDE_PX = 160
_BORDER_PX = 16
_SPAN = 0.7
_POINTS = 160


def seed_cards(data: Dataset, chosen: Array, probabilities: Array) -> list[dict[str, Any]]:
    """`probabilities` are held-out ones, for all the seeds."""
    cards, pictures = [], _pictures(data, chosen)
    for place in chosen.tolist():
        chances, own = probabilities[place], data.kinds[place]
        rival = int(np.where(np.arange(len(chances)) == own, -1, chances).argmax())
        cards.append(
            {
                "seed": data.ids[place],
                "label": data.classes[place],
                "label_probability": round(float(chances[own]), 4),
                "likeliest_other": data.class_names[rival],
                "other_probability": round(float(chances[rival]), 4),
                "jpeg": pictures.get(place),
                "chart": None if place in pictures else _profile(data, place, [own, rival]),
            }
        )
    return cards


def _pictures(data: Dataset, chosen: Array) -> dict[int, bytes]:
    by_photo, pictures = defaultdict(list), dict[int, bytes]()
    for place, (photo, centre, length) in zip(
        chosen.tolist(), [] if data.places is None else data.places[chosen], strict=False
    ):
        by_photo[photo].append((place, centre.real, centre.imag, length * _SPAN))
    for photo, seeds in by_photo.items():
        places, x, y, lengths = np.array(seeds).T
        # Without a plain border, a tight crop's edge would be drawn out into streaks.
        framed = np.pad(read_photo(photo, min_side_px=1), [(_BORDER_PX,), (_BORDER_PX,), (0,)])
        patches = cut_patches(Pyramid(framed), np.column_stack([x, y]) + _BORDER_PX, lengths, x * 0, side_px=_SIDE_PX)
        pictures |= dict(zip(places.astype(int).tolist(), map(jpeg, patches), strict=True))
    return pictures


def _profile(data: Dataset, place: int, kinds: list[int]) -> charts.Chart:
    shown = np.s_[:: len(data.names) // _POINTS + 1]
    rows = data.rows[:, shown].astype(float)
    across = np.array(data.wavelengths_nm or range(1, len(data.names) + 1))[shown]
    if not data.spectral:
        rows = (rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), 1e-12)
    lines = {f"mean of {data.class_names[kind]}": rows[data.kinds == kind].mean(axis=0) for kind in kinds}
    sets = {name: np.column_stack([across, values]) for name, values in {**lines, "this seed": rows[place]}.items()}
    x_label = "Wavelength (nm)" if data.wavelengths_nm else "Band" if data.spectral else "Feature"
    return charts.plot(sets, x_label, "Value" if data.spectral else "Standard deviations")
