"""One way to fit any learner, with one vocabulary of parameters.

| Parameter    | Meaning                                                                 |
|--------------|-------------------------------------------------------------------------|
| trees        | How many to grow (deep_forest: in each forest)                          |
| rate         | Learning rate (boosting only)                                           |
| leaves       | Most leaves in a tree; None for no limit                                |
| depth        | Most splits on a path; None for no limit                                |
| min_leaf     | Fewest records in a leaf. A row counts as `weight` records              |
| row_share    | Of the rows, drawn for each tree                                        |
| column_share | Of the features, drawn for each tree (forests: each split, or "sqrt")   |
| l2           | Penalty on leaf values (boosting only)                                  |
| bins         | Most histogram bins for a feature (boosting only)                       |
| layers       | Most layers (deep_forest only)                                          |
| forests      | Random forests in a layer, and as many extra-trees (deep_forest only)   |
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from typing import Any

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import NotFoundError, ShoalcastError, suggest
from shoalcast.learners.boosters import fit_catboost, fit_lightgbm, fit_xgboost
from shoalcast.learners.cascade import Cascade, fit_cascade
from shoalcast.learners.forests import first_of_forest, fit_forest
from shoalcast.learners.training_set import Params, Task, TrainingSet
from shoalcast.learners.trees import Trees

Predictor = Trees | Cascade
LIBRARIES = ("numpy", "numba", "lightgbm", "xgboost", "xgboost-cpu", "catboost", "scikit-learn")


@dataclass(frozen=True)
class Learner:
    fit: Callable[[TrainingSet, Params], Predictor]
    defaults: Params
    length: str = "trees"
    """The parameter for which a smaller value gives the first part of the same model."""
    first: Callable[[Any, int], Predictor] = Trees.first


def fit_learner(
    name: str,
    X: Floats,
    y: Floats | Bools,
    *,
    task: Task = "classify",
    weight: Floats | None = None,
    groups: Ints | None = None,
    params: Params | None = None,
    seed: int = 0,
) -> Predictor:
    """To classify, `y` is 0 or 1, or the share of ones among a row's `weight` records."""
    data = TrainingSet.of(X, y, task=task, weight=weight, groups=groups, seed=seed)
    return _fit(find_learner(name), data, _settings(name, params or {}))


def fit_trees(name: str, X: Floats, y: Floats | Bools, **options: Any) -> Trees:
    """`fit_learner`, for callers that need one ensemble of trees."""
    if not isinstance(trees := fit_learner(name, X, y, **options), Trees):
        raise ShoalcastError(f"The learner {name} is not one ensemble of trees. Choose another.")
    return trees


def fit_candidates(name: str, data: TrainingSet, candidates: Sequence[Params]) -> Iterator[tuple[int, Predictor]]:
    """Each candidate's place and model, in any order. Those that differ only in length share one fit."""
    learner, settings = find_learner(name), [_settings(name, params) for params in candidates]
    families: dict[tuple[Any, ...], list[int]] = {}
    for place, params in enumerate(settings):
        families.setdefault(tuple(value for key, value in params.items() if key != learner.length), []).append(place)
    for places in families.values():
        *shorter, longest = sorted(places, key=lambda place: settings[place].get(learner.length, 1))
        yield longest, (model := _fit(learner, data, settings[longest]))
        yield from ((place, learner.first(model, settings[place].get(learner.length, 1))) for place in shorter)


def restore(arrays: Mapping[str, Any]) -> Predictor:
    """The reverse of any model's `to_arrays`."""
    return Cascade.from_arrays(arrays) if "layers" in arrays else Trees.from_arrays(arrays)


def find_learner(name: str) -> Learner:
    if name not in LEARNERS:
        raise NotFoundError(f"There is no learner called '{name}'. {suggest(name, LEARNERS)}")
    return LEARNERS[name]


def library_versions() -> dict[str, str]:
    """The installed version of each library that shapes a model, for its card."""
    versions: dict[str, str] = {}
    for package in LIBRARIES:
        for installed in metadata.distributions(name=package):
            versions.setdefault(package, installed.version)
    return versions


def _settings(name: str, params: Params) -> Params:
    defaults = find_learner(name).defaults
    for key in params:
        if key not in defaults:
            raise ShoalcastError(f"The learner {name} has no parameter '{key}'. {suggest(key, defaults)}")
        if key in ("trees", "layers", "forests") and params[key] < 1:
            raise ShoalcastError(f"The learner {name} cannot have {params[key]} {key}. Ask for 1 or more.")
    return {**defaults, **params}


def _fit(learner: Learner, data: TrainingSet, settings: Params) -> Predictor:
    model = learner.fit(data, settings)
    return _send_unseen_gaps_with_most_rows(model, data.X) if isinstance(model, Trees) else model


def _send_unseen_gaps_with_most_rows(trees: Trees, X: Floats) -> Trees:
    """If a feature was never missing in training, LightGBM would read a gap in it as zero, and XGBoost as extreme."""
    nodes, had_gaps = trees.nodes, np.asarray(np.isnan(X).any(axis=0))
    missing_left = np.where(
        had_gaps[nodes.feature], nodes.missing_left, nodes.cover[nodes.left] > nodes.cover[nodes.right]
    )
    return replace(trees, nodes=nodes._replace(missing_left=missing_left))


BOOSTING = {
    "trees": 200,
    "rate": 0.03,
    "leaves": 12,
    "depth": None,
    "min_leaf": 40,
    "row_share": 1.0,
    "column_share": 1.0,
    "l2": 1.0,
    "bins": 255,
}
FOREST = {"trees": 200, "leaves": None, "depth": None, "min_leaf": 5, "row_share": 1.0, "column_share": 1 / 3}
TREE = {"leaves": None, "depth": None, "min_leaf": 1, "column_share": 1.0}
CATBOOST = {"trees": 200, "rate": 0.03, "depth": 6, "row_share": 0.8, "column_share": 1.0, "l2": 3.0, "bins": 64}
CASCADE = {"trees": 100, "forests": 2, "layers": 4, "depth": 10, "min_leaf": 5, "column_share": "sqrt"}

LEARNERS = {
    "lightgbm": Learner(fit_lightgbm, BOOSTING),
    "xgboost": Learner(fit_xgboost, BOOSTING),
    "catboost": Learner(fit_catboost, CATBOOST),
    "random_forest": Learner(partial(fit_forest, random_cuts=False), FOREST, first=first_of_forest),
    "extra_trees": Learner(partial(fit_forest, random_cuts=True), TREE | {"trees": 200}, first=first_of_forest),
    "decision_tree": Learner(partial(fit_forest, random_cuts=False), TREE),
    "deep_forest": Learner(fit_cascade, CASCADE, length="layers", first=Cascade.first),
}
