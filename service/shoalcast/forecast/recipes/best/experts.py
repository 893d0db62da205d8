"""The experts on a catch's chance, and their weights, which follow how they have been doing.

Each gives a term: log-odds, measured from the base rate's. The forecast is the weighted sum of the terms.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.known_ocean import Rows
from shoalcast.core.nearby import sums_near
from shoalcast.forecast.basis import HaulIndex
from shoalcast.learners.stacking import WeightPrior, chance_of, log_odds


class Expert(NamedTuple):
    name: str
    usual_weight: float
    stiffness: float
    """How firmly the weight is held to its usual value. Five records move it about as much as 1 holds it."""
    never_negative: bool


EXPERTS = (
    Expert("memory", 0.45, 15, True),
    Expert("recent_catches", 0.25, 15, True),
    Expert("nearest_catches", 0.15, 15, True),
    Expert("nearest_sizes", 0.15, 15, True),
    Expert("trees", 1, 0.5, True),
    Expert("forest", 1, 0.5, True),
    Expert("fleet_in_area", 0, 70, False),
    Expert("fleet_on_spot", 0, 70, False),
    Expert("level", 0, 300, False),
)
"""Stored models count on this order."""
MEMORY, WOODS = 0, slice(4, 6)
_RIVALS = np.arange(len(EXPERTS)) < WOODS.start
_, _USUAL, _STIFFNESS, _NEVER_NEGATIVE = map(np.array, zip(*EXPERTS, strict=True))
# The rivals' weights are held to a sum of 1. A dull spell would otherwise silence them all, until long after it ends.
_PRIOR = WeightPrior(_USUAL, np.diag(_STIFFNESS) + 400 * np.outer(_RIVALS, _RIVALS), _NEVER_NEGATIVE)
_LEAST_SHARE = 0.02
"""So that later hauls can still speak up for trees that failed on the folds."""
_FADE_RECORDS, _MOST_RECORDS = 1000, 2500

_AREA_KM, _AREA_DAYS, _AREA_PRIOR = 60, 20, 0.5
_SPOT_KM, _SPOT_DAYS, _SPOT_PRIOR = 15, 30, 2.0
_CROWD_DAYS = 3
WINDOW_DAYS = 6 * _SPOT_DAYS


@dataclass(frozen=True)
class Standings:
    """What each expert said of the latest hauls just before they were learned, and the weights that follow."""

    terms: Floats
    high: Bools
    amounts: Floats
    weights: Floats

    @classmethod
    def blank(cls) -> Self:
        return cls(np.empty((0, len(EXPERTS))), np.empty(0, bool), np.empty(0), _USUAL)

    def after(self, terms: Floats, high: Bools, amounts: Floats, centre: float) -> "Standings":
        terms, high = np.vstack([self.terms, terms])[-_MOST_RECORDS:], np.append(self.high, high)[-_MOST_RECORDS:]
        amounts = np.append(self.amounts, amounts)[-_MOST_RECORDS:]
        weights, counts = self.weights, np.exp(-np.arange(len(high))[::-1] / _FADE_RECORDS)
        for _ in range(2):
            weights = _PRIOR.improve(weights, terms, centre, high, counts)
        return Standings(terms, high, amounts, weights)


class Opinions(NamedTuple):
    """Of some rows."""

    terms: Floats
    """Shaped (rows, experts). Those of the trees and the forest are zero, until they are heard."""
    memory: Floats
    """Its own log-odds."""
    trust: Floats
    """From 0 far from all fishing, where the memory and the trees can only extrapolate, to 1."""

    def departures(self, of_trees: Floats, of_forest: Floats) -> Floats:
        """Of these chances from the memory's, from whose weight they take theirs. Shaped (rows, 2)."""
        return (self.trust * (log_odds(np.array([of_trees, of_forest])) - self.memory)).T


def opinions(
    hauls: HaulIndex, known: Ints, today: int, rows: Rows, memory: Floats, centre: float, sizes: Floats
) -> Opinions:
    """From the memory's log-odds for these rows, and the hauls `known` on the day `today`.

    `sizes` has, for each grade of catch, the log-odds that it speaks for.
    """
    cells, cell = np.unique(rows.cell, return_inverse=True)
    places, high, sources = hauls.centres(cells), hauls.high[known], hauls.places[known]
    size = sizes[hauls.grades[known]]
    lives = np.array([_AREA_DAYS, _SPOT_DAYS, _CROWD_DAYS])
    in_area, on_spot, in_crowd = np.exp((hauls.records.day[known] - today) / lives[:, None])
    area_left, spot_left, crowd_left = np.exp(-(rows.valid - today).clip(0) / lives[:, None])

    def near(scale_km: float, *values: Floats) -> Floats:
        blurred = math.hypot(scale_km, hauls.grid.blur_km)
        return sums_near(places, sources, np.column_stack(values), blurred)[cell].T

    area_hauls, area_highs, area_sizes = near(_AREA_KM, in_area, in_area * high, in_area * size) * area_left
    *on_the_spot, crowd = near(_SPOT_KM, on_spot, on_spot * high, on_spot * size, in_crowd)
    (spot_hauls, spot_highs, spot_sizes), crowd = on_the_spot * spot_left, crowd * crowd_left
    # Where hauls are few, the spot leans on the area, and the area on the whole fishery.
    recent = (area_highs + _AREA_PRIOR * chance_of(np.array(centre))) / (area_hauls + _AREA_PRIOR)
    nearest = (spot_highs + _SPOT_PRIOR * recent) / (spot_hauls + _SPOT_PRIOR)
    nearest_size = (spot_sizes + _SPOT_PRIOR * area_sizes / (area_hauls + _AREA_PRIOR)) / (spot_hauls + _SPOT_PRIOR)
    fished = hauls.centres(hauls.fished_by(today))
    ever = sums_near(places, fished, np.ones((len(fished), 1)), _AREA_KM)[cell, 0]
    trust = ever / (ever + 0.2)
    terms = [
        trust * (memory - centre),
        *(log_odds(chance.clip(0.01, 0.99)) - centre for chance in (recent, nearest)),
        nearest_size,
        *np.zeros((2, len(rows))),
        _share_of_fleet(area_hauls, in_area.sum() * area_left),
        _share_of_fleet(crowd, in_crowd.sum() * crowd_left),
        np.ones(len(rows)),
    ]
    return Opinions(np.column_stack(terms), memory, trust)


def _share_of_fleet(near: Floats, fleet: Floats) -> Floats:
    """On a logarithmic scale, and zero where a fifth of the fleet is near, or the fleet is not out."""
    return np.log((near + 0.02 * fleet + 0.1) / (0.2 * fleet + 0.1))


def first_shares(terms: Floats, others: Floats, high: Bools) -> Floats:
    """Of the trees and the forest, from their `terms` on the forward folds and the `others`' log-odds there."""
    prior, tested = WeightPrior(np.full(2, 0.05), 50 * np.eye(2), np.ones(2, bool)), np.isfinite(terms).all(axis=1)
    shares = prior.usual
    for _ in range(4):
        shares = prior.improve(shares, terms[tested], others[tested], high[tested], np.ones(tested.sum()))
    return shares.clip(_LEAST_SHARE)
