"""A simulated purse-seine fleet and its logbook, with the truth behind every haul."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import KM_PER_DEGREE, Grid, wrap_longitude
from shoalcast.core.records import Hauls
from shoalcast.core.times import day_number, month_of
from shoalcast.ocean.sources.simulated.fish import Fish, fish_by_day
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean, yearly_wave
from shoalcast.ocean.sources.simulated.seabed import km_offshore

Places = NDArray[np.complex128]
"""Longitude + i latitude."""

KM_PER_DAY = 220
"""Twelve hours' steaming at ten knots."""
_USUAL_KG, _HOLD_KG, _USUAL_HOURS = 11_000, 200_000, 6
_SHARE_OF_NIGHTS_FISHED = 0.6
_FEWEST_VESSELS = 4
_LOOKS = 4
"""How many places a skipper weighs before moving."""


@dataclass(frozen=True)
class Fleet:
    """The two truths have a value for each haul, as the natural logarithm of a factor on its catch."""

    hauls: Hauls
    ocean_signal: Floats
    """The part that follows from the season and from the fields at the haul's cell, that day and before."""
    truth: Floats
    """The ocean's part, the schools and the vessel's power: all but luck and effort."""


def simulate_fleet(
    ocean: SimulatedOcean,
    grid: Grid,
    start: date,
    end: date,
    *,
    records: int,
    season: Collection[int] = range(4, 13),
    seed: int = 0,
    effort: bool = False,
) -> Fleet:
    """Exactly `records` hauls, from `start` to `end` inclusive, in date order. With `effort`, hours are logged too."""
    days = np.arange(day_number(start), day_number(end) + 1)
    days = days[np.isin(month_of(days), list(season))]
    if not len(days) or records < 1:
        raise ShoalcastError(f"Nothing to simulate from {start} to {end}. Ask for a day in season, and some records.")
    rng = np.random.default_rng(seed)
    fishing = _roster(days, records, rng)
    count: int = fishing.shape[1]
    power = rng.normal(0, 0.28, count)
    skippers = _Skippers(grid, count, rng)
    logs = []
    sailing = np.diff(days, prepend=days[0] - 2) > 1
    for fish, first_day, out in zip(fish_by_day(ocean, grid, days, seed), sailing, fishing, strict=True):
        if first_day:
            skippers.sail(fish)
        vessels = np.flatnonzero(out)
        place = skippers.move(vessels, fish)
        cells = grid.locate(place.imag, place.real)
        truth = fish.ocean_signal[cells] + fish.schools[cells] + power[vessels]
        catch, hours = _haul(truth, rng)
        skippers.learn(vessels, np.log(catch / _USUAL_KG + 0.05) - power[vessels])
        logs.append((place, catch, hours, fish.ocean_signal[cells], truth))
    place, catch, hours, signal, truth = map(np.concatenate, zip(*logs, strict=True))
    night, vessel = np.nonzero(fishing)
    names = np.array([f"SIM-{number + 1:02}" for number in range(count)], dtype=object)
    logged = hours if effort else np.full(records, np.nan)
    hauls = Hauls(days[night], place.imag.copy(), wrap_longitude(place.real), catch, names[vessel], logged)
    return Fleet(hauls, signal, truth)


def _roster(days: Ints, records: int, rng: np.random.Generator) -> Bools:
    """Who fishes on which night, shaped (days, vessels). Gales, port calls and the low season keep vessels in."""
    count = max(_FEWEST_VESSELS, math.ceil(records / len(days) / _SHARE_OF_NIGHTS_FISHED))
    in_port = (days[:, None] + rng.integers(60, size=count)) % 60 < 7
    weather = 0.5 * yearly_wave(days, 250) - 2.5 * (rng.random(len(days)) < 0.08)
    keenness = weather[:, None] - 6 * in_port + rng.normal(size=in_port.shape)
    fishing = np.zeros(keenness.shape, dtype=bool)
    fishing.flat[np.argsort(-keenness, axis=None)[:records]] = True
    return fishing


