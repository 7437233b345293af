"""The models on the instrument. Each is kept under its SHA-256, so a run can always name and reload its own."""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from seedscope.core.errors import InputError, ModelError
from seedscope.core.saving import save
from seedscope.model.card import DRY_SEED, GERMINATION, model_key
from seedscope.model.classifier import Classifier
from seedscope.model.runtime import SHIPPED, Model
from seedscope.model.scorer import SHIPPED_SCORER, Scorer
from seedscope.model.vetting import load_for_instrument, vet
from seedscope.store.home import Store
from seedscope.store.records import Act, Installed

_FACTS = ("method", "classes", "lights", "training_data", "credit")
_SCORES = ("balanced_accuracy", "sensitivity", "specificity")


@dataclass(frozen=True)
class Fits:
    """What a rig offers a model."""

    lights: list[str]
    has_scale: bool

    def check(self, model: Installed) -> None:
        if lacking := [light for light in model.facts["lights"] if light.endswith("nm") and light not in self.lights]:
            raise ModelError(
                f"{model.name}: it needs a light of {lacking[0]}, which this rig lacks. Fit one for this rig."
            )
        if model.facts["in_mm"] and not self.has_scale:
            raise ModelError(
                f"{model.name}: it measures in millimetres, and this rig has no scale. Calibrate it first."
            )


@dataclass(frozen=True)
class Shelf:
    store: Store

    def install(self, path: Path, act: Act, *, name: str | None = None, fits: Fits | None = None) -> Installed:
        """Check a model and offer it for new tests, in place of any other of its name."""
        name = self.free_name(name or path.stem)
        vet(path)
        record, content = _checked(path, name, act, listed=True)
        if fits:
            fits.check(record)
        self._keep(record, content, act)
        return record

    def free_name(self, name: str) -> str:
        if (name := " ".join(name.split())).casefold() in (model.name for model in _shipped()):
            raise InputError(f"{name!r} is the name of a shipped model. Choose another.")
        return name

    def choose(self, model: str, act: Act) -> Installed:
        """A model for dry seed: a file, or else one on offer."""
        if not Path(model).exists() and any(one.name == model for one in self.offered()):
            return self.pin(model, DRY_SEED, act)
        return self.keep(Classifier(Path(model)).model.path, act)

    def for_species(self, species: str, light: str | None = None) -> str:
        """The name of the model that a germination test gets unless another is chosen."""
        own = self._listed(species)
        suits = own and own.task == GERMINATION and light in (None, *(own.facts["seen_under"] or [light]))
        return own.name if own and suits else SHIPPED_SCORER.stem

    def earlier(self, name: str) -> list[str]:
        """The SHA-256 of the versions before the one on offer, the oldest first."""
        return list(self.store.log.setting(f"earlier {model_key(name)}") or [])

    def rolled_back(self, name: str) -> list[str]:
        return list(self.store.log.setting(f"rolled back {model_key(name)}") or [])

    def roll_back(self, name: str, act: Act) -> str:
        """Offer the version before, or none if it was the first. Returns what happened, in words."""
        with self.store.log.writing(act):
            if (model := self._listed(name)) is None:
                raise InputError(f"No installed model is named {name!r}. Choose one from the list.")
            self.withdraw(name)
            if not (earlier := self.earlier(name)):
                return f"{model.name} had no earlier version, and is no longer offered."
            before = replace(self.record(earlier.pop()), name=model.name, listed=True)
            if Model(path := self.store.model_path(before.sha256), task=None).sha256 != before.sha256:
                raise ModelError(f"{path}: it is no longer that version. Install that again.")
            self.store.log.set(f"earlier {model_key(name)}", earlier)
            self.store.log.put([before])
        return f"{model.name} is back at version {before.sha256[:12]}. Running tests keep theirs."

    def offered(self, task: str | None = None) -> list[Installed]:
        """Installed models, the newest first, and then the shipped ones."""
        installed = self.store.log.select(Installed, "listed ORDER BY at DESC")
        return [model for model in (*installed, *_shipped()) if task in (None, model.task)]

    def pin(self, name: str, task: str, act: Act) -> Installed:
        """The model of this name. A shipped one is copied in, so that an upgrade does not change it."""
        if (model := next((model for model in self.offered(task) if model.name == name), None)) is None:
            raise InputError(f"There is no {task} model named {name!r}. Choose one from the list.")
        return model if model.listed else self.keep(SHIPPED / f"{name}.onnx", act)

    def keep(self, path: Path, act: Act, *, name: str | None = None) -> Installed:
        """Store a model that a run uses, without offering it."""
        record, content = _checked(path, name or path.stem, act, listed=False)
        known = self.store.log.select(Installed, "sha256 = ?", record.sha256)
        if not (known and self.store.model_path(record.sha256).exists()):
            self._keep(known[0] if known else record, content, Act(act.who, act.at))
        return record

    def withdraw(self, name: str) -> None:
        """A workstation does not push it again by itself."""
        with self.store.log.writing():
            if model := self._listed(name):
                self.store.log.put([replace(model, listed=False)])
                self.store.log.set(f"rolled back {model_key(name)}", [*self.rolled_back(name), model.sha256])

    def record(self, sha256: str) -> Installed:
        return self.store.log.one(Installed, "sha256 = ?", sha256)

    def scorer(self, sha256: str) -> Scorer:
        return _scorer(self.store.model_path(sha256))

    def classifier(self, sha256: str | None) -> Classifier | None:
        return _classifier(self.store.model_path(sha256)) if sha256 else None

    def _listed(self, name: str) -> Installed | None:
        listed = self.store.log.select(Installed, "listed")
        return next((model for model in listed if model_key(model.name) == model_key(name)), None)

    def _keep(self, record: Installed, content: bytes, act: Act) -> None:
        self.store.archive.check_room(len(content))
        save(self.store.model_path(record.sha256), content)
        with self.store.log.writing(act):
            if record.listed and (old := self._listed(record.name)) and old.sha256 != record.sha256:
                self.store.log.put([replace(old, listed=False)])
                self.store.log.set(f"earlier {model_key(old.name)}", [*self.earlier(old.name), old.sha256])
            self.store.log.put([record])


_scorer = lru_cache(2)(Scorer)
_classifier = lru_cache(3)(Classifier)


def _checked(path: Path, name: str, act: Act, *, listed: bool) -> tuple[Installed, bytes]:
    model = load_for_instrument(path)
    facts: dict[str, Any] = {fact: getattr(model.card, fact) for fact in _FACTS}
    facts["seen_under"] = model.card.details.get("seen_under")
    facts["in_mm"] = any(re.search(r"_mm\d?$", feature) for feature in model.card.features)
    facts["scores"] = {name: score for name in _SCORES if (score := model.card.validation.get(name)) is not None}
    record = Installed(
        sha256=model.sha256, name=name, task=model.card.task, facts=facts, listed=listed, who=act.who, at=act.at
    )
    return record, path.read_bytes()


@cache
def _shipped() -> list[Installed]:
    paths = sorted(path for path in SHIPPED.glob("*.onnx") if path.stem != "finder")
    return [_checked(path, path.stem, Act("", 0), listed=False)[0] for path in paths]
