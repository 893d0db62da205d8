"""What counts as a high catch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.records import Hauls

_EFFORT_SHARE = 0.5
"""Catch is taken per effort if this share of the records gives an effort."""
_MEETING_DAYS, _MEETING_DEGREES = 3, 1.0
_FEWEST_MEETINGS = 30
_GRADES_OF_CATCH = 16
_BEYOND = np.array([1.5, 2.25])
"""Further steps, as multiples of the highest, so that the memory can tell catches apart in a better season."""
_DAY_HOURS = 24


@dataclass(frozen=True)
class Target:
    threshold: float
    per_effort: bool
    usual_effort: float
    """Stands in where a record gives none."""
    vessels: tuple[str, ...]
    power: Floats
    """Each vessel's catch over an average vessel's in the same waters."""
    steps: Floats
    """The amounts at which a catch goes up a grade. The threshold is one of them."""
    per: str = "haul"
    """What catches are shown per: `haul`, `hour` or `day`."""

    @classmethod
    def fit(
        cls,
        hauls: Hauls,
        *,
        quantile: float,
        threshold: float | None,
        per_effort: bool | None,
        by_vessel: bool,
        effort_in_hours: bool = True,
    ) -> Self:
        logged = hauls.effort[hauls.effort > 0]
        if per_effort is None:
            per_effort = threshold is None and len(logged) >= _EFFORT_SHARE * len(hauls)
        if per_effort and not len(logged):
            raise ShoalcastError("The threshold is a catch rate, but no record gives effort. Set a new threshold.")
        usual = float(np.median(logged)) if per_effort else 1.0
        rates = cls(0.0, per_effort, usual, (), np.ones(0), np.ones(0)).amounts(hauls)
        vessels, power = _vessel_power(hauls, rates) if by_vessel else ((), np.ones(0))
        amounts = cls(0.0, per_effort, usual, vessels, power, np.ones(0)).amounts(hauls)
        if not len(caught := amounts[amounts > 0]):
            raise ShoalcastError("Every catch is zero, so none is high. Check that the right column was imported.")
        threshold = float(np.quantile(caught, quantile)) if threshold is None else threshold
        steps = np.quantile(caught, np.arange(1, _GRADES_OF_CATCH) / _GRADES_OF_CATCH)
        steps = np.unique([np.finfo(float).tiny, threshold, *steps, *(steps[-1] * _BEYOND)])
        per = "haul" if not (per_effort and effort_in_hours) else "hour" if usual < _DAY_HOURS else "day"
        return cls(threshold, per_effort, usual, vessels, power, steps, per)

    @property
    def scale(self) -> float:
        """From amounts to kg per `per`. A haul is one of the usual effort."""
        return {"haul": self.usual_effort, "hour": 1, "day": _DAY_HOURS}[self.per]

    def amounts(self, hauls: Hauls) -> Floats:
        """What an average vessel would have caught, per haul or over its effort. A new vessel counts as average."""
        amounts = hauls.catch.astype(np.float64)
        if self.per_effort:
            amounts /= np.where(hauls.effort > 0, hauls.effort, self.usual_effort)
        if self.vessels:
            power = dict(zip(self.vessels, self.power.tolist(), strict=True))
            amounts /= [power.get(name, 1.0) for name in hauls.vessel]
        return amounts

    def is_high(self, hauls: Hauls) -> Bools:
        return self.amounts(hauls) >= self.threshold

    def grades(self, amounts: Floats) -> Ints:
        return np.searchsorted(self.steps, amounts, side="right")

    @property
    def grade_count(self) -> int:
        return len(self.steps) + 1

    @property
    def high_grade(self) -> int:
        return int(np.searchsorted(self.steps, self.threshold, side="right"))


def _vessel_power(hauls: Hauls, rates: Floats) -> tuple[tuple[str, ...], Floats]:
    """Compare vessels only where they met, so that a good year or a good ground is not taken for a strong vessel.

    Factors shrink towards 1 by as much as the evidence for them is weak. If chance explains them, there are none.
    """
    usable = (rates > 0) & (hauls.vessel != "")
    hauls, logs = hauls[usable], np.log(rates[usable])
    names, vessel = np.unique(hauls.vessel.astype(str), return_inverse=True)
    keys = np.column_stack([hauls.day // _MEETING_DAYS, hauls.lat // _MEETING_DEGREES, hauls.lon // _MEETING_DEGREES])
    meeting = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    sizes = np.bincount(meeting)
    _, pair, together = np.unique(meeting * len(names) + vessel, return_inverse=True, return_counts=True)
    contrast = 1 - together[pair] / sizes[meeting]
    if contrast.sum() < _FEWEST_MEETINGS:
        return (), np.ones(0)

    def departures(values: Floats) -> Floats:
        return values - (np.bincount(meeting, values) / sizes)[meeting]

    evidence, totals = np.bincount(vessel, contrast), np.bincount(vessel, departures(logs))
    met = evidence > 0
    noise = (departures(logs) ** 2).sum() / (len(logs) - len(sizes))
    excess = (totals[met] ** 2 / evidence[met]).sum() - noise * (met.sum() + 3 * np.sqrt(2 * met.sum()))
    if excess <= 0:
        return (), np.ones(0)
    ridge, effect = noise * evidence.sum() / excess, np.zeros(len(names))
    for _ in range(60):
        slope = np.bincount(vessel, departures(logs - effect[vessel])) - ridge * effect
        effect += 0.5 * slope / (evidence + ridge)
    return tuple(names[met].tolist()), np.exp(effect[met] - np.average(effect, weights=evidence))
