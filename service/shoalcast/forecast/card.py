"""The parts of a model's card that are measured."""

from typing import Any

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import Grid
from shoalcast.core.records import Records
from shoalcast.core.times import LEADS, to_date
from shoalcast.features.currents import subjects_of
from shoalcast.features.table import Table
from shoalcast.forecast.baselines import Climatology, recent_catches
from shoalcast.forecast.examples import Examples
from shoalcast.forecast.fitting import Forward
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.recall import CatchMemory
from shoalcast.forecast.space import TERMS
from shoalcast.forecast.target import Target
from shoalcast.forecast.trials import LEARNING, SILENCE, SILENT_DAYS, Key, Trial
from shoalcast.models.scores import Scores, summary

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

    def __init__(
        self,
        grid: Grid,
        target: Target,
        history: Records,
        examples: Examples,
        forward: Forward,
        trials: dict[Key, Trial],
    ) -> None:
        self._grid, self._history, self._forward, self._trials = grid, history, forward, trials
        self._history_high = target.is_high(history)
        self._high, self._days = target.is_high(examples.records), examples.records.day
        self._base_rate, self._usual = np.full((2, len(examples)), np.nan)
        for past, test in forward.folds:
            climatology = Climatology.fit(grid, examples.cells[past], self._days[past], self._high[past])
            self._base_rate[test] = climatology.base_rate
            self._usual[test] = climatology.predict(grid, examples[test].at_lead(0))

    def card(self) -> dict[str, Any]:
        trials, beaten = self._trials, self._beaten()
        upper_bound = ("persistence", 0) in trials
        by_lead = [
            {"lead": lead, **self._with_baselines(trials["lead", lead])}
            | ({"persistence": self._scores(trials["persistence", lead])} if upper_bound else {})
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
                for _, test in self._forward.folds
            ],
            **self._with_baselines(trials[LEARNING]),
            "by_lead": by_lead,
            "scores_without_logbooks": self._scores(trials[SILENCE]),
            "baselines_beaten": beaten,
            "beats_baselines": bool(beaten),
            "skill_lost": {
                "silent_days": SILENT_DAYS,
                "without_logbooks": self._loss(SILENCE),
                "without": {key[1]: self._loss(key) for key in trials if key[0] == "without"},
            },
        }

    def _beaten(self) -> list[str]:
        """None counts unless the model is clearly better than the base rate: noise can beat a noisier baseline."""
        trial = self._trials[LEARNING]
        tested = np.isfinite(self._base_rate)
        high, days, ours = self._high[tested], self._days[tested], self._forward.predict(trial)[tested]
        gains = {name: gain(high, ours, theirs[tested], days) for name, theirs in self._baselines(trial).items()}
        if gains["base_rate"][0] <= _STANDARD_ERRORS * gains["base_rate"][1]:
            return []
        return [name for name, (mean, _) in gains.items() if mean > 0]

    def _loss(self, key: Key) -> float:
        """In Brier skill at lead 1."""
        whole, reduced = (self._scores(self._trials[each])["brier_skill"] or 0.0 for each in (("lead", 1), key))
        return whole - reduced

    def _with_baselines(self, trial: Trial) -> dict[str, Any]:
        baselines = {name: self._summary(trial, chance) for name, chance in self._baselines(trial).items()}
        return {"scores": self._scores(trial), "baselines": baselines}

    def _baselines(self, trial: Trial) -> dict[str, Floats]:
        base_rate = self._base_rate[trial.examples]
        return {
            "base_rate": base_rate,
            "climatology": self._usual[trial.examples],
            "recent_catches": recent_catches(self._grid, self._history, self._history_high, trial.rows, base_rate),
        }

    def _scores(self, trial: Trial) -> Scores:
        return self._summary(trial, self._forward.predict(trial))

    def _summary(self, trial: Trial, chance: Floats) -> Scores:
        tested = np.isfinite(chance)
        chosen = trial.examples[tested]
        return summary(self._high[chosen], chance[tested], self._days[chosen], self._base_rate[chosen])


def threshold_card(target: Target) -> dict[str, Any]:
    power = target.power
    return {
        "threshold": target.threshold,
        "per_effort": target.per_effort,
        "threshold_basis": ("per unit of effort" if target.per_effort else "per haul")
        + (", for a vessel of average power" if target.vessels else ""),
        "threshold_unit": "kg per unit of effort" if target.per_effort else "kg",
        "vessel_power": {"vessels": len(power), "spread": float(np.log(power).std())} if target.vessels else None,
    }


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


def memory_card(catches: CatchMemory) -> dict[str, Any]:
    """Each term's fitted variance and scales. Conditions' scales are in standard deviations."""
    scales = catches.memory.scales
    names = ("east_km", "north_km", "log_depth", "season_days", "season_days", *catches.space.conditions)
    return {
        term.name: {"variance": round(float(variance), 3), "life_days": round(1 / float(fading), 1)}
        | {name: round(1 / float(each), 1) for name, each in zip(names, sharpness, strict=True) if each}
        for term, variance, fading, sharpness in zip(
            TERMS, scales.variance, scales.fading, scales.sharpness, strict=True
        )
    }