def _haul(truth: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The catch in kg as a skipper would round it, and the hours fished."""
    hours = np.round(2 * _USUAL_HOURS * np.exp(rng.normal(0, 0.25, len(truth)))).clip(2, 24) / 2
    kg = _USUAL_KG * hours / _USUAL_HOURS * np.exp(truth + rng.normal(0, 0.7, len(truth)))
    unit = np.where(kg < 2000, 100, np.where(kg < 20_000, 500, 1000))
    missed = rng.logistic(size=len(truth)) > 2.9 + truth
    return np.where(missed, 0, np.minimum(np.round(kg / unit) * unit, _HOLD_KG)), hours


class _Skippers:
    """Where each vessel is and what its skipper knows."""

    def __init__(self, grid: Grid, count: int, rng: np.random.Generator) -> None:
        self._grid, self._rng = grid, rng
        self._sea = km_offshore(grid.lats[:, None], grid.lons).ravel() >= 0
        if not self._sea.any():
            raise ShoalcastError("The simulated fleet has no sea in this box. Choose one further offshore.")
        self._place = np.zeros(count, complex)
        self._good_place = np.zeros(count, complex)
        self._success = np.zeros(count)

    def sail(self, fish: Fish) -> None:
        """Open a season, spread over water of a promising temperature."""
        appeal = np.where(self._sea, fish.comfort**4 + 1e-9, 0)
        lat, lon = self._grid.centres(self._rng.choice(len(appeal), len(self._place), p=appeal / appeal.sum()))
        self._place = np.round(lon + 1j * lat, 3)
        self._good_place = self._place.copy()
        self._success[:] = 0

    def move(self, vessels: Ints, fish: Fish) -> Places:
        """Stay while it goes well. Otherwise join a luckier vessel, go back to a good place, or search."""
        here = self._place[vessels]
        mood, choice, whim = self._rng.random((3, len(vessels)))
        content = mood < 1 / (1 + np.exp(-0.5 - 2.5 * (self._success[vessels] - self._success.mean())))
        goal = np.where(content, here, np.where(choice < 0.45, self._best_news(here), self._good_place[vessels]))
        goal = np.where((whim < 0.06) | (~content & (choice > 0.65)), self._search(here, fish), goal)
        course = goal + self._scatter(here, 11) - here
        course *= KM_PER_DAY / np.maximum(_km(course, here), KM_PER_DAY)
        there = np.round(here + course, 3)
        afloat = (self._cells(there) >= 0) & (km_offshore(there.imag, there.real) > 0)
        self._place[vessels] = np.where(afloat, there, here)
        return self._place[vessels]

    def learn(self, vessels: Ints, result: Floats) -> None:
        good = vessels[result > self._success.mean()]
        self._good_place[good] = self._place[good]
        self._success[vessels] += 0.6 * (result - self._success[vessels])

    def _best_news(self, here: Places) -> Places:
        """The place of the luckiest of a few vessels on the radio, allowing for the way there."""
        others = self._rng.integers(len(self._place), size=(_LOOKS, len(here)))
        appeal = self._success[others] - _km(self._place[others] - here, here) / 500
        return self._place[others[appeal.argmax(axis=0), np.arange(len(here))]]

    def _search(self, here: Places, fish: Fish) -> Places:
        """The best of a few places nearby, by the temperature chart and a hunch."""
        places = here + self._scatter(np.tile(here, (_LOOKS, 1)), 85)
        cells = self._cells(places)
        appeal = np.where(cells >= 0, fish.comfort[cells] + self._rng.normal(0, 0.2, cells.shape), -np.inf)
        return places[appeal.argmax(axis=0), np.arange(len(here))]

    def _scatter(self, around: Places, km: float) -> Places:
        east, north = self._rng.normal(0, km / KM_PER_DEGREE, (2, *around.shape))
        return east / np.cos(np.radians(around.imag)) + 1j * north

    def _cells(self, places: Places) -> Ints:
        """-1 on land and outside the grid."""
        cells = self._grid.locate(places.imag, places.real)
        return np.where(self._sea[cells], cells, -1)


def _km(course: Places, start: Places) -> Floats:
    return KM_PER_DEGREE * np.hypot(course.real * np.cos(np.radians(start.imag + course.imag / 2)), course.imag)
