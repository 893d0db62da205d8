"""Simple forecasts that a model has to beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import Grid, distance_km
from shoalcast.core.known_ocean import Rows
from shoalcast.core.records import Records
from shoalcast.core.times import month_of

_PRIOR_RECORDS = 6
_RECENT_KM, _RECENT_DAYS, _RECENT_WINDOW, _RECENT_PRIOR = 50, 5, 40, 0.5
_ISSUES_AT_ONCE, _PAIRS_AT_ONCE = 16, 2**20


@dataclass(frozen=True)
class Climatology:
    """The share of high catches by cell and month. Thin cells lean on the 4 x 4 cells around them, and so on up."""

    base_rate: float
    keys: Ints
    records: Floats
    highs: Floats

    @classmethod
    def fit(cls, grid: Grid, cells: Ints, days: Ints, high: Bools) -> Self:
        levels = _levels(grid, cells, month_of(days))
        keys, where = np.unique(levels.ravel(), return_inverse=True)
        highs = np.bincount(where, np.tile(high, len(levels))).astype(np.float64)
        return cls(float(high.mean()), keys, np.bincount(where).astype(np.float64), highs)

    def predict(self, grid: Grid, rows: Rows) -> Floats:
        cells, months, place = _distinct(grid, rows)
        chance = np.full(len(cells), self.base_rate)
        for keys in _levels(grid, cells, months):
            records, highs = self._counts(keys)
            chance = (highs + _PRIOR_RECORDS * chance) / (records + _PRIOR_RECORDS)
        return chance[place]

    def uncertainty(self, grid: Grid, rows: Rows) -> Floats:
        """The share of the prediction that does not rest on the cell's own records."""
        cells, months, place = _distinct(grid, rows)
        return (_PRIOR_RECORDS / (self._counts(_levels(grid, cells, months)[-1])[0] + _PRIOR_RECORDS))[place]

    def _counts(self, keys: Ints) -> tuple[Floats, Floats]:
        place = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        found = self.keys[place] == keys
        return self.records[place] * found, self.highs[place] * found


def _distinct(grid: Grid, rows: Rows) -> tuple[Ints, Ints, Ints]:
    """Each distinct cell and month, and every row's place among them. A run's ten maps have only one or two months."""
    keys = (month_of(rows.valid) - 1) * grid.size + rows.cell
    places = np.zeros(12 * grid.size, np.int32)
    places[keys] = 1
    found = np.flatnonzero(places)
    places[found] = np.arange(len(found))
    return found % grid.size, found // grid.size + 1, places[keys]


def _levels(grid: Grid, cells: Ints, months: Ints) -> Ints:
    """Keys for the month, for the month in the block of cells, and for the month in the cell."""
    row, column = np.divmod(cells, grid.columns)
    areas = np.array([np.zeros_like(cells), 1 + row // 4 * grid.columns + column // 4, 1 + grid.size + cells])
    return 12 * areas + months - 1


def recent_catches(grid: Grid, records: Records, high: Bools, rows: Rows, base_rate: Floats | float) -> Floats:
    """Go where it was good lately: the share of high catches known on the issue date, weighted by distance and age.

    `records` holds every version, and `high` their labels. Where there are few, the share tends to the base rate.
    """
    order = np.lexsort((high, records.lon, records.lat, records.known_until, records.known_from, records.day))
    records, high, sums = records[order], high[order], np.zeros((2, len(rows)))
    periods = rows.issue // _ISSUES_AT_ONCE
    for period in np.unique(periods).tolist():
        span = [period * _ISSUES_AT_ONCE - _RECENT_WINDOW, (period + 1) * _ISSUES_AT_ONCE + 1]
        near, chosen = slice(*np.searchsorted(records.day, span)), periods == period
        if near.stop > near.start:
            sums[:, chosen] = _weighed(grid, records[near], high[near], rows[chosen])
    return (sums[1] + _RECENT_PRIOR * base_rate) / (sums[0] + _RECENT_PRIOR)


def _weighed(grid: Grid, records: Records, high: Bools, rows: Rows) -> Floats:
    """Of all records and of the high ones. Those with the same dates age alike, so each cell sums them only once."""
    dates = np.column_stack([records.day, records.known_from, records.known_until])
    starts = np.flatnonzero(np.append(True, np.diff(dates, axis=0).any(axis=1)))
    (day, known_from, known_until), (cells, place) = dates[starts].T, np.unique(rows.cell, return_inverse=True)
    by_cell = np.empty((2, len(cells), len(starts)))
    for part in np.array_split(np.arange(len(cells)), 1 + len(cells) * len(records) // _PAIRS_AT_ONCE):
        weight = np.exp(-distance_km(*grid.centres(cells[part, None]), records.lat, records.lon) / _RECENT_KM)
        by_cell[:, part] = np.add.reduceat([weight, weight * high], starts, axis=2)
    issue = rows.issue[:, None]
    known = (known_from <= issue) & (issue < known_until) & (issue - _RECENT_WINDOW <= day) & (day < issue + 2)
    return (by_cell[:, place] * known * np.exp(-np.abs(rows.valid[:, None] - day) / _RECENT_DAYS)).sum(axis=2)
