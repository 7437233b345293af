"""The models on the instrument. Each is kept under its SHA-256, so a run can always name and reload its own."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from seedscope.core.errors import InputError, ModelError
from seedscope.core.saving import save
from seedscope.model.card import DRY_SEED, GERMINATION
from seedscope.model.classifier import Classifier
from seedscope.model.runtime import SHIPPED, Model
from seedscope.model.scorer import Scorer
from seedscope.store.home import Store
from seedscope.store.records import Act, Installed

_FACTS = ("method", "classes", "lights", "training_data", "credit")
_SCORES = ("balanced_accuracy", "sensitivity", "specificity")


@dataclass(frozen=True)
class Shelf:
    store: Store

    def install(self, path: Path, act: Act, *, name: str | None = None) -> Installed:
        """Check a model and offer it for new tests, in place of any other of its name."""
        record, content = _checked(path, name or path.stem, act, listed=True)
        if record.name.casefold() in (model.name for model in _shipped()):
            raise InputError(f"{record.name!r} is the name of a shipped model. Choose another.")
        self._keep(record, content, act)
        return record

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
        with self.store.log.writing():
            self.store.log.run("UPDATE models SET listed = 0 WHERE name = ?", name)

    def record(self, sha256: str) -> Installed:
        return self.store.log.one(Installed, "sha256 = ?", sha256)

    def scorer(self, sha256: str) -> Scorer:
        return _scorer(self.store.model_path(sha256))

    def classifier(self, sha256: str | None) -> Classifier | None:
        return _classifier(self.store.model_path(sha256)) if sha256 else None

    def _keep(self, record: Installed, content: bytes, act: Act) -> None:
        self.store.archive.check_room(len(content))
        save(self.store.model_path(record.sha256), content)
        with self.store.log.writing(act):
            if record.listed:
                self.withdraw(record.name)
            self.store.log.put([record])


_scorer = lru_cache(2)(Scorer)
_classifier = lru_cache(3)(Classifier)


def _checked(path: Path, name: str, act: Act, *, listed: bool) -> tuple[Installed, bytes]:
    model = Model(path, task=None)
    if (task := model.card.task) not in (GERMINATION, DRY_SEED):
        raise ModelError(f"{path}: it is a model for {task}. Give one for germination or for dry seed.")
    (Scorer if task == GERMINATION else Classifier)(path)
    facts: dict[str, Any] = {fact: getattr(model.card, fact) for fact in _FACTS}
    facts["scores"] = {name: score for name in _SCORES if (score := model.card.validation.get(name)) is not None}
    record = Installed(sha256=model.sha256, name=name, task=task, facts=facts, listed=listed, who=act.who, at=act.at)
    return record, path.read_bytes()


@cache
def _shipped() -> list[Installed]:
    paths = sorted(path for path in SHIPPED.glob("*.onnx") if path.stem != "finder")
    return [_checked(path, path.stem, Act("", 0), listed=False)[0] for path in paths]
