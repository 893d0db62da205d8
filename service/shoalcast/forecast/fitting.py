"""Fitting a recipe's trees, and forecasting each forward fold from the records before it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.compiled import CORES
from shoalcast.core.errors import ShoalcastError
from shoalcast.features.table import matrix
from shoalcast.forecast.blend import Blend, log_odds
from shoalcast.forecast.trials import Trial
from shoalcast.models.folds import Fold, forward_folds
from shoalcast.models.learners import Predictor, fit_learner

BOOSTERS = ("lightgbm", "xgboost")
FOREST = "random_forest"
_FOLDS, _GAP_DAYS = 3, 10


def usable_folds(days: Ints, high: Bools) -> list[Fold]:
    """Forward folds with both high and low catches to learn from."""
    folds = forward_folds(days, _FOLDS, min(_GAP_DAYS, int(np.ptp(days)) // 10))
    if folds := [(past, test) for past, test in folds if 0 < high[past].sum() < len(past)]:
        return folds
    raise ShoalcastError(
        "The older records are all high catches or all low ones, so no forward test can be made. "
        "Check that all logbooks use one unit, or import more records."
    )


def paper_params(learner: str, features: int) -> dict[str, Any]:
    """The paper's tuned settings."""
    boosted = {"trees": 200, "rate": 0.1, "row_share": 0.8, "column_share": 0.8}
    return {
        FOREST: {"trees": 100, "min_leaf": 3, "column_share": features**-0.5},
        "lightgbm": boosted | {"leaves": 31, "min_leaf": 20, "l2": 0.0},
        "xgboost": boosted | {"leaves": None, "depth": 5, "min_leaf": 4},
    }.get(learner, {})


def best_params(learner: str, records: int) -> dict[str, Any]:
    """Larger logbooks bear larger trees."""
    min_leaf = int(np.clip(records // 20, 5, 40))
    if learner == "catboost":  # Its symmetric trees have no leaf size.
        return {"depth": 4}
    if learner not in BOOSTERS:
        return {"min_leaf": min_leaf}
    leaves = int(np.clip(records**0.5 / 14, 3, 16))
    return {"trees": 150, "rate": 0.03, "leaves": leaves, "min_leaf": min_leaf, "row_share": 0.7, "bins": 63}


@dataclass(frozen=True)
class Fitted:
    trees: Predictor
    blend: Blend | None

    def predict(self, trial: Trial, chosen: Ints | Bools) -> Floats:
        chance = self.trees.predict(matrix(trial.table)[chosen])
        if self.blend is None or trial.memory is None:
            return chance
        return self.blend.predict(log_odds(chance), trial.memory[chosen], trial.leads[chosen])


@dataclass(frozen=True)
class Forward:
    """A learner as it would have stood at the start of each fold."""

    learner: str
    folds: list[Fold]
    fits: list[Fitted]
    blend: Blend | None
    """From all the folds."""

    def predict(self, trial: Trial) -> Floats:
        """NaN for records that no fold tests."""
        chance = np.full(len(trial.examples), np.nan)
        for (_, test), fitted in zip(self.folds, self.fits, strict=True):
            chosen = np.isin(trial.examples, test)
            chance[chosen] = fitted.predict(trial, chosen)
        return chance


@dataclass(frozen=True)
class Lesson:
    """What the trees learn from."""

    trial: Trial
    high: Bools
    seed: int

    def trees(self, learner: str, chosen: Ints) -> Predictor:
        features = matrix(self.trial.table)[chosen]
        paper = self.trial.memory is None
        params = paper_params(learner, features.shape[1]) if paper else best_params(learner, len(chosen))
        weeks = self.trial.rows.valid[chosen] // 7
        return fit_learner(learner, features, self.high[chosen], groups=weeks, params=params, seed=self.seed)

    def best_forward(self, learners: Sequence[str], folds: list[Fold]) -> tuple[Forward, dict[str, float]]:
        """The learner with the lowest Brier score on the folds, and each one's score."""
        with ThreadPoolExecutor(CORES) as pool:
            grown = {name: [pool.submit(self.trees, name, past) for past, _ in folds] for name in learners}
        forwards = [self._forward(name, folds, [job.result() for job in jobs]) for name, jobs in grown.items()]
        briers = {each.learner: float(np.nanmean((each.predict(self.trial) - self.high) ** 2)) for each in forwards}
        return min(forwards, key=lambda each: briers[each.learner]), briers

    def _forward(self, learner: str, folds: list[Fold], grown: list[Predictor]) -> Forward:
        features, odds, fits = matrix(self.trial.table), np.full(len(self.high), np.nan), []
        for (past, test), trees in zip(folds, grown, strict=True):
            fits.append(Fitted(trees, self._blend(odds, past)))
            odds[test] = log_odds(trees.predict(features[test]))
        return Forward(learner, folds, fits, self._blend(odds, np.arange(len(odds))))

    def _blend(self, odds: Floats, past: Ints) -> Blend | None:
        if self.trial.memory is None:
            return None
        seen = past[np.isfinite(odds[past])]
        base_rate = float(self.high[past].mean())
        return Blend.fit(base_rate, odds[seen], self.trial.memory[seen], self.trial.leads[seen], self.high[seen])
