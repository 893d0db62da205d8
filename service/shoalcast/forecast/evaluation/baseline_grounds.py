"""Five grounds a day without a model: circles on past hauls, or the best cells of a map. All give `best_points`."""

from collections.abc import Callable

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.grid import Grid, distance_km, positions_km
from shoalcast.core.known_ocean import Rows
from shoalcast.core.ranking import LEADING, REACH_KM
from shoalcast.core.records import Hauls, Records
from shoalcast.core.times import day_of_year
from shoalcast.learners.worth import best_points

RECENT_WINDOW = 50
_RECENT_FADE, _SEASON_FADE = 10, 15
_MOST_RECENT, _MOST_IN_SEASON = 400, 1000
"""Covering costs the square of the hauls, and the faintest hardly count."""
_APART_KM = 2 * REACH_KM
_ROWS_AT_ONCE = 2**20


def recent_circles(logbook: Records, issue: int) -> Floats:
    """Over most of the hauls known on the issue date, which fade with age."""
    known = logbook[(issue - RECENT_WINDOW <= logbook.day) & (logbook.day <= issue + 1)].known_on(issue)
    return _covering(known, np.exp((known.day - issue) / _RECENT_FADE), _MOST_RECENT)


def seasonal_circles(high_catches: Hauls, day_in_year: int) -> Floats:
    """Over most of these catches, which fade with their distance in the calendar."""
    apart = np.abs(day_of_year(high_catches.day) - day_in_year)
    return _covering(high_catches, np.exp(-np.minimum(apart, 366 - apart) / _SEASON_FADE), _MOST_IN_SEASON)


def _covering(hauls: Hauls, weight: Floats, most: int) -> Floats:
    """Each circle in turn is centred on the haul from which it covers the most weight that is still uncovered."""
    order = np.lexsort((hauls.lon, hauls.lat, -weight))[:most]
    lat, lon, weight = hauls.lat[order], hauls.lon[order], weight[order]
    places = positions_km(lat, lon)
    # Over 15 nm a straight line is within a metre of the great circle, and far quicker for every pair.
    covers = (places @ places.T >= (places**2).sum(axis=1) - REACH_KM**2 / 2).astype(np.float64)
    centres: list[int] = []
    while len(centres) < LEADING and weight.any():
        centres.append(int(np.einsum("ch,h->c", covers, weight).argmax()))
        weight = weight * (1 - covers[centres[-1]])
    return best_points(lat[centres], lon[centres])


def best_of_maps(grid: Grid, cells: Ints, valid: Ints, issue: Ints, chance_of: Callable[[Rows], Floats]) -> Floats:
    """For each pair of dates, the best of these cells whose circles do not overlap.

    A cell whose chance is NaN is never chosen. Of cells that tie, the earlier is.
    """
    points, rising = np.full((len(valid), LEADING, 2), np.nan), np.argsort(cells)
    if not len(cells):
        return points
    step = max(1, _ROWS_AT_ONCE // len(cells))
    for first in range(0, len(valid), step):
        part = slice(first, first + step)
        chances = np.empty((len(valid[part]), len(cells)))
        # Fields are read fastest along runs of neighbouring cells.
        rows = Rows(np.tile(cells[rising], len(chances)), *(days[part].repeat(len(cells)) for days in (valid, issue)))
        chances[:, rising] = chance_of(rows).reshape(chances.shape)
        points[part] = _peaks(np.where(np.isnan(chances), -np.inf, chances), *grid.centres(cells))
    return points


def _peaks(chances: Floats, lat: Floats, lon: Floats) -> Floats:
    points = np.full((len(chances), LEADING, 2), np.nan)
    for rank in range(LEADING):
        best = chances.argmax(axis=1)
        found = np.isfinite(chances[np.arange(len(best)), best])
        points[found, rank] = np.column_stack([lat[best], lon[best]])[found]
        peaks, peak = np.unique(best, return_inverse=True)
        chances[(distance_km(lat[peaks, None], lon[peaks, None], lat, lon) < _APART_KM)[peak]] = -np.inf
    return points
