"""How a model did on forward folds, for its card."""

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.records import Records
from shoalcast.core.times import LEADS
from shoalcast.forecast.baselines import Climatology, recent_catches
from shoalcast.forecast.card import LeadScores, SkillLost
from shoalcast.forecast.recipes.protocol import TrainingSet
from shoalcast.forecast.trials import LEARNING, NO_OCEAN, SILENCE, SILENT_DAYS, Key
from shoalcast.learners.scores import SUMMARY, Scores, summary

_STANDARD_ERRORS = 1.645
_WEEK = 7


def brier_gain(high: Bools, ours: Floats, theirs: Floats, days: Ints) -> tuple[float, float]:
    """How much lower our Brier score is, and the standard error of that when weeks are independent."""
    each = (theirs - high) ** 2 - (ours - high) ** 2
    weeks = np.unique(days // _WEEK, return_inverse=True)[1]
    by_week = (np.bincount(weeks, each - each.mean()) ** 2).sum() * (weeks.max() + 1) / max(weeks.max(), 1)
    return float(each.mean()), float(np.sqrt(max(by_week, each.var() * len(each))) / len(each))


class ForwardScores:
    """Scores on the forward folds, beside baselines that saw the same past."""

    def __init__(self, training: TrainingSet, history: Records, forecasts: dict[Key, Floats]) -> None:
        self._training, self._history, self._forecasts = training, history, forecasts
        self._history_high = training.basis.target.is_high(history)
        grid, examples, self._high = training.ocean.grid, training.examples, training.high
        self._days = examples.records.day
        self._base_rate, self._usual = np.full((2, len(examples)), np.nan)
        for past, test in training.folds:
            climatology = Climatology.fit(grid, examples.cells[past], self._days[past], self._high[past])
            self._base_rate[test] = climatology.base_rate
            self._usual[test] = climatology.predict(grid, examples[test].at_lead(0))

    def by_lead(self) -> list[LeadScores]:
        persisted = {lead: self.scores(key) for lead in LEADS if (key := ("persistence", lead)) in self._forecasts}
        return [
            LeadScores(
                lead=lead,
                scores=self.scores(("lead", lead)),
                baselines=self.baseline_scores(("lead", lead)),
                **({"persistence": persisted[lead]} if persisted else {}),
            )
            for lead in LEADS
        ]

    def skill_lost(self) -> SkillLost:
        return SkillLost(
            silent_days=SILENT_DAYS,
            without_logbooks=self._loss(SILENCE),
            without_ocean=self.ocean_skill(),
            without={str(key[1]): self._loss(key) for key in self._training.trials if key[0] == "without"},
        )

    def ocean_skill(self) -> float:
        """The Brier skill that tomorrow's forecast owes to the changing variables."""
        return self._loss(NO_OCEAN)

    def baselines_beaten(self) -> list[str]:
        """None counts unless the model is clearly better than the base rate: noise can beat a noisier baseline."""
        if not (tested := np.isfinite(self._base_rate)).any():
            return []
        high, days, ours = self._high[tested], self._days[tested], self._forecasts[LEARNING][tested]
        gains = {
            name: brier_gain(high, ours, theirs[tested], days) for name, theirs in self._baselines(LEARNING).items()
        }
        if gains["base_rate"][0] <= _STANDARD_ERRORS * gains["base_rate"][1]:
            return []
        return [name for name, (mean, _) in gains.items() if mean > 0]

    def _loss(self, key: Key) -> float:
        """In Brier skill at lead 1."""
        whole, reduced = (self.scores(each)["brier_skill"] or 0.0 for each in (("lead", 1), key))
        return whole - reduced

    def baseline_scores(self, key: Key) -> dict[str, Scores]:
        return {name: self._summary(key, chance) for name, chance in self._baselines(key).items()}

    def _baselines(self, key: Key) -> dict[str, Floats]:
        trial, grid = self._training.trials[key], self._training.ocean.grid
        base_rate = self._base_rate[trial.examples]
        return {
            "base_rate": base_rate,
            "climatology": self._usual[trial.examples],
            "recent_catches": recent_catches(grid, self._history, self._history_high, trial.rows, base_rate),
        }

    def scores(self, key: Key) -> Scores:
        return self._summary(key, self._forecasts[key])

    def _summary(self, key: Key, chance: Floats) -> Scores:
        tested = np.isfinite(chance)
        if not len(chosen := self._training.trials[key].examples[tested]):
            return dict.fromkeys(SUMMARY)
        return summary(self._high[chosen], chance[tested], self._days[chosen], self._base_rate[chosen])
