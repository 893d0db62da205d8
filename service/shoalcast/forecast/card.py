"""The parts of a model's card that are measured."""

from typing import Any

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.records import Records
from shoalcast.core.times import LEADS, to_date
from shoalcast.forecast.baselines import Climatology, recent_catches
from shoalcast.forecast.features.currents import subjects_of
from shoalcast.forecast.features.table import Table
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.presence import HABITS, Fleet
from shoalcast.forecast.recipes.protocol import TrainingSet
from shoalcast.forecast.target import Target
from shoalcast.forecast.trials import LEARNING, NO_OCEAN, SILENCE, SILENT_DAYS, Key
from shoalcast.learners.scores import SUMMARY, Scores, summary

_STANDARD_ERRORS = 1.645
_WEEK = 7


def gain(high: Bools, ours: Floats, theirs: Floats, days: Ints) -> tuple[float, float]:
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

    def card(self) -> dict[str, Any]:
        trials, beaten = self._training.trials, self._beaten()
        upper_bound = ("persistence", 0) in trials
        by_lead = [
            {"lead": lead, **self._with_baselines(("lead", lead))}
            | ({"persistence": self._scores(("persistence", lead))} if upper_bound else {})
            for lead in LEADS
        ]
        return {
            "upper_bound": upper_bound,
            "folds": [
                {
                    "from": str(to_date(self._days[test[0]])),
                    "to": str(to_date(self._days[test[-1]])),
                    "records": len(test),
                }
                for _, test in self._training.folds
            ],
            **self._with_baselines(LEARNING),
            "by_lead": by_lead,
            "scores_without_logbooks": self._scores(SILENCE),
            "baselines_beaten": beaten,
            "beats_baselines": bool(beaten),
            "skill_lost": {
                "silent_days": SILENT_DAYS,
                "without_logbooks": self._loss(SILENCE),
                "without_ocean": self.ocean_skill(),
                "without": {key[1]: self._loss(key) for key in trials if key[0] == "without"},
            },
        }

    def ocean_skill(self) -> float:
        """The Brier skill that tomorrow's forecast owes to the changing variables."""
        return self._loss(NO_OCEAN)

    def _beaten(self) -> list[str]:
        """None counts unless the model is clearly better than the base rate: noise can beat a noisier baseline."""
        if not (tested := np.isfinite(self._base_rate)).any():
            return []
        high, days, ours = self._high[tested], self._days[tested], self._forecasts[LEARNING][tested]
        gains = {name: gain(high, ours, theirs[tested], days) for name, theirs in self._baselines(LEARNING).items()}
        if gains["base_rate"][0] <= _STANDARD_ERRORS * gains["base_rate"][1]:
            return []
        return [name for name, (mean, _) in gains.items() if mean > 0]

    def _loss(self, key: Key) -> float:
        """In Brier skill at lead 1."""
        whole, reduced = (self._scores(each)["brier_skill"] or 0.0 for each in (("lead", 1), key))
        return whole - reduced

    def _with_baselines(self, key: Key) -> dict[str, Any]:
        baselines = {name: self._summary(key, chance) for name, chance in self._baselines(key).items()}
        return {"scores": self._scores(key), "baselines": baselines}

    def _baselines(self, key: Key) -> dict[str, Floats]:
        trial, grid = self._training.trials[key], self._training.ocean.grid
        base_rate = self._base_rate[trial.examples]
        return {
            "base_rate": base_rate,
            "climatology": self._usual[trial.examples],
            "recent_catches": recent_catches(grid, self._history, self._history_high, trial.rows, base_rate),
        }

    def _scores(self, key: Key) -> Scores:
        return self._summary(key, self._forecasts[key])

    def _summary(self, key: Key, chance: Floats) -> Scores:
        tested = np.isfinite(chance)
        if not len(chosen := self._training.trials[key].examples[tested]):
            return dict.fromkeys(SUMMARY)
        return summary(self._high[chosen], chance[tested], self._days[chosen], self._base_rate[chosen])


def threshold_card(target: Target) -> dict[str, Any]:
    power, of_usual_effort = target.power, target.per_effort and target.per == "haul"
    return {
        "threshold": target.threshold * target.scale,
        "per_effort": target.per_effort,
        "threshold_basis": f"per {target.per}"
        + " of usual effort" * of_usual_effort
        + ", for a vessel of average power" * bool(target.vessels),
        "threshold_unit": f"kg per {target.per}" if target.per_effort else "kg",
        "expected_per": target.per,
        "vessel_power": {"vessels": len(power), "spread": float(np.log(power).std())} if target.vessels else None,
    }


def fleet_card(fleet: Fleet) -> dict[str, Any]:
    habits = {habit.name: share for habit, share in zip(HABITS, fleet.habits.round(3).tolist(), strict=True)}
    return {"fleet_weight": fleet.weight, "fleet_habits": habits}


def fields_card(inputs: Inputs, raw: Table, days: Ints) -> dict[str, Any]:
    """`raw` has its gaps unfilled. Records without fields are kept: they still teach place, depth and season."""
    subjects = sorted(set(subjects_of(inputs.changing).values()))
    absent = {name: np.isnan(raw[f"{name}:value"]) for name in subjects}
    bare = days[np.all(list(absent.values()), axis=0)] if absent else days[:0]
    advice = None
    if len(bare):
        advice = (
            f"{len(bare):,} of the {len(days):,} records, dated from {to_date(bare.min())} to {to_date(bare.max())}, "
            "have no ocean fields. They were kept, with the usual conditions for their place and season. If the "
            "dates are right and the source has them, run `shoalcast ingest REGION --from DATE` and train again."
        )
    return {
        "records_without_fields": len(bare),
        "records_without": {name: int(gaps.sum()) for name, gaps in absent.items() if gaps.any()},
        "fields_advice": advice,
    }
