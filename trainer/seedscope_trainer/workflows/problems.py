"""Any data as a classification problem: its seeds, the candidates for it, and how it is split."""

from dataclasses import dataclass

import numpy as np

from seedscope.core.arrays import Array
from seedscope.core.errors import InputError
from seedscope.features.seedling import describe
from seedscope.files.measures import SeedTable
from seedscope.lots.examples import Examples
from seedscope.lots.folds import FOLDS, learnable, split
from seedscope.lots.purity import check_preset, preset_features
from seedscope.lots.simca import FEWEST_MEMBERS
from seedscope.model.scorer import shipped_scorer
from seedscope_trainer.datasets.corrections import corrected
from seedscope_trainer.datasets.dataset import Dataset
from seedscope_trainer.datasets.dry import as_dataset
from seedscope_trainer.datasets.seeds import LabelledSeeds
from seedscope_trainer.datasets.sources import Data, refuse
from seedscope_trainer.datasets.tables import labelled
from seedscope_trainer.methods import candidates
from seedscope_trainer.methods.candidates import FEWEST_PER_CLASS, METHODS, Candidate

TABLE_FOLDS = 10


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What narrows the candidates. Each option is for one kind of data."""

    features: str | None = None
    preset: str | None = None
    preprocess: str | None = None
    bin: int | None = None
    seed: int = 0


@dataclass(frozen=True)
class Problem:
    read: SeedTable | LabelledSeeds | Examples
    data: Dataset
    folds: list[Array]
    recipe: Recipe
    embedding: int = 0
    """Of germinating seeds: how many of the rows' first columns are the shipped network's."""

    def candidates(self, method: str | None) -> list[Candidate]:
        recipe, data = self.recipe, self.data
        check_method(method)
        if isinstance(self.read, LabelledSeeds):
            return candidates.for_germination(method, recipe.features, embedding=self.embedding)
        if isinstance(self.read, Examples):
            return candidates.for_dry_seed(method, recipe.preset or "rich")
        sizes = {"features": len(data.names), "classes": len(data.class_names), "spectral": data.spectral}
        return candidates.for_table(method, **sizes, preprocess=recipe.preprocess, bin=recipe.bin, seed=recipe.seed)  # type: ignore[arg-type]


def check_method(method: str | None, *more: str) -> None:
    if method not in (None, *METHODS, *more):
        raise InputError(f"There is no method {method!r}. Choose --method from: {', '.join([*METHODS, *more])}.")


def pose(source: Data, recipe: Recipe) -> Problem:
    check_preset(recipe.preset or "rich")
    if not source.tabular:
        refuse({"preprocess": recipe.preprocess, "bin": recipe.bin}, "is for spectra")
    if isinstance(read := source.read(), LabelledSeeds):
        refuse({"preset": recipe.preset}, "is for dry seed")
        return _germination(source, read, recipe)
    refuse({"features": recipe.features}, "is for germination labels, and none were found")
    if isinstance(read, Examples):
        data, count, fewest = as_dataset(read, preset_features(recipe.preset or "rich", read)), FOLDS, FEWEST_MEMBERS
    else:
        refuse({"preset": recipe.preset}, "is for pictures of dry seed")
        data, count, fewest = labelled(read, source.columns), TABLE_FOLDS, FEWEST_PER_CLASS
    (data := corrected(data, source.corrections)).check(fewest=fewest)
    return Problem(read, *data.honestly_split(count, seed=recipe.seed, fewest=fewest), recipe)


def _germination(source: Data, seeds: LabelledSeeds, recipe: Recipe) -> Problem:
    """The photos of one dish show the same seeds, so with one dish there is nothing to hold out."""
    embedding = shipped_scorer().embed(seeds.patches)
    rows = embedding if recipe.features == "embedding" else np.hstack([embedding, describe(seeds.patches)])
    data = corrected(seeds.dataset(rows), source.corrections)
    if (counts := np.bincount(data.kinds, minlength=2)).min() < FEWEST_PER_CLASS:
        raise InputError(
            f"{data.source}: {counts[1]} seeds are labelled germinated and {counts[0]} not. "
            f"Label at least {FEWEST_PER_CLASS} of each."
        )
    folds = learnable(split(data.kinds, data.groups, seed=recipe.seed), data.kinds, fewest=FEWEST_PER_CLASS)
    return Problem(seeds, data, folds, recipe, embedding.shape[1])
