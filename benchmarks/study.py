"""The study's two speed cases beside scikit-learn, on SIMULATED data: `python benchmarks/study.py`.

Each case returns `name`, `ours_s` and `peer_s`, after checking that both sides reach the same AUC within noise.
"""

import json
import time
from collections.abc import Callable, Sequence
from datetime import date
from functools import cache, partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.compiled import CORES
from shoalcast.core.grid import Grid
from shoalcast.core.ocean import Ocean
from shoalcast.core.records import Records
from shoalcast.core.tasks import Arrays
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import day_number
from shoalcast.forecast.fitting import paper_params
from shoalcast.jobs.executors import open_executor
from shoalcast.models.cascade import FOLDS, LEAST_GAIN
from shoalcast.models.deep_forest import DeepForestClassifier
from shoalcast.models.folds import grouped_folds, spatial_groups
from shoalcast.models.openmp import import_lightgbm
from shoalcast.models.rows import Params, distinct_rows
from shoalcast.models.scores import auc
from shoalcast.models.search import tune
from shoalcast.sources.simulated.fleet import simulate_fleet
from shoalcast.sources.simulated.ocean import SimulatedOcean
from shoalcast.study.dataset import Dataset
from shoalcast.study.design import GRIDS, Design
from shoalcast.study.fits import candidates_of
from shoalcast.study.splits import GROUPS

RECORDS_A_YEAR = 70_147 // 9
OUTER, INNER = 3, 3
NOISE = 0.015

Case = tuple[Floats, Bools, Ints]


@cache
def fishery(years: int) -> Case:
    """The paper's box, variables and records a year: the 23 features of E2, labels and spatial groups."""
    grid, simulated = Grid.covering((145, 35, 163, 45), 0.5), SimulatedOcean()
    first, last = date(2023 - years, 1, 1), date(2022, 12, 31)
    days = np.arange(day_number(first), day_number(last) + 1)
    names = ("sst", "sss", "chl", "sla", "u", "v", "o2", "mld")
    fields = {name: Timeline.of_days(days, simulated.values(name, grid.lats, grid.lons, days)) for name in names}
    hauls = simulate_fleet(simulated, grid, first, last, records=years * RECORDS_A_YEAR).hauls
    data = Dataset.of(Ocean(grid, fields), Records.in_bulk(hauls), Design())
    return data.same_day, data.high, spatial_groups(*grid.centres(data.examples.cells), GROUPS)


def nested_cv(years: int = 1, repeats: int = 1, learners: tuple[str, ...] = tuple(GRIDS)) -> dict[str, Any]:
    """The study's ten candidates for each of its five learners, on the same folds and cores."""
    case, parts = fishery(years), {}
    for name in learners:
        candidates = [paper_params(name, case[0].shape[1]) | dict(each) for each in candidates_of(name, Design())]
        ours, peer = (partial(side, name, candidates) for side in (_our_search, _peer_search))
        warm_up = [candidates[0] | {"trees": 2}]
        _our_search(name, warm_up, case), _peer_search(name, warm_up, case)
        parts[name] = _compare(ours, peer, case, repeats)
    totals = {key: sum(part[key] for part in parts.values()) for key in ("ours_s", "peer_s")}
    return {"name": "nested_cv", **totals, **_about(case), "learners": parts}


def cascade(years: int = 2, repeats: int = 3) -> dict[str, Any]:
    """Fit on two thirds of the spatial groups and score the rest."""
    case = fishery(years)
    _our_cascade((case[0][::50], case[1][::50], case[2][::50]))
    return {"name": "cascade", **_compare(_our_cascade, _peer_cascade, case, repeats), **_about(case)}


def _compare(
    ours: Callable[[Case], float], peer: Callable[[Case], float], case: Case, repeats: int
) -> dict[str, float]:
    seconds, scores = np.empty((repeats, 2)), [0.0, 0.0]
    for repeat, side in np.ndindex(repeats, 2):
        started = time.perf_counter()
        scores[side] = (ours, peer)[side](case)
        seconds[repeat, side] = time.perf_counter() - started
    if abs(scores[0] - scores[1]) > NOISE:
        raise AssertionError(f"The AUCs differ: {scores}")
    names = ("ours_s", "peer_s", "ours_auc", "peer_auc")
    return dict(zip(names, map(float, (*np.median(seconds, axis=0), *scores)), strict=True))


def _about(case: Case) -> dict[str, Any]:
    records = len(case[1])
    return {"records": records, "collapsed_share": 1 - len(distinct_rows(case[0])[0]) / records, "simulated": True}


def _our_search(name: str, candidates: Sequence[Params], case: Case) -> float:
    tasks = [(name, candidates, fold) for fold in grouped_folds(case[2], OUTER)]
    with open_executor() as executor:
        return float(np.mean([result["auc"] for result in executor.map(name, _outer_fold, case, tasks)]))


def _outer_fold(case: Case, task: tuple[str, Sequence[Params], tuple[Ints, Ints]]) -> Arrays:
    (X, high, groups), (name, candidates, (train, test)) = case, task
    tuned = tune(name, X[train], high[train], groups[train], grouped_folds(groups[train], INNER), candidates, 0)
    return {"auc": np.array(auc(high[test], tuned.model.predict(X[test])))}


