"""A recipe's trees: growing them, testing them on forward folds, and asking them why."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.compiled import CORES
from shoalcast.forecast.features.normals import Normals
from shoalcast.forecast.features.table import Table, matrix, subject
from shoalcast.forecast.recipes.protocol import TrainingSet
from shoalcast.forecast.trials import LEARNING, Key
from shoalcast.learners.catalogue import Predictor, fit_learner
from shoalcast.learners.stacking import log_odds


class Grown(NamedTuple):
    trees: Predictor
    forecasts: dict[Key, Floats]
    card: dict[str, Any]


@dataclass(frozen=True)
class TreeTrainer:
    training: TrainingSet
    features: dict[Key, Table]
    """Of each trial."""
    settings: Callable[[str, int], dict[str, Any]]
    """For a learner and a number of records."""

    def best_of(self, learners: Sequence[str]) -> Grown:
        """The learner with the lowest Brier score on the folds, or the first if there are none."""
        training = self.training
        with ThreadPoolExecutor(CORES) as pool:
            jobs = {name: [pool.submit(self._grow, name, past) for past, _ in training.folds] for name in learners}
        by_fold = {name: [job.result() for job in each] for name, each in jobs.items()}
        briers = {
            name: float(np.nanmean((self._forward(LEARNING, grown) - training.high) ** 2)) if grown else None
            for name, grown in by_fold.items()
        }
        best = min(learners, key=lambda name: briers[name] or 0)
        card = {"learner": best, "learners_tried": briers, "features": list(self.features[LEARNING])}
        forecasts = {key: self._forward(key, by_fold[best]) for key in self.features}
        return Grown(self._grow(best, np.arange(len(training.high))), forecasts, card)

    def _grow(self, learner: str, chosen: Ints) -> Predictor:
        training, features = self.training, matrix(self.features[LEARNING])[chosen]
        weeks, settings = training.examples.records.day[chosen] // 7, self.settings(learner, len(chosen))
        return fit_learner(learner, features, training.high[chosen], groups=weeks, params=settings, seed=training.seed)

    def _forward(self, key: Key, grown: list[Predictor]) -> Floats:
        examples, features = self.training.trials[key].examples, matrix(self.features[key])
        chance = np.full(len(examples), np.nan)
        for (_, test), trees in zip(self.training.folds, grown, strict=True):
            chosen = np.isin(examples, test)
            chance[chosen] = trees.predict(features[chosen])
        return chance


def pushes_of_trees(trees: Predictor, table: Table, normals: Normals) -> Table:
    """Shapley values for boosted trees. A forest is too deep for those, so each variable is set to its median."""
    features, subjects = matrix(table), np.array([subject(name) for name in table])
    columns = {str(name): subjects == name for name in dict.fromkeys(subjects)}
    if trees.logistic:
        values = trees.attributions(features)[:, :-1]
        return {name: values[:, chosen].sum(axis=1) for name, chosen in columns.items()}
    middle = np.append(normals.middle, np.zeros(len(table) - len(normals.middle)))
    odds = log_odds(trees.predict(features))
    return {
        name: odds - log_odds(trees.predict(np.where(chosen, middle, features))) for name, chosen in columns.items()
    }
