"""Simple forecasts that a model has to beat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import Grid, distance_km
from shoalcast.core.ocean import Rows
from shoalcast.core.records import Records
from shoalcast.core.times import month_of

_PRIOR_RECORDS = 6
_RECENT_KM, _RECENT_DAYS, _RECENT_WINDOW, _RECENT_PRIOR = 50, 5, 40, 0.5
_PAIRS_AT_ONCE = 2**20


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
    order = np.lexsort((high, records.lon, records.lat, records.day))
    records, high = records[order], high[order]
    lat, lon = grid.centres(rows.cell)
    weights, highs = np.zeros((2, len(rows)))
    by_issue = np.argsort(rows.issue, kind="stable")
    issues, starts = np.unique(rows.issue[by_issue], return_index=True)
    for issue, group in zip(issues, np.split(by_issue, starts)[1:], strict=True):
        near = np.arange(*np.searchsorted(records.day, [issue - _RECENT_WINDOW, issue + 2]))
        near = near[(records.known_from[near] <= issue) & (issue < records.known_until[near])]
        for part in np.array_split(group, 1 + len(group) * len(near) // _PAIRS_AT_ONCE):
            km = distance_km(lat[part, None], lon[part, None], records.lat[near], records.lon[near])
            weight = np.exp(-km / _RECENT_KM - np.abs(rows.valid[part, None] - records.day[near]) / _RECENT_DAYS)
            weights[part], highs[part] = weight.sum(axis=1), (weight * high[near]).sum(axis=1)
    return (highs + _RECENT_PRIOR * base_rate) / (weights + _RECENT_PRIOR)
