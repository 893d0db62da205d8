"""Whether a cell's place, season and conditions are like those of the training records."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools
from shoalcast.core.grid import KM_PER_DEGREE, Grid
from shoalcast.core.known_ocean import Rows
from shoalcast.core.times import day_of_year
from shoalcast.forecast.features.normals import Normals
from shoalcast.forecast.features.table import Table, measure

_REACH_KM, _REACH_DAYS = 40, 15
_MARGIN = 0.05
"""How far a value may lie outside the training range, as a share of that range."""


@dataclass(frozen=True)
class Familiarity:
    places: Bools
    days: Bools
    """By day of the year."""
    expected: Bools
    """For each feature, whether training nearly always had it, so that its absence is unfamiliar."""

    @classmethod
    def fit(cls, grid: Grid, rows: Rows, table: Table) -> Self:
        fished = np.bincount(rows.cell, minlength=grid.size).reshape(grid.shape) > 0
        cells = _REACH_KM / (grid.resolution * KM_PER_DEGREE)
        narrowing = math.cos(math.radians(np.median(grid.centres(rows.cell)[0])))
        places = _widen(_widen(fished, max(1, round(cells))).T, max(1, round(cells / narrowing))).T
        days = np.bincount(day_of_year(rows.valid) - 1, minlength=366) > 0
        expected = np.array([np.isfinite(values).mean() > 0.95 for values in table.values()])
        return cls(places.ravel(), _widen(np.tile(days, 3), _REACH_DAYS)[366:-366], expected)

    def saw(self, rows: Rows) -> Bools:
        """Whether training had records near each row's place, and near its season."""
        return self.places[rows.cell] & self.days[day_of_year(rows.valid) - 1]

    def strange_conditions(self, table: Table, normals: Normals) -> Bools:
        """`table` has its gaps unfilled."""
        strange = np.zeros(len(next(iter(table.values()))), bool)
        for (name, values), low, high, expected in zip(
            table.items(), normals.low, normals.high, self.expected, strict=True
        ):
            if measure(name) == "value":
                margin = _MARGIN * (high - low)
                strange |= (values < low - margin) | (values > high + margin) | (expected & np.isnan(values))
        return strange


def _widen(mask: Bools, steps: int) -> Bools:
    """Along the first axis."""
    totals = np.insert(np.cumsum(mask, axis=0), 0, 0, axis=0)
    place = np.arange(len(mask))
    return totals[(place + steps + 1).clip(max=len(mask))] > totals[(place - steps).clip(0)]
