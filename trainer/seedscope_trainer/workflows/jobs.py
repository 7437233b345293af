"""Telling from the data and the options which kind of model is meant."""

from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from seedscope.core.errors import InputError
from seedscope.lots.purity import check_preset
from seedscope.model.card import GERMINATION
from seedscope.model.classifier import Classifier, find_model
from seedscope.model.runtime import Model
from seedscope.reports.folder import refuse_existing
from seedscope.workflows.examples import label_shots, load_examples
from seedscope.workflows.teach import teach
from seedscope.workflows.trays import Scale
from seedscope_trainer.datasets.labels import has_labels
from seedscope_trainer.datasets.seeds import load_seeds
from seedscope_trainer.methods.classifiers import METHODS, candidates
from seedscope_trainer.workflows import classes, germination, grades


@dataclass(frozen=True)
class Data:
    sources: list[Path]
    _: KW_ONLY
    target: str | None = None
    group: str | None = None
    group_pattern: str | None = None
    crops: bool | None = None
    seed_px: float | None = None
    scale: Scale = field(default_factory=Scale)

    @property
    def reading(self) -> dict[str, Any]:
        """How pictures of dry seed are read."""
        return {"scale": self.scale, "crops": self.crops, "group_pattern": self.group_pattern, "seed_px": self.seed_px}


def fit(
    data: Data,
    out: Path,
    *,
    method: str | None = None,
    features: str | None = None,
    preset: str | None = None,
    credit: str = "",
    overwrite: bool = False,
    **simca: Any,
) -> dict[str, Any]:
    refuse_existing([out], overwrite=overwrite)
    if method not in (None, *METHODS, "simca", "grade"):
        raise InputError(f"There is no method {method!r}. Choose --method {', '.join(METHODS)}, simca or grade.")
    if method != "simca":
        _refuse(simca, "is for --method simca")
    if method not in ("simca", "grade") and any(map(has_labels, data.sources)):
        _refuse({"preset": preset, "crops": data.crops, "seed_px": data.seed_px}, "is for dry seed")
        choices = candidates(method, features)
        seeds = load_seeds(data.sources, target=data.target, group=data.group, group_pattern=data.group_pattern)
        return germination.fit(seeds, out, choices, credit=credit)
    _refuse({"features": features, "group": data.group}, "is for germination labels, and none were found")
    if method == "simca":
        options: dict[str, Any] = {
            "target": data.target,
            "preset": preset or "rich",
            "credit": credit,
            "overwrite": overwrite,
        }
        return teach(data.sources, out, **options, **data.reading, **simca)
    _refuse({"target": data.target}, "is for --method simca, or for germination labels")
    check_preset(preset := preset or "rich")
    if method == "grade":
        return grades.fit(
            load_examples(label_shots(data.sources), **data.reading, wanted=["factor_red"]), out, credit=credit
        )
    examples = load_examples(label_shots(data.sources), **data.reading)
    return classes.fit(examples, out, [method] if method else list(METHODS), preset=preset, credit=credit)


def evaluate(path: Path, data: Data) -> dict[str, Any]:
    if Model(path := find_model(path), task=None).card.task == GERMINATION:
        return germination.evaluate(path, load_seeds(data.sources, target=data.target))
    model = Classifier(path)
    target = model.training.target
    labelled = label_shots(data.sources, lone_class=target)
    if data.target and target:
        labelled = [(target if name.casefold() == data.target.casefold() else name, shot) for name, shot in labelled]
    seeds = load_examples(labelled, **data.reading, side_px=model.training.face_px, wanted=model.wanted)
    return (grades.evaluate if model.training.grading else classes.evaluate)(model, seeds)


def _refuse(options: dict[str, Any], why: str) -> None:
    """An option that would be ignored is a misunderstanding."""
    if given := next((name for name, value in options.items() if value is not None), None):
        raise InputError(f"--{given.replace('_', '-')} {why}. Leave it out.")
