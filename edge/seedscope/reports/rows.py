"""The rows of the result tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from seedscope.core.flags import Flag, flag_text
from seedscope.germination.curves import Curve
from seedscope.germination.indices import dish_indices, treatment_indices
from seedscope.germination.results import DishResult, PhotoResult

Row = dict[str, Any]

OBSERVATION_COLUMNS = (
    *("image", "dish", "seed", "time_h", "x_px", "y_px", "germinated", "probability", "flags", "reviewed"),
    *("frame", "radicle_px", "radicle_mm"),
)
SEED_COLUMNS = (
    *("dish", "seed", "treatment", "germinated", "censoring", "last_not_germinated_h", "first_germinated_h"),
    *("last_not_germinated_frame", "first_germinated_frame", "confidence", "radicle_px", "radicle_mm"),
    *("x_px", "y_px", "flags", "rating", "reviewed"),
)
COUNT_COLUMNS = ("dish", "treatment", "time_h", "frame", "germinated", "total")


def observation_rows(dish: DishResult) -> Iterator[Row]:
    history, germinated, present = dish.history, dish.calls.germinated, dish.history.present
    # Whatever casts doubt on a dish's numbers is repeated on each row, since rows get filtered and copied.
    standing = int(dish.own_flags | dish.flags & Flag.COUNT_DIFFERS) | dish.calls.flags & int(Flag.UNCERTAIN)
    vouched = np.zeros_like(germinated) if dish.reviewed is None else dish.reviewed
    for row, observed in enumerate(history.observations):
        radicles = dish.calls.radicles_px[row].astype(float)
        columns = (
            np.array(dish.numbers),
            *observed["centre"].astype(float).round(1).T,
            germinated[row].astype(int),
            observed["probability"].astype(float).round(4),
            observed["flags"] | standing,
            vouched[row].astype(int),
            (radicles * history.zooms[row]).round(1),
            (radicles * (dish.mm_per_px or np.nan)).round(2),
        )
        image, hours, frame = dish.images[row], _hours(dish, row), _frame(dish, row)
        for seed, x, y, call, chance, flags, reviewed, *lengths in zip(
            *(c[present[row]].tolist() for c in columns), strict=True
        ):
            cells = (image, dish.name, seed, hours, x, y, call, chance, flag_text(flags), reviewed, frame, *lengths)
            yield dict(zip(OBSERVATION_COLUMNS, cells, strict=True))


def seed_rows(dish: DishResult) -> Iterator[Row]:
    calls, numbers = dish.calls, dish.numbers
    for seed, (last_not, first) in enumerate(zip(calls.last_not.tolist(), calls.first.tolist(), strict=True)):
        radicle = float(calls.radicles_px[-1, seed])
        x, y = dish.history.observations["centre"][0, seed].tolist()
        cells = (
            *(dish.name, numbers[seed], dish.treatment, int(first >= 0)),
            "right" if first < 0 else "left" if last_not < 0 else "interval",
            *(_hours(dish, last_not), _hours(dish, first), _frame(dish, last_not), _frame(dish, first)),
            *(round(float(calls.confidence[seed]), 3), round(radicle, 1)),
            round(radicle * dish.mm_per_px, 2) if dish.mm_per_px else None,
            *(round(x, 1), round(y, 1), flag_text(int(calls.flags[seed]) | int(dish.own_flags))),
            dish.ratings[seed] if dish.ratings else "",
            int(dish.reviewed is not None and dish.reviewed[:, seed].any()),
        )
        yield dict(zip(SEED_COLUMNS, cells, strict=True))


def count_rows(dish: DishResult) -> Iterator[Row]:
    germinated = dish.calls.germinated.sum(axis=1).tolist()
    for row in np.flatnonzero(dish.history.seen.any(axis=1)).tolist():
        cells = (dish.name, dish.treatment, _hours(dish, row), _frame(dish, row), germinated[row], dish.count)
        yield dict(zip(COUNT_COLUMNS, cells, strict=True))


def photo_row(photo: PhotoResult) -> Row:
    return {
        "image": photo.image,
        "series": photo.series,
        "time_h": photo.time_h,
        "seeds_found": photo.seeds,
        "flags": flag_text(int(photo.flags or 0)),
        "skipped": photo.reason,
    }


def index_row(curve: Curve, *, time_unit: str, labels: Row) -> Row:
    """A dish's indices. `labels` are further columns; one whose name is taken gets a suffix."""
    names: Row = {"dish": curve.dish, "treatment": curve.treatment}
    figures = {
        **dish_indices(curve),
        "time_unit": time_unit if len(curve.times) > 1 else None,
        "flags": flag_text(int(curve.flags)),
    }
    extra = {name + "_given" * (name in names or name in figures): value for name, value in labels.items()}
    return names | extra | figures


def treatment_row(name: str, curves: list[Curve], *, time_unit: str) -> Row:
    flags = int(np.bitwise_or.reduce([int(curve.flags) for curve in curves]))
    figures = treatment_indices([dish_indices(curve) for curve in curves])
    return {"treatment": name, **figures, "time_unit": time_unit, "flags": flag_text(flags)}


def _hours(dish: DishResult, row: int) -> float | None:
    return None if row < 0 or dish.hours is None else float(dish.hours[row])


def _frame(dish: DishResult, row: int) -> int | None:
    return None if row < 0 else int(dish.history.frames[row]) + 1
