"""The study's search, and Deep Forest."""

from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import GroupKFold

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.tasks import Arrays
from shoalcast.learners.folds import Fold
from shoalcast.learners.scores import auc
from shoalcast.learners.search import tune
from shoalcast.learners.training_set import Params
from shoalcast.models.deep_forest import DeepForestClassifier
from shoalcast.operations.tasks.executors import open_executor
from sides import Work

Case = tuple[Floats, Bools, Ints]


def nested_cv(case: Case, searches: Sequence[tuple[str, Sequence[Params]]], folds: list[Fold], inner: int) -> Work:
    """A round for each search."""

    def search(name: str, candidates: Sequence[Params]) -> float:
        with open_executor() as executor:
            results = executor.map(name, _outer_fold, case, [(name, candidates, fold, inner) for fold in folds])
        return float(np.mean([result["auc"] for result in results]))

    for name, candidates in searches:
        search(name, [{**candidates[0], "trees": 2}])
    return lambda number: search(*searches[number])


def cascade(case: Case, fold: Fold) -> Work:
    X, high, groups = case

    def score(train: Ints, test: Ints) -> float | None:
        model = DeepForestClassifier(random_state=0).fit(X[train], high[train], groups=groups[train])
        return auc(high[test], model.predict_proba(X[test])[:, 1])

    score(fold[0][::50], fold[1])
    return lambda number: score(*fold)


def _outer_fold(case: Case, task: tuple[str, Sequence[Params], Fold, int]) -> Arrays:
    (X, high, groups), (name, candidates, (train, test), inner) = case, task
    inner_folds = list(GroupKFold(inner).split(train, groups=groups[train]))  # As the peer makes them.
    tuned = tune(name, X[train], high[train], groups[train], inner_folds, candidates, 0)
    return {"auc": np.array(auc(high[test], tuned.model.predict(X[test])))}
