"""The loop between workstation and instruments: pull, retrain, compare, and push what is better."""

from collections.abc import Callable, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np

from seedscope.core.errors import InputError, ModelError, SeedscopeError
from seedscope.model.card import GERMINATION, model_key
from seedscope.model.runtime import Model, read_model
from seedscope.model.saving import save_with_details
from seedscope.model.scorer import Scorer
from seedscope.model.vetting import MAX_BYTES
from seedscope_trainer.datasets.seeds import load_seeds
from seedscope_trainer.datasets.sources import Data
from seedscope_trainer.datasets.tables import Columns
from seedscope_trainer.evaluation.contest import Contest
from seedscope_trainer.fleet.home import Home, digest, file_stem
from seedscope_trainer.fleet.labels import Dish, as_labels, write_labels
from seedscope_trainer.fleet.link import Link, OffError
from seedscope_trainer.fleet.pulling import model_in_use, pull
from seedscope_trainer.workflows.jobs import fit

_HELD_OUT = "held-out.json"
_TRAINED_ON = "trained-on.json"


def pull_all(home: Home, names: Sequence[str] = ()) -> bool:
    """Like the others here, it logs each step, and returns whether all went well."""
    with home.alone():
        return {_tried(home, partial(pull, home, link)) for link in home.links(names)} == {True}


def sync(home: Home, names: Sequence[str] = ()) -> bool:
    """An instrument that is off is no fault: it is compared and served next time."""
    with home.alone():
        pulled = {link: _tried(home, partial(pull, home, link)) for link in home.links(names)}
        outcomes = list(pulled.values())
        for species, dishes in home.dishes().items():
            if model := _retrained(home, species, dishes):
                offers = (partial(_offer, home, link, species, model) for link, there in pulled.items() if there)
                outcomes += [_tried(home, offer) for offer in offers]
        return False not in outcomes


def push(home: Home, model: Path, *, name: str | None = None, names: Sequence[str] = (), force: bool = False) -> bool:
    """A germination model that is named after a species is refused if that species' labels show it to be worse."""
    content, name = read_model(model, limit=MAX_BYTES), name or model.stem

    def to(link: Link) -> None:
        replaces, how = "", "It was not compared with the one in use."
        if not force and Model(model, task=None).card.task == GERMINATION:
            pull(home, link)
            used, old = model_in_use(home, link, name)
            if contest := _contest(home, model_key(name), old, model):
                replaces, how = used.sha256, str(contest)
                if contest.worse:
                    raise ModelError(f"{link.name}: {name} is not pushed, as it is worse. {how} --force pushes it.")
        _send(home, link, name, content, replaces, how)

    with home.alone():
        return {_tried(home, partial(to, link)) for link in home.links(names)} == {True}


def _tried(home: Home, work: Callable[[], None]) -> bool | None:
    """None if the instrument is off."""
    try:
        work()
    except SeedscopeError as error:
        home.log(str(error))
        return None if isinstance(error, OffError) else False
    return True


def _retrained(home: Home, species: str, dishes: list[Dish]) -> Path | None:
    if not species:
        home.log(f"{len(dishes)} reviewed dishes have no species, and are not learned from. Name it under Details.")
        return None
    training = _for_training(home, dishes)
    version = digest("".join(dish.model_dump_json(exclude={"shown_in"}) for dish in training))
    if not (model := home.models / f"{file_stem(species)}-{version}.onnx").exists():
        write_labels(training, table := model.with_suffix(".csv"))
        draft = home.models / ".draft.onnx"
        try:
            data = Data([table], columns=Columns(group="dish"))
            summary = fit(data, draft, report=model.with_suffix(".html"), overwrite=True)
        except SeedscopeError as error:
            home.log(f"{species}: no model could be fitted. {error}")
            return None
        save_with_details(draft, model, seen_under=sorted({dish.light for dish in training}))
        home.log(f"{species}: fitted {model.name} to {summary['seeds']} labels of {len(training)} dishes.")
    home.remember(_TRAINED_ON, {sha256(model.read_bytes()).hexdigest(): [dish.id for dish in training]})
    return model


def _for_training(home: Home, dishes: list[Dish]) -> list[Dish]:
    """About a third are held out to judge models. A dish keeps its part for good, so no model ever learns those."""
    held = home.recall(_HELD_OUT)
    for dish in dishes:
        parts = [held[other.id] for other in dishes if other.id in held]
        held.setdefault(dish.id, dish.fair and 2 * parts.count(True) < parts.count(False))
    home.remember(_HELD_OUT, held)
    return [dish for dish in dishes if not held[dish.id]]


def _offer(home: Home, link: Link, species: str, model: Path) -> None:
    (used, old), latest = model_in_use(home, link, species), sha256(model.read_bytes()).hexdigest()
    about = f"{link.name}: {species} stays with {used.name} ({used.sha256[:12]})"
    if latest == used.sha256:
        home.log(f"{about}, which is the latest.")
    elif latest in used.rolled_back:
        home.log(f"{about}, as someone took the latest model back. It is not pushed again.")
    elif not (contest := _contest(home, species, old, model)):
        home.log(f"{about}: no audited or fully reviewed dish is new to both models. Review another dish.")
    elif contest.objection:
        home.log(f"{about}, as {contest.objection}. {contest}")
    else:
        _send(home, link, species, model.read_bytes(), used.sha256, str(contest))


def _send(home: Home, link: Link, name: str, content: bytes, replaces: str, how: str) -> None:
    if not name.strip():
        raise InputError("The model's name is empty. Give its species as --name.")
    answer = link.post("/models", files={"model": ("the model", content)}, name=name, replaces=replaces)
    home.log(f"{link.name}: installed {name} ({answer['sha256'][:12]}). {how}")


def _contest(home: Home, species: str, old: Path, new: Path) -> Contest | None:
    scorers, trained_on, dishes = [Scorer(old), Scorer(new)], home.recall(_TRAINED_ON), home.dishes().get(species, [])
    for model in (scorer.model for scorer in scorers):
        # Several dishes may share a photo, so a model's own list of dishes tells more than its card's photos.
        if model.sha256 in trained_on:
            dishes = [dish for dish in dishes if dish.id not in trained_on[model.sha256]]
        else:
            dishes = [dish for dish in dishes if set(model.card.training_photos).isdisjoint(dish.shown_in)]
    if not (labels := as_labels(dishes, home.photos, fair_only=True)):
        return None
    seeds = load_seeds(labels, group="dish")
    names = np.array([f"{label.dish} {label.name}" for photo in seeds.photos for label in labels[photo]])
    before, after = (scorer.score(seeds.patches)[0] > 0.5 for scorer in scorers)
    return Contest(seeds.germinated, before, after, names, seeds.dishes)