def _peer_search(name: str, candidates: Sequence[Params], case: Case) -> float:
    """One thread for each fit and a process for each core, which keeps the cores busier than threads within a fit."""
    X, high, groups = case
    estimator, own_names = _peer_learner(name)
    grids = [{own: [each[ours]] for ours, own in own_names.items()} for each in candidates]
    search = GridSearchCV(estimator, grids, scoring="roc_auc", cv=GroupKFold(INNER), n_jobs=CORES, error_score="raise")
    folds = list(GroupKFold(OUTER).split(X, high, groups))
    params = {"groups": groups} | ({"alike": groups} if name == "deep_forest" else {})
    found = cross_validate(search, X, high.astype(int), cv=folds, scoring="roc_auc", params=params)
    return float(found["test_score"].mean())


def _peer_learner(name: str) -> tuple[Any, dict[str, str]]:
    """With the settings that ours has, and its names for those that the search varies."""
    import catboost
    import xgboost

    boosted = {"trees": "n_estimators", "rate": "learning_rate"}
    shared = {"subsample": 0.8, "colsample_bytree": 0.8, "max_bin": 63, "n_jobs": 1, "random_state": 0}
    if name == "deep_forest":
        return PlainCascade(), {key: key for key in GRIDS[name]}
    if name == "xgboost":
        return xgboost.XGBClassifier(**shared), boosted | {"depth": "max_depth"}
    if name == "lightgbm":
        estimator = import_lightgbm().LGBMClassifier(**shared, subsample_freq=1, force_col_wise=True, verbose=-1)
        return estimator, boosted | {"leaves": "num_leaves"}
    if name == "catboost":
        same = {"border_count": 63, "bootstrap_type": "Bernoulli", "subsample": 0.8, "leaf_estimation_iterations": 1}
        estimator = catboost.CatBoostClassifier(**same, thread_count=1, verbose=False, allow_writing_files=False)
        return estimator, boosted | {"depth": "depth", "l2": "l2_leaf_reg"}
    names = {"trees": "n_estimators", "depth": "max_depth", "min_leaf": "min_samples_leaf"}
    return RandomForestClassifier(random_state=0), names


def _our_cascade(case: Case) -> float:
    (X, high, groups), (train, test) = case, grouped_folds(case[2], 3)[0]
    model = DeepForestClassifier(random_state=0).fit(X[train], high[train], groups=groups[train])
    return float(roc_auc_score(high[test], model.predict_proba(X[test])[:, 1]))


def _peer_cascade(case: Case) -> float:
    (X, high, groups), (train, test) = case, grouped_folds(case[2], 3)[0]
    model = PlainCascade(n_jobs=CORES).fit(X[train], high[train], groups[train])
    return float(roc_auc_score(high[test], model.predict_proba(X[test])[:, 1]))


class PlainCascade(ClassifierMixin, BaseEstimator):
    """Our layers, folds, number of trees and stopping rule, on scikit-learn's forests."""

    def __init__(self, trees: int = 100, layers: int = 4, depth: int = 10, min_leaf: int = 5, n_jobs: int = 1) -> None:
        self.trees, self.layers, self.depth, self.min_leaf, self.n_jobs = trees, layers, depth, min_leaf, n_jobs

    def fit(self, X: Floats, y: Bools, alike: Ints) -> Self:
        folds, random = list(GroupKFold(FOLDS).split(X, groups=alike)), np.random.RandomState(0)
        kinds = (RandomForestClassifier, ExtraTreesClassifier) * 2
        settings = {"max_depth": self.depth, "min_samples_leaf": self.min_leaf, "n_jobs": self.n_jobs}
        self.classes_, rows, best = np.unique(y), X, np.inf
        self.layers_: list[list[list[Any]]] = []
        for _ in range(self.layers):
            vectors = np.empty((len(y), len(kinds)))
            layer = [[kind(-(-self.trees // FOLDS), **settings, random_state=random) for _ in folds] for kind in kinds]
            for place, forests in enumerate(layer):
                for forest, (seen, unseen) in zip(forests, folds, strict=True):
                    vectors[unseen, place] = forest.fit(rows[seen], y[seen]).predict_proba(rows[unseen])[:, 1]
            if (error := np.mean((vectors.mean(axis=1) - y) ** 2)) >= best - LEAST_GAIN:
                break
            self.layers_.append(layer)
            rows, best = np.hstack([X, vectors]), error
        return self

    def predict_proba(self, X: Floats) -> Floats:
        rows = X
        for layer in self.layers_:
            vectors = np.mean([[forest.predict_proba(rows)[:, 1] for forest in parts] for parts in layer], axis=1).T
            rows = np.hstack([X, vectors])
        return np.column_stack([1 - vectors.mean(axis=1), vectors.mean(axis=1)])


if __name__ == "__main__":
    print(json.dumps([cascade(), nested_cv()], indent=2))
