"""Filling the simulated belt's hopper from a user's files."""

from dataclasses import replace
from pathlib import Path

from seedscope.core.errors import InputError
from seedscope.files.photos import find_photos
from seedscope.model.classifier import Classifier
from seedscope.simulation.conveyor import Feed
from seedscope.simulation.rig import DESCRIPTION
from seedscope.workflows.examples import label_shots
from seedscope.workflows.teach import good_class

_FASTEST_MM_S = 800

_ROOM_MM = 1
"""Of belt, for each seed: 8 mm in each of the 8 lanes."""


def simulated_feed(
    model: Classifier | None,
    *,
    rate: float | None = None,
    speed_mm_s: float | None = None,
    crops: Path | None = None,
    good: str | None = None,
    purity_pct: float | None = None,
    strips: Path | None = None,
) -> Feed:
    """The good class is the one given, else the model's, else one with a usual name, else the model's first."""
    if strips and (crops or rate or purity_pct is not None):
        raise InputError("Strips bring their own seeds. Leave out --crops, --rate and --purity.")
    labelled = [(name, shot.path) for name, shot in label_shots([crops])] if crops else []
    classes = model.card.classes if model else [name for name, _ in labelled]
    usual = (name for name in classes if name.casefold() in DESCRIPTION.gate[0].classes)
    good = good or (model and model.training.target) or next(usual, classes[0] if model else None)
    feed = Feed(crops=labelled, good=good_class(dict(labelled), good, crops) if crops else good or Feed.good)
    if strips:
        if not (photos := find_photos([strips])[0]):
            raise InputError(f"{strips}: no photos found. Give pictures of a belt that join top to bottom.")
        feed = replace(feed, strips=[photo.path for photo in photos])
    speed_mm_s = speed_mm_s or min(max(feed.speed_mm_s, (rate or 0) * _ROOM_MM), _FASTEST_MM_S)
    return replace(
        feed,
        rate=rate or feed.rate,
        speed_mm_s=speed_mm_s,
        good_share=feed.good_share if purity_pct is None else purity_pct / 100,
    )
