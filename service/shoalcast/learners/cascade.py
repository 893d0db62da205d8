"""Deep Forest (Zhou and Feng 2017): layers of forests, each of which also sees the class vectors of the one before.

A forest's trees are shared among three folds that keep groups whole. A training row's class vector comes only from
the trees that never saw its group, and so does the score that decides whether another layer is kept.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.compiled import in_parallel
from shoalcast.core.errors import ShoalcastError
from shoalcast.learners.bins import Bins, bin_features
from shoalcast.learners.folds import Fold, grouped_folds
from shoalcast.learners.forests import grow_forest, scaled, summed
from shoalcast.learners.training_set import Params, TrainingSet
from shoalcast.learners.trees import DAMAGED, Trees

FOLDS = 3
LEAST_GAIN = 1e-4  # In Brier score
BACKGROUND_ROWS = 32
ROWS_AT_ONCE = 2**16

Layer = tuple[Trees, ...]


@dataclass(frozen=True, eq=False)
class Cascade:
    """Used as `Trees` is. Its attributions add up to its probability."""

    layers: tuple[Layer, ...]
    background: Floats
    """Training rows, from which attributions are measured."""
    logistic: ClassVar[bool] = False

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        def forest(prefix: str) -> Trees:
            return Trees.from_arrays(
                {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
            )

        try:
            (depth, width), background = arrays["layers"], np.array(arrays["background"], np.float32)
            layers = tuple(tuple(forest(f"{layer}.{place}.") for place in range(width)) for layer in range(depth))
            if background.size and background.shape[1:] == (layers[0][0].feature_count,):
                return cls(layers, background)
        except (KeyError, IndexError, TypeError, ValueError):
            pass
        raise ShoalcastError(DAMAGED)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"layers": np.array([len(self.layers), len(self.layers[0])]), "background": self.background}
        for depth, layer in enumerate(self.layers):
            for place, forest in enumerate(layer):
                arrays |= {f"{depth}.{place}.{key}": array for key, array in forest.to_arrays().items()}
        return arrays

    @property
    def feature_count(self) -> int:
        return self.background.shape[1]

    def first(self, count: int) -> Self:
        return replace(self, layers=self.layers[:count])

    def predict(self, X: Floats) -> Floats:
        vectors = np.column_stack([forest.predict(X) for forest in self.layers[0]])
        for layer in self.layers[1:]:
            rows = np.hstack([X, vectors], dtype=np.float32)
            vectors = np.column_stack([forest.predict(rows) for forest in layer])
        return vectors.mean(axis=1)

    def attributions(self, X: Floats) -> Floats:
        """Sampled Shapley values (Štrumbelj and Kononenko 2014), and then the base value. A row adds up exactly.

        TreeSHAP cannot follow a feature through the class vectors. So each background row is turned into the row to
        explain, a feature at a time in a random order, and each feature is credited with the change that it makes.
        """
        rows, (walks, features) = self.layers[0][0].checked(X), self.background.shape
        random = np.random.default_rng(0)
        turn = np.array([random.permutation(features) for _ in range(walks)])
        turn[1::2] = features - 1 - turn[: walks - 1 : 2]  # An order and its reverse cancel much of each other's error.
        taken = turn[:, None, :] < np.arange(features + 1)[:, None]
        out, size = np.empty((len(rows), features + 1)), max(1, ROWS_AT_ONCE // (walks * (features + 1)))
        for first in range(0, len(rows), size):
            mixed = np.where(taken, rows[first : first + size, None, None, :], self.background[:, None, :])
            steps = self.predict(mixed.reshape(-1, features)).reshape(mixed.shape[:3])
            out[first : first + size, :-1] = np.take_along_axis(np.diff(steps), turn[None], axis=2).mean(axis=1)
            out[first : first + size, -1] = steps[:, :, 0].mean(axis=1)
        return out


def fit_cascade(data: TrainingSet, params: Params) -> Cascade:
    if not data.classify:
        raise ShoalcastError("The learner deep_forest only classifies. For regression, choose random_forest.")
    data = data.once("collapsed", data.collapsed)
    random = np.random.default_rng(data.seed)
    quantiles = (np.arange(BACKGROUND_ROWS) + random.random(BACKGROUND_ROWS)) / BACKGROUND_ROWS
    folds, own_bins = _folds(data, random), data.once("bins", lambda: bin_features(data.X))
    X, bins, best = data.X, own_bins, np.inf
    layers: list[Layer] = []
    while True:
        layer, vectors = _fit_layer(X, bins, data, folds, params, random)
        error = float(np.average((vectors.mean(axis=1) - data.y) ** 2, weights=data.weight))
        if not layers:  # Spread from low forecasts to high ones, so that a few rows give a fair base value.
            order = np.argsort(vectors.mean(axis=1), kind="stable")
            reached = np.cumsum(data.weight[order])
            background = data.X[order[np.searchsorted(reached, quantiles * reached[-1])]]
        if improved := error < best - LEAST_GAIN:
            layers.append(layer)
        if not improved or len(layers) >= params["layers"]:
            return Cascade(tuple(layers), background)
        X, best = np.hstack([data.X, vectors]), error
        bins = Bins._make(map(np.concatenate, zip(own_bins, bin_features(vectors), strict=True)))


def _folds(data: TrainingSet, random: np.random.Generator) -> list[Fold]:
    """Without enough groups, each distinct row is its own."""
    if data.groups is not None and len(np.unique(data.groups)) >= FOLDS:
        return grouped_folds(data.groups, FOLDS)
    if (rows := len(data.y)) == 1:
        return [(np.arange(1), np.arange(1))]
    return grouped_folds(random.permutation(rows) % FOLDS, min(FOLDS, rows))


def _fit_layer(
    X: Floats, bins: Bins, data: TrainingSet, folds: list[Fold], params: Params, random: np.random.Generator
) -> tuple[Layer, Floats]:
    """Random forests and as many extra-trees forests, and what each says of the rows that it did not see."""
    width, grown = 2 * params["forests"], {}
    vectors = np.empty((len(X), width), np.float32)
    seeds = random.integers(2**63, size=(len(folds), width, math.ceil(params["trees"] / len(folds))))
    pieces = list(np.ndindex(len(folds), width))

    def grow(part: slice) -> None:
        for fold, place in pieces[part]:
            (train, test), extra = folds[fold], place % 2 == 1
            settings = params if extra else {**params, "row_share": 1.0}
            grown[fold, place] = grow_forest(bins, data, train, settings, seeds[fold, place], random_cuts=extra)
            vectors[test, place] = grown[fold, place].predict(X[test])

    in_parallel(grow, len(pieces), least=1)
    forests = (summed([grown[fold, place] for fold in range(len(folds))]) for place in range(width))
    return tuple(scaled(forest, 1 / len(folds)) for forest in forests), vectors
