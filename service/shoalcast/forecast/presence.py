"""Where the fleet will fish, and how much that says about where the fish are.

Tomorrow's hauls are modelled as a mixture of habits: going back to where one was lately, following a school along its
course, returning to last year's places, and going anywhere at all.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.grid import KM_PER_DEGREE
from shoalcast.core.nearby import sums_near
from shoalcast.core.times import NEVER, days_apart_in_year
from shoalcast.forecast.basis import HaulIndex


class Habit(NamedTuple):
    name: str
    km: float
    days: float
    """Over which past hauls fade."""


_RETURNING = (
    Habit("same_spot", 10, 2),
    Habit("recent_spots", 10, 10),
    Habit("known_spots", 10, 60),
    Habit("same_area", 30, 2),
    Habit("recent_areas", 30, 10),
)
_FOLLOWING, _SEASONAL = Habit("moving_school", 20, 2), Habit("earlier_years", 10, math.inf)
HABITS = (*_RETURNING, _FOLLOWING, _SEASONAL, Habit("anywhere", math.inf, math.inf))
"""Stored models count on this order."""
_LIVES = np.array([habit.days for habit in HABITS])
_SEASON_DAYS, _EARLIER_DAYS = 45, 180
_SCHOOL_KM, _COURSE_DAYS = 80, 4
"""A school is the hauls within about this distance, and it holds its course for about this long."""
_MOST_DAYS_FITTED, _IMAGINED = 80, 3
_MOST_WEIGHT = 0.6
_RETURNING_SHARES = (0.2, 0.4)
"""Of hauls within 20 km of one from 2 to 14 days before. A survey's is below these, and a fleet's above."""
_OCEAN_SKILLS = (0.005, 0.02)
"""Owed to the ocean: below the first it says nothing of where the fish are, and above the second enough."""


@dataclass(frozen=True)
class Fleet:
    habits: Floats
    """The share of each."""
    weight: float
    """Of the fleet's choice of water in the ranking of grounds, from 0 to 1."""

    @classmethod
    def ignored(cls) -> Self:
        return cls(np.eye(len(HABITS))[-1], 0.0)

    @classmethod
    def fit(cls, hauls: HaulIndex, sea_cells: int, ocean_skill: float) -> Self:
        """The fleet's choice counts if it is a choice, and as far as the ocean cannot tell us the same."""
        current = hauls.known(NEVER - 1)
        days = np.unique(hauls.records.day[current])
        densities, freshness, counts = [], [], []
        for day in days[:: 1 + len(days) // _MOST_DAYS_FITTED].tolist():
            places = hauls.places[current[hauls.records.day[current] == day]]
            found, fresh = _densities(hauls, day - 1, np.array([day]), places, sea_cells)
            densities.append(found[0])
            freshness.append(np.tile(fresh, (len(places), 1)))
            # A day's hauls go together, so many count for less than their number.
            counts.append(np.full(len(places), len(places) ** -0.5))
        habits = _likeliest_shares(*map(np.concatenate, (densities, freshness, counts)))
        knows_better = np.interp(ocean_skill, _OCEAN_SKILLS, [1, 0])
        return cls(habits, round(float(_MOST_WEIGHT * chooses_its_water(hauls) * knows_better), 2))

    def presence(self, hauls: HaulIndex, issue: int, days: Ints, places: Floats, sea_cells: int) -> Floats:
        """The density of hauls to come, over that of hauls spread evenly. Shaped (days, places)."""
        densities, freshness = _densities(hauls, issue, days, places, sea_cells)
        shares = self.habits * freshness
        return np.einsum("dph,dh->dp", densities, shares / shares.sum(axis=1, keepdims=True))


def _densities(hauls: HaulIndex, issue: int, days: Ints, places: Floats, sea_cells: int) -> tuple[Floats, Floats]:
    """Under each habit, shaped (days, places, habits); and how well each habit's hauls still apply on each day."""
    grid, known = hauls.grid, hauls.known(issue)
    densities, freshness = np.zeros((len(days), len(places), len(HABITS))), np.zeros((len(days), len(HABITS)))
    densities[..., -1] = freshness[:, -1] = 1
    if not len(known):
        return densities, freshness
    sea_km2 = sea_cells * (grid.resolution * KM_PER_DEGREE) ** 2 * math.cos(math.radians((grid.south + grid.north) / 2))
    fished_on = hauls.records.day[known]
    age = fished_on[-1] - fished_on

    def spread(habit: Habit, sources: Floats, weights: Floats) -> Floats:
        km = math.hypot(habit.km, grid.blur_km)
        return sums_near(places, sources, weights[:, None] / weights.sum(), km)[:, 0] * sea_km2 / (math.pi * km**2)

    for column, habit in enumerate(_RETURNING):
        recent = age < 5 * habit.days
        densities[..., column] = spread(habit, hauls.places[known[recent]], np.exp(-age[recent] / habit.days))
    recent = age < 5 * _FOLLOWING.days
    sources, weights = hauls.places[known[recent]], np.exp(-age[recent] / _FOLLOWING.days)
    velocity = _velocities(sources, -age[recent], weights)
    for row, day in enumerate(days.tolist()):
        travelled = _COURSE_DAYS * -np.expm1((fished_on[recent] - day) / _COURSE_DAYS)
        densities[row, :, -3] = spread(_FOLLOWING, sources + velocity * travelled[:, None], weights)
    freshness[:] = np.exp(-np.abs(days - fished_on[-1])[:, None] / (4 * _LIVES))
    seasonal = known[(days_apart_in_year(fished_on, issue) < _SEASON_DAYS) & (issue - fished_on > _EARLIER_DAYS)]
    if len(seasonal):
        densities[..., -2] = spread(_SEASONAL, hauls.places[seasonal], np.ones(len(seasonal)))
    freshness[:, -2] = len(seasonal) > 0
    return densities, freshness


def _velocities(places: Floats, days: Ints, weights: Floats) -> Floats:
    """Of the school around each haul, in km a day: the slope of its hauls' positions against their days."""
    weights = weights / np.sqrt(np.bincount(days - days.min())[days - days.min()])
    moments = np.column_stack([np.ones(len(days)), days, days**2, places, places * days[:, None]]) * weights[:, None]
    total, day, squared_day, place, product = np.split(sums_near(places, places, moments, _SCHOOL_KM), [1, 2, 3, 6], 1)
    return (product - place * day / total) / (squared_day - day**2 / total + 0.5)


def _likeliest_shares(densities: Floats, freshness: Floats, counts: Floats) -> Floats:
    """By expectation and maximisation, with a few imagined hauls of each habit."""
    shares = np.full(len(HABITS), 1 / len(HABITS))
    for _ in range(40):
        offered = shares * freshness
        taken = offered * densities
        expected, found = (counts @ (each / each.sum(axis=1, keepdims=True)) for each in (offered, taken))
        shares = (found + _IMAGINED) / (expected / shares + _IMAGINED * len(HABITS))
        shares /= shares.sum()
    return shares


def chooses_its_water(hauls: HaulIndex) -> float:
    """0 for a survey, which never goes back, and 1 for a fleet. A short logbook is taken to be a fleet's."""
    current = hauls.known(NEVER - 1)
    days, returned = hauls.records.day[current], [True] * 20
    for day in np.unique(days)[-300:].tolist():
        earlier = hauls.places[current[(day - 14 <= days) & (days <= day - 2)]]
        if len(earlier):
            near = sums_near(hauls.places[current[days == day]], earlier, np.ones((len(earlier), 1)), math.inf, 20)
            returned += (near[:, 0] > 0).tolist()
    return float(np.interp(np.mean(returned), _RETURNING_SHARES, [0, 1]))
