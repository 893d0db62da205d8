"""Why a place stands out from the rest of the day's sea, in figures that agree with those shown beside them."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shoalcast.advice.archive.forecasts import Forecast
from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.grid import positions_km
from shoalcast.core.nearby import sums_near
from shoalcast.core.ranking import REACH_KM
from shoalcast.core.variables import variable_named
from shoalcast.forecast.layers import or_blank

FEWEST_VESSELS = 3
_FEWEST_HAULS = 3
_LEAST_PUSH = 0.05
_MOST_REASONS = 3
_SAMPLE_CELLS = 32
"""These stand for the rest of the sea."""
_STEEP = 4
"""Metres of depth for each km."""
_UNITS = {"degC": "°C", "1e-3": "PSU", "mg m-3": "mg/m³", "m s-1": "m/s", "mmol m-3": "mmol/m³"}


class Explanation(NamedTuple):
    pushes: Mapping[str, Floats]
    """On the log-odds, by variable, or by `place`, `season` or `catches`."""
    features: Mapping[str, Floats]
    """NaN where the model had no value of its own."""
    base_rate: float


Explain = Callable[[Forecast, Ints, Ints], Explanation | None]
"""Given some leads and cells."""


def reasons_at(
    forecast: Forecast, explain: Explain, leads: Ints, cells: Ints, *, against: bool = False
) -> list[list[str]]:
    """For each lead and cell, the strongest reasons in its favour and, if asked, against it."""
    days, which_day = np.unique(leads, return_inverse=True)
    sample = _spread_over(np.flatnonzero(np.isfinite(forecast.outlook["probability"][0])))
    asked = np.append(leads, days.repeat(len(sample))), np.append(cells, np.tile(sample, len(days)))
    if not len(cells) or not (found := explain(forecast, *asked)):
        return [[] for _ in cells]
    by_name = dict(found.pushes)
    # One figure speaks for both.
    by_name["usual"] = by_name.pop("place", np.zeros(len(asked[0]))) + by_name.pop("season", 0)
    own, of_sea = np.split(np.column_stack(list(by_name.values())), [len(cells)])
    pushes = own - of_sea.reshape(len(days), len(sample), -1).mean(axis=1)[which_day]
    at = (leads, *np.divmod(cells, forecast.grid.columns))
    facts = {name: values[: len(cells)] for name, values in found.features.items()}
    facts |= {name: or_blank(forecast.outlook, name)[at] for name in ("probability", "usual")}
    facts["hauls"], facts["highs"] = _recent_near(forecast, cells)
    places = (dict(zip(facts, row, strict=True)) for row in np.column_stack(list(facts.values())).tolist())
    return [
        list(_Place(figures, found.base_rate).reasons(dict(zip(by_name, row, strict=True)), against))[:_MOST_REASONS]
        for figures, row in zip(places, pushes.tolist(), strict=True)
    ]


@dataclass(frozen=True)
class _Place:
    figures: Mapping[str, float]
    base_rate: float

    def reasons(self, pushes: Mapping[str, float], against: bool) -> Iterator[str]:
        cited = False
        for name in sorted(pushes, key=lambda name: -abs(pushes[name])):
            is_good = pushes[name] > 0
            if abs(pushes[name]) >= _LEAST_PUSH and (is_good or against) and (words := self._words(name, is_good)):
                cited |= name == "catches"
                yield words if is_good else f"against: {words}"
        hauls, highs = self.figures["hauls"], self.figures["highs"]
        if hauls >= _FEWEST_HAULS and not (cited or against):
            yield f"the fleet fished here in the last two weeks, with {highs:.0f} of {hauls:.0f} hauls high"

    def _words(self, name: str, is_good: bool) -> str:
        """Nothing, if there is no figure or it points the other way."""
        figures = self.figures
        if name == "catches":
            hauls, highs = figures["hauls"], figures["highs"]
            agrees = hauls >= _FEWEST_HAULS and self._agrees(highs / hauls, is_good)
            return f"{highs:.0f} of {hauls:.0f} hauls nearby were high in the last two weeks" * agrees
        if name == "usual":
            return f"usually {figures['usual']:.0%} here at this time of year" * self._agrees(figures["usual"], is_good)
        if math.isnan(value := figures.get(f"{name}:value", math.nan)):
            return ""
        if name == "depth":
            return _depth_words(value, figures.get("depth:least", value), figures.get("depth:slope", 0))
        variable = variable_named(name)
        label, units = ("current", "m s-1") if name == "currents" else (variable.label, variable.units)
        figure = f"{value:.1f}" if units in ("degC", "1e-3") else f"{float(f'{value:.2g}'):,g}"
        return f"{'' if name == 'sst' else label} {figure} {_UNITS.get(units, units)}".strip()

    def _agrees(self, share: float, is_good: bool) -> bool:
        """A good share is above the fishery's, and not far under the chance that it is to explain."""
        if is_good:
            return share > self.base_rate and share >= self.figures["probability"] / 2
        return share < self.base_rate


def _depth_words(depth: float, least: float, slope: float) -> str:
    metres = f"{float(f'{depth:.2g}'):,.0f} m"
    if not slope >= _STEEP:
        return f"{metres} deep"
    return f"at the shelf edge, {metres}" if 60 <= least <= 400 else f"on a slope, {metres}"


def _recent_near(forecast: Forecast, cells: Ints) -> Floats:
    """How many hauls and high catches were shared lately from within reach of each cell."""
    places, fished = (positions_km(*forecast.grid.centres(each)) for each in (cells, forecast.recent_hauls[:, 0]))
    return sums_near(places, fished, forecast.recent_hauls[:, 1:] * 1.0, math.inf, REACH_KM).T


def _spread_over(sea: Ints) -> Ints:
    """A cell from each equal part of the sea. Steps of the golden ratio keep them out of line with the columns."""
    parts = np.arange(count := min(_SAMPLE_CELLS, len(sea)))
    return sea[((parts + parts * (5**0.5 - 1) / 2 % 1) * len(sea) / count).astype(int)]


def confidence(uncertainty: float) -> str:
    """Tomorrow is never certain, so even well-fished water keeps about half of its uncertainty."""
    return "high" if uncertainty < 0.55 else "medium" if uncertainty < 0.75 else "low"
