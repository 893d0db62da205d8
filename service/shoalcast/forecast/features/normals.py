"""What each feature usually is at a place and time of year. It stands in where the feature is missing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Rows
from shoalcast.core.times import YEAR
from shoalcast.forecast.features.table import Table


@dataclass(frozen=True)
class Normals:
    coefficients: Floats
    """For each feature, of a quadratic surface that swings with the year."""
    low: Floats
    middle: Floats
    high: Floats
    """Each feature's 0.1, 50 and 99.9 percentiles in training."""

    @classmethod
    def fit(cls, table: Table, grid: Grid, rows: Rows) -> Self:
        basis, coefficients, percentiles = _basis(grid, rows), [], []
        for values in table.values():
            known = np.isfinite(values)
            terms, seen = (basis[known], values[known].astype(np.float64)) if known.any() else (basis[:1], np.zeros(1))
            percentiles.append(np.quantile(seen, [0.001, 0.5, 0.999]))
            ridge = terms.T @ terms + np.eye(basis.shape[1])
            coefficients.append(np.linalg.solve(ridge, terms.T @ (seen - percentiles[-1][1])))
        return cls(np.array(coefficients), *np.array(percentiles).T)

    def fill(self, table: Table, grid: Grid, rows: Rows) -> Table:
        filled = {name: values.astype(np.float32, copy=False) for name, values in table.items()}
        known = {name: finite for name, values in filled.items() if not (finite := np.isfinite(values)).all()}
        if not known:
            return filled
        gaps = np.flatnonzero(~np.all(list(known.values()), axis=0))
        basis = _basis(grid, rows[gaps])
        for place, name in enumerate(table):
            if name in known:
                missing, filled[name] = ~known[name][gaps], filled[name].copy()
                usual = self.middle[place] + (basis[missing] * self.coefficients[place]).sum(axis=1)
                filled[name][gaps[missing]] = usual.clip(self.low[place], self.high[place])
        return filled


def _basis(grid: Grid, rows: Rows) -> Floats:
    row, column = np.divmod(rows.cell, grid.columns)
    y, x = 4 * (row + 0.5) / grid.rows - 2, 4 * (column + 0.5) / grid.columns - 2
    angle = 2 * np.pi * rows.valid / YEAR
    surface, waves = (np.ones(len(x)), x, y, x * x, x * y, y * y), (1, np.sin(angle), np.cos(angle))
    return np.column_stack([*(term * wave for term in surface for wave in waves), np.sin(2 * angle), np.cos(2 * angle)])
