"""A random search for a classifier's parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.learners.catalogue import Predictor, fit_candidates
from shoalcast.learners.folds import Fold
from shoalcast.learners.scores import auc
from shoalcast.learners.training_set import Params, TrainingSet, distinct_rows


@dataclass(frozen=True)
class Tuned:
    model: Predictor
    chosen: int
    scores: Floats
    """Each candidate's mean AUC on the folds, or NaN if no fold had both classes on both sides."""
    fits: int
    """Models scored or kept, whether or not they shared their trees."""


def draw_candidates(grid: Mapping[str, Sequence[Any]], count: int, seed: int) -> list[Params]:
    every = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return [every[place] for place in np.random.default_rng(seed).permutation(len(every))[:count]]


def tune(
    name: str, X: Floats, high: Bools, groups: Ints, folds: Sequence[Fold], candidates: Sequence[Params], seed: int
) -> Tuned:
    """Refit the candidate with the best mean AUC on all the rows. Equal rows are fitted and scored once."""

    def training(rows: Ints | slice) -> TrainingSet:
        return TrainingSet.of(X[rows], high[rows], groups=groups[rows], seed=seed).collapsed()

    usable = [fold for fold in folds if all(0 < high[side].sum() < len(side) for side in fold)]
    found = np.empty((len(usable), len(candidates)))
    for scores, (train, test) in zip(found, usable, strict=True):
        first, row = distinct_rows(X[test])
        for place, model in fit_candidates(name, training(train), candidates):
            scores[place] = auc(high[test], model.predict(X[test[first]])[row])
    means = found.mean(axis=0) if usable else np.full(len(candidates), np.nan)
    chosen = int(means.argmax())
    ((_, model),) = fit_candidates(name, training(slice(None)), [candidates[chosen]])
    return Tuned(model, chosen, means, found.size + 1)
