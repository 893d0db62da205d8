"""scikit-learn's search, and a cascade of its forests."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import catboost
import lightgbm
import numpy as np
import xgboost
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate

from sides import Work

CORES = len(os.sched_getaffinity(0))
Fold = tuple[np.ndarray, np.ndarray]
Case = tuple[np.ndarray, np.ndarray, np.ndarray]
Rules = tuple[int, float]
"""Our cascade's folds in a layer, and the least gain for which it adds one."""


def nested_cv(
    case: Case, searches: Sequence[tuple[str, Sequence[Mapping[str, Any]]]], folds: list[Fold], inner: int, rules: Rules
) -> Work:
    """A round for each search. A process for each core keeps the cores busier than threads within a fit."""
    X, high, groups = case

    def search(name: str, candidates: Sequence[Mapping[str, Any]]) -> float:
        estimator, own_names = _learner(name, rules)
        grids = [{own: [each[ours]] for ours, own in own_names.items()} for each in candidates]
        tuned = GridSearchCV(
            estimator, grids, scoring="roc_auc", cv=GroupKFold(inner), n_jobs=CORES, error_score="raise"
        )
        params = {"groups": groups} | ({"alike": groups} if name == "deep_forest" else {})
        found = cross_validate(tuned, X, high.astype(int), cv=folds, scoring="roc_auc", params=params)
        return float(found["test_score"].mean())

    for name, candidates in searches:
        search(name, [{**candidates[0], "trees": 2}])
    return lambda number: search(*searches[number])


def cascade(case: Case, fold: Fold, rules: Rules) -> Work:
    (X, high, groups), (train, test) = case, fold

    def work(number: int) -> float:
        model = PlainCascade(rules, n_jobs=CORES).fit(X[train], high[train], groups[train])
        return float(roc_auc_score(high[test], model.predict_proba(X[test])[:, 1]))

    return work


def _learner(name: str, rules: Rules) -> tuple[Any, dict[str, str]]:
    """With the settings that ours has, and its names for those that the search varies."""
    boosted = {"trees": "n_estimators", "rate": "learning_rate"}
    shared = {"subsample": 0.8, "colsample_bytree": 0.8, "max_bin": 63, "n_jobs": 1, "random_state": 0}
    if name == "deep_forest":
        return PlainCascade(rules), {key: key for key in ("layers", "trees", "depth", "min_leaf")}
    if name == "xgboost":
        return xgboost.XGBClassifier(**shared), boosted | {"depth": "max_depth"}
    if name == "lightgbm":
        estimator = lightgbm.LGBMClassifier(**shared, subsample_freq=1, force_col_wise=True, verbose=-1)
        return estimator, boosted | {"leaves": "num_leaves"}
    if name == "catboost":
        same = {"border_count": 63, "bootstrap_type": "Bernoulli", "subsample": 0.8, "leaf_estimation_iterations": 1}
        estimator = catboost.CatBoostClassifier(**same, thread_count=1, verbose=False, allow_writing_files=False)
        return estimator, boosted | {"depth": "depth", "l2": "l2_leaf_reg"}
    names = {"trees": "n_estimators", "depth": "max_depth", "min_leaf": "min_samples_leaf"}
    return RandomForestClassifier(random_state=0), names


class PlainCascade(ClassifierMixin, BaseEstimator):
    """Our layers, folds, number of trees and stopping rule, on scikit-learn's forests."""

    def __init__(
        self, rules: Rules, trees: int = 100, layers: int = 4, depth: int = 10, min_leaf: int = 5, n_jobs: int = 1
    ) -> None:
        self.rules = rules
        self.trees, self.layers, self.depth, self.min_leaf, self.n_jobs = trees, layers, depth, min_leaf, n_jobs

    def fit(self, X: np.ndarray, y: np.ndarray, alike: np.ndarray) -> Self:
        count, least_gain = self.rules
        folds, random = list(GroupKFold(count).split(X, groups=alike)), np.random.RandomState(0)
        kinds = (RandomForestClassifier, ExtraTreesClassifier) * 2
        settings = {"max_depth": self.depth, "min_samples_leaf": self.min_leaf, "n_jobs": self.n_jobs}
        self.classes_, rows, best = np.unique(y), X, np.inf
        self.layers_: list[list[list[Any]]] = []
        for _ in range(self.layers):
            vectors = np.empty((len(y), len(kinds)))
            layer = [[kind(-(-self.trees // count), **settings, random_state=random) for _ in folds] for kind in kinds]
            for place, forests in enumerate(layer):
                for forest, (seen, unseen) in zip(forests, folds, strict=True):
                    vectors[unseen, place] = forest.fit(rows[seen], y[seen]).predict_proba(rows[unseen])[:, 1]
            if (error := np.mean((vectors.mean(axis=1) - y) ** 2)) >= best - least_gain:
                break
            self.layers_.append(layer)
            rows, best = np.hstack([X, vectors]), error
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        rows = X
        for layer in self.layers_:
            vectors = np.mean([[forest.predict_proba(rows)[:, 1] for forest in parts] for parts in layer], axis=1).T
            rows = np.hstack([X, vectors])
        return np.column_stack([1 - vectors.mean(axis=1), vectors.mean(axis=1)])
