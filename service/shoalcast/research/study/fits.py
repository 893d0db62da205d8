"""The study's unit of work: tune, refit and test one learner on one feature set in one fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.tasks import Arrays, Executor
from shoalcast.forecast.features.paper import FEATURE_SETS
from shoalcast.forecast.recipes.paper import paper_params
from shoalcast.learners.search import draw_candidates, tune
from shoalcast.learners.training_set import Params
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.design import GRIDS, PUBLISHED, Design, Plan
from shoalcast.research.study.splits import Splits


class FitKey(NamedTuple):
    split: int
    feature_set: str
    learner: str


Fits = dict[FitKey, Arrays]


@dataclass(frozen=True)
class _Shared:
    same_day: Floats
    day_before: Floats
    splits: Splits
    plan: Plan
    seed: int


class _Task(NamedTuple):
    split: int
    learner: str
    columns: list[int]
    candidates: Sequence[Params]
    explain: bool


def candidates_of(learner: str, design: Design) -> list[Params]:
    return draw_candidates(GRIDS[learner], design.plan.candidates, design.seed)


def fit_all(data: Dataset, splits: Splits, executor: Executor) -> Fits:
    design, tasks, costs = data.design, {}, []
    for place, split in enumerate(splits.all):
        published = split.protocol == PUBLISHED
        for name in data.sets:
            for learner in GRIDS:
                columns = data.columns(name)
                settings = [paper_params(learner, len(columns)) | dict(each) for each in candidates_of(learner, design)]
                explain = published and name in FEATURE_SETS
                tasks[FitKey(place, name, learner)] = _Task(place, learner, columns, settings, explain)
                costs.append(len(split.train) * (design.plan.inner if published else 1))
    shared = _Shared(data.same_day, data.day_before, splits, design.plan, design.seed)
    return dict(zip(tasks, executor.map("Fitting", _fit, shared, list(tasks.values()), costs=costs), strict=True))


def _fit(shared: _Shared, task: _Task) -> Arrays:
    splits, split = shared.splits, shared.splits.all[task.split]
    X = (shared.same_day if split.protocol == PUBLISHED else shared.day_before)[:, task.columns]
    folds, groups = splits.inner(split, shared.plan.inner), splits.alike(split)
    tuned = tune(task.learner, X[split.train], split.high[split.train], groups, folds, task.candidates, shared.seed)
    result = {
        "probability": tuned.model.predict(X[split.test]),
        "chosen": np.array(tuned.chosen),
        "inner_auc": tuned.scores,
        "fits": np.array(tuned.fits),
    }
    if task.explain:
        sample = np.sort(np.random.default_rng(shared.seed).permutation(len(split.test))[: shared.plan.explained])
        values = tuned.model.attributions(X[split.test[sample]])
        result |= {"explained": sample, "attributions": values, "logistic": np.array(tuned.model.logistic)}
    return result
