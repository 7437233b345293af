"""Parametric t-SNE (van der Maaten 2009): a small network learns the map, so new seeds can be placed on it."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import euclidean_distances
from sklearn.utils.validation import validate_data

from seedscope.core.arrays import Array

_BATCH = 256
_RATE = 0.02


class ParametricTSNE(TransformerMixin, BaseEstimator):
    """One layer of `hidden` tanh units. Its input should be standardised."""

    def __init__(
        self, n_components: int = 3, perplexity: float = 20, hidden: int = 64, steps: int = 400, random_state: int = 0
    ) -> None:
        self.n_components, self.perplexity, self.hidden = n_components, perplexity, hidden
        self.steps, self.random_state = steps, random_state

    def fit(self, X: Array, y: Array | None = None) -> Self:
        rows, rng = validate_data(self, X, dtype=np.float32), np.random.default_rng(self.random_state)
        parts = -(-len(rows) // _BATCH)
        picks = [
            part for _ in range(1 if parts == 1 else 4) for part in np.array_split(rng.permutation(len(rows)), parts)
        ]
        batches = [(rows[pick], _affinities(rows[pick], self.perplexity)) for pick in picks[:40]]
        shapes = [(rows.shape[1], self.hidden), (1, self.hidden), (self.hidden, self.n_components)]
        weights = [(rng.standard_normal(shape) * 0.5 / np.sqrt(shape[0])).astype(np.float32) for shape in shapes]
        means, squares = ([np.zeros_like(one) for one in weights] for _ in range(2))
        for step in range(1, self.steps + 1):
            for one, slope, mean, square in zip(
                weights, _slopes(weights, *batches[step % len(batches)]), means, squares, strict=True
            ):
                # Adam
                mean += 0.1 * (slope - mean)
                square += 0.01 * (slope**2 - square)
                one -= _RATE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-9)
        self.weights_ = [one.astype(float) for one in weights]
        return self

    def transform(self, X: Array) -> Array:
        inner, bias, outer = self.weights_
        return np.asarray(np.tanh(validate_data(self, X, dtype=float, reset=False) @ inner + bias) @ outer)


def _affinities(rows: Array, perplexity: float) -> Array:
    """Joint probabilities of being neighbours, with each seed's Gaussian as wide as the perplexity asks."""
    squares = euclidean_distances(rows.astype(float), squared=True)
    np.fill_diagonal(squares, np.inf)
    squares -= squares.min(axis=1, keepdims=True)
    aim, low, high = (
        np.log(min(perplexity, max((len(rows) - 1) / 3, 1))),
        np.full(len(rows), -20.0),
        np.full(len(rows), 20.0),
    )
    for _ in range(14):
        middle = (low + high) / 2
        chances = np.exp(-np.minimum(squares * np.exp(middle)[:, None], 60))
        chances /= chances.sum(axis=1, keepdims=True)
        wide = -(chances * np.log(chances)).sum(axis=1) > aim
        low, high = np.where(wide, middle, low), np.where(wide, high, middle)
    return np.asarray((chances + chances.T) / (2 * len(rows)), np.float32)


def _slopes(weights: list[Array], rows: Array, affinities: Array) -> list[Array]:
    """Of the Kullback-Leibler divergence between the affinities and Student's similarities on the map."""
    inner, bias, outer = weights
    hidden = np.tanh(rows @ inner + bias)
    places = hidden @ outer
    lengths = (places**2).sum(axis=1)
    near = 1 / np.maximum(1 + lengths + lengths[:, None] - 2 * places @ places.T, 1)
    np.fill_diagonal(near, 0)
    pulls = (affinities - near / near.sum()) * near
    by_place = 4 * (pulls.sum(axis=1, keepdims=True) * places - pulls @ places)
    by_hidden = by_place @ outer.T * (1 - hidden**2)
    return [rows.T @ by_hidden, by_hidden.sum(axis=0, keepdims=True), hidden.T @ by_place]
