"""Choosing a few LEDs by SPA, and what a rig with only those would lose against the whole spectrum."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seedscope.core.errors import InputError
from seedscope.features.bands import describe_bands
from seedscope.lots.folds import accuracies, confusion
from seedscope_trainer.datasets.dataset import Dataset
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.evaluation.validation import Progress, validate
from seedscope_trainer.methods.candidates import FEWEST_PER_CLASS, for_table
from seedscope_trainer.methods.projections import SPA
from seedscope_trainer.methods.spectra import Leds
from seedscope_trainer.workflows.variety import spectra_by_side

COMMON_NM = (
    *(365, 385, 405, 430, 450, 470, 505, 530, 570, 590, 625, 660, 700, 730, 760, 780, 810, 850, 880, 910, 940, 970),
    *(1020, 1050, 1200, 1300, 1450, 1550, 1650),
)
_FOLDS = 5
_SILICON_NM = 1000


def leds(
    source: Data, *, offered_nm: Sequence[float] = (), count: int = 6, seed: int = 0, progress: Progress | None = None
) -> dict[str, Any]:
    rows, notes = [], list[str]()
    for side, whole in spectra_by_side(source):
        data, folds = whole.honestly_split(_FOLDS, seed=seed, fewest=FEWEST_PER_CLASS)
        peaks, wavelengths = _within_the_spectrum(data, sorted(set(offered_nm or COMMON_NM)), count)
        classes = len(data.class_names)
        narrow = [
            replace(one, steps=[SPA(count), *one.steps])
            for one in for_table(None, features=count, classes=classes, spectral=False)
        ]
        seen = replace(data, rows=Leds(wavelengths, peaks).fit_transform(data.rows))
        with_leds = validate(seen, narrow, folds, seed=seed, progress=progress)
        with_all = validate(
            data,
            for_table(None, features=len(data.names), classes=classes, spectral=True),
            folds,
            seed=seed,
            progress=progress,
        )
        few, full = (
            accuracies(confusion(data.kinds[v.tested], v.probabilities[v.tested].argmax(axis=1)))["balanced_accuracy"]
            for v in (with_leds, with_all)
        )
        chosen = [peaks[band] for band in with_leds.pipeline[0].bands_]
        figures = {"with_leds": few, "full_spectrum": full, "loss": None if few is None or full is None else full - few}
        rows.append(
            {"side": side, "leds_nm": chosen, **figures, "held_out": "seed" if data.groups is None else data.unit}
        )
        notes += [
            *data.notes,
            *[f"A Raspberry Pi camera cannot see beyond {_SILICON_NM} nm."] * (max(chosen) > _SILICON_NM),
        ]
    caveat = "The LEDs are simulated from the spectra, with none of a camera's noise. A real rig will lose more."
    return {"sides": rows, "notes": [*dict.fromkeys(notes), caveat]}


def _within_the_spectrum(data: Dataset, offered_nm: list[float], count: int) -> tuple[list[float], Any]:
    if data.wavelengths_nm is None:
        raise InputError(f"{data.source}: its bands have no wavelengths. Head each with its wavelength in nm.")
    wavelengths = np.array(data.wavelengths_nm)
    covered = [
        nm
        for nm in offered_nm
        if wavelengths.min() <= nm <= wavelengths.max() and np.abs(wavelengths - nm).min() < 0.02 * nm
    ]
    if len(covered) < count:
        raise InputError(
            f"{data.source}: its {describe_bands(wavelengths)} cover only {len(covered)} of the LEDs. "
            "Lower --count, or add --led."
        )
    return covered, wavelengths
