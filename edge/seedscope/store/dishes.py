"""The model's results for dishes: every observation, each seed's call, and the latest picture."""

import json

import numpy as np

from seedscope.core.arrays import Array, Points
from seedscope.core.errors import NotFoundError
from seedscope.core.flags import Flag
from seedscope.germination.history import OBSERVATION, History
from seedscope.germination.results import DishResult, Overlay
from seedscope.store.log import Log
from seedscope.store.packing import pack, unpack
from seedscope.store.records import Dish, Run, Seed
from seedscope.store.seeds import merge_seeds


def save_dishes(log: Log, run: Run, series: str, dishes: list[DishResult], numbers: Array) -> None:
    """Within a transaction: replace a series' results. `numbers` are those of its frames, in order."""
    names = json.dumps([dish.name for dish in dishes])
    gone = "SELECT name FROM dishes WHERE run = ?1 AND series = ?2 AND name NOT IN (SELECT value FROM json_each(?3))"
    for table, column in [("observations", "dish"), ("overlays", "dish"), ("dishes", "name")]:
        log.run(f"DELETE FROM {table} WHERE run = ?1 AND {column} IN ({gone})", run.id, series, names)
    seeds = [seed for dish in dishes for seed in _save_dish(log, run, dish, numbers[dish.history.frames].tolist())]

    def centres_in(frame: int) -> Points:
        parts = [np.zeros((0, 2))]
        for dish in dishes:
            rows = dish.history.observations["centre"][numbers[dish.history.frames] == frame]
            parts.append(rows[0] if len(rows) else np.full((dish.count, 2), np.nan))
        return np.concatenate(parts)

    diameter = min((dish.history.diameter_px for dish in dishes), default=1)
    merge_seeds(log, run.id, series, seeds, centres_in, diameter_px=diameter)


def _save_dish(log: Log, run: Run, dish: DishResult, frames: list[int]) -> list[Seed]:
    history, view, seen = dish.history, dish.overlay, dish.history.seen
    record = Dish(
        run=run.id,
        name=dish.name,
        series=dish.series,
        number=dish.number,
        scoring=run.scoring,
        frames=np.array(frames)[seen.any(axis=1)].tolist(),
        flags=int(dish.own_flags),
        diameter_px=history.diameter_px,
        mm_per_px=dish.mm_per_px,
        strays=dish.strays,
    )
    log.put([record])
    log.run(
        "DELETE FROM observations WHERE run = ? AND dish = ? AND frame NOT IN (SELECT value FROM json_each(?))",
        *(run.id, dish.name, json.dumps(frames)),
    )
    rows = zip(frames, history.zooms.tolist(), history.observations, strict=True)
    log.put_rows(
        "observations",
        ["run", "dish", "frame", "zoom", "seeds"],
        ((run.id, dish.name, frame, zoom, row.tobytes()) for frame, zoom, row in rows),
    )
    arrays = {"points": np.concatenate([np.zeros((0, 2)), *view.seeds.values()]).astype(np.float32)}
    sizes = [(place, len(outline)) for place, outline in view.seeds.items()]
    rim = None if view.rim is None else view.rim.round(1).tolist()
    blob = pack({**arrays, "jpeg": view.jpeg}, row=view.row, frame=frames[view.row], box=view.box, rim=rim, sizes=sizes)
    log.put_rows("overlays", ["run", "dish", "arrays"], [(run.id, dish.name, blob)])
    numbered, calls = [*frames, None], dish.calls
    return [
        Seed(
            run=run.id,
            series=dish.series,
            dish=dish.name,
            place=place,
            frame=frames[row],
            x_px=round(float(history.observations["centre"][row, place, 0]), 2),
            y_px=round(float(history.observations["centre"][row, place, 1]), 2),
            last_not=numbered[calls.last_not[place]],
            first=numbered[calls.first[place]],
            confidence=round(float(calls.confidence[place]), 6),
            flags=int(calls.flags[place]),
        )
        for place, row in enumerate(seen.argmax(axis=0).tolist())
    ]


def load_history(log: Log, dish: Dish) -> History:
    """Its `frames` are the log's numbers."""
    sql = "SELECT frame, zoom, seeds FROM observations WHERE run = ? AND dish = ? ORDER BY frame"
    frames, zooms, blobs = zip(*log.run(sql, dish.run, dish.name), strict=True)
    observations = np.frombuffer(b"".join(blobs), OBSERVATION).reshape(len(frames), -1)
    return History(np.array(frames), observations, np.array(zooms), Flag(dish.flags), dish.diameter_px)


def load_overlay(log: Log, dish: Dish) -> tuple[Overlay, int]:
    """With the number of the frame that it shows."""
    saved = unpack(log.value("SELECT arrays FROM overlays WHERE run = ? AND dish = ?", dish.run, dish.name))
    places, sizes = np.array(saved["sizes"], int).reshape(-1, 2).T
    outlines = dict(zip(places.tolist(), np.split(saved["points"], np.cumsum(sizes)), strict=False))
    rim = np.array(saved["rim"]) if saved["rim"] else None
    return Overlay(saved["row"], saved["jpeg"].tobytes(), tuple(saved["box"]), rim, outlines), saved["frame"]


def load_centres(log: Log, run: int, dish: str, frame: int) -> Array:
    """Where the dish's seeds lie in a frame, as complex numbers."""
    blob = log.value("SELECT seeds FROM observations WHERE (run, dish, frame) = (?, ?, ?)", run, dish, frame)
    if blob is None:
        raise NotFoundError(f"Photo {frame} does not show this dish. Reload the page.")
    return np.asarray(np.frombuffer(blob, OBSERVATION)["centre"] @ [1, 1j])


def locate(log: Log, seed: Seed, frame: int) -> tuple[complex, float]:
    """A seed's place in a frame, and how far its dish has turned since its own frame.

    One that the model did not find moves with the others.
    """
    then, now = (load_centres(log, seed.run, seed.dish, number) for number in (seed.frame, frame))
    spread = then - then.mean()
    turn = np.vdot(spread, now) / np.vdot(spread, spread) if len(then) > 1 else 1
    carried = now.mean() + turn * (complex(seed.x_px, seed.y_px) - then.mean())
    return complex(carried if seed.place is None else now[seed.place]), float(np.angle(turn))
