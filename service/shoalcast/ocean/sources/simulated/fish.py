"""Where the simulated fish are. Terms are natural logarithms of a factor on the catch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.grid import KM_PER_DEGREE, Grid
from shoalcast.ocean.sources.simulated.noise import Pattern
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean, yearly_wave

FOOD_LAGS = range(7, 22)
"""Prey follows the chlorophyll of these many days earlier: 14 on average."""

_SCHOOLS = Pattern("schools", degrees=0.5, days=4, drift=0.06)
_AGGREGATIONS = Pattern("aggregations", degrees=1.2, days=10, drift=-0.04)
_YEAR_CLASSES = Pattern("year classes", degrees=40, days=300)
_POINTS_AT_ONCE = 2**18


@dataclass(frozen=True)
class Fish:
    """One day, with a value for each cell."""

    comfort: Floats
    """From 0 to 1: how well the temperature suits. Skippers read it off their charts."""
    ocean_signal: Floats
    schools: Floats


def fish_by_day(ocean: SimulatedOcean, grid: Grid, days: Ints, seed: int) -> Iterator[Fish]:
    """`days` must be sorted."""
    span = max(30, _POINTS_AT_ONCE // grid.size)
    for part in np.split(days, np.flatnonzero(np.diff((days - days[0]) // span)) + 1):
        sst, front = _temperature_and_front(ocean, grid, part)
        season = part[:, None, None]
        comfort = np.exp(-0.5 * ((sst - 14 - 3.5 * yearly_wave(season, 240)) / 2.6) ** 2)
        warm_eddy = np.tanh(ocean.values("sla", grid.lats, grid.lons, part) / 0.15)
        food = np.tanh(np.log(_earlier_chl(ocean, grid, part) / 0.5))
        signal = 1.5 * (comfort - 0.8) + 0.6 * (np.tanh(front / 3) - 0.6) + 0.9 * food + 0.2 * warm_eddy
        schools = sum(
            weight * pattern.at(seed, grid.lats, grid.lons, part)
            for weight, pattern in ((0.42, _SCHOOLS), (0.3, _AGGREGATIONS), (0.12, _YEAR_CLASSES))
        )
        layers = comfort, signal + 0.2 * yearly_wave(season, 275), schools
        yield from map(Fish, *(np.reshape(layer, (len(part), -1)) for layer in layers))


def _temperature_and_front(ocean: SimulatedOcean, grid: Grid, days: Ints) -> tuple[Floats, Floats]:
    """The front's strength is in °C per 100 km. No slope is taken across land."""
    step = grid.resolution
    wider = Grid(grid.west - step, grid.south - step, step, grid.rows + 2, grid.columns + 2)
    sst = ocean.values("sst", wider.lats, wider.lons, days)
    northward = np.nan_to_num(sst[:, 2:, 1:-1] - sst[:, :-2, 1:-1])
    eastward = np.nan_to_num(sst[:, 1:-1, 2:] - sst[:, 1:-1, :-2]) / np.cos(np.radians(grid.lats))[:, None]
    return sst[:, 1:-1, 1:-1], np.sqrt(northward**2 + eastward**2) * 50 / (step * KM_PER_DEGREE)


def _earlier_chl(ocean: SimulatedOcean, grid: Grid, days: Ints) -> Floats:
    earlier = np.unique(days[:, None] - np.array(FOOD_LAGS))
    chl = ocean.values("chl", grid.lats, grid.lons, earlier)
    return np.asarray(sum(chl[np.searchsorted(earlier, days - lag)] for lag in FOOD_LAGS)) / len(FOOD_LAGS)
