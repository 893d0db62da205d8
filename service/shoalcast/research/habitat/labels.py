"""A table of probabilities as coarse cells of a basin."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid

Absences = Literal["zero", "unknown"]
USUAL_SIZE = 0.5
FEWEST, MOST = 30, 20_000
_ON_LATTICE = 0.1
"""The share of a cell by which a rounded position may miss its centre."""


@dataclass(frozen=True)
class Labels:
    grid: Grid
    cells: Ints
    """Those to learn from, in rising order."""
    value: Floats
    listed: Bools
    absences: Absences
    left_out: int
    """Rows of the file that are not in a cell with any of the basin's sea."""

    def holding(self, grid: Grid, cells: Ints) -> Ints:
        """For cells of a finer grid, the place in `cells` of the label that each lies in, or -1."""
        places = np.full(self.grid.size + 1, -1)
        places[self.cells] = np.arange(len(self.cells))
        return places[self.grid.locate(*grid.centres(cells))]


def label_cells(
    lat: Floats, lon: Floats, value: Floats, grid: Grid, sea: Bools, size: float | None, absences: Absences | None
) -> Labels:
    """Rows in one cell are averaged. Scattered positions say nothing of the cells between them, unless told to."""
    lon = grid.unwrap(lon)
    coarse, regular = _lattice(lat, lon, grid, size)
    sea_cells = np.bincount(coarse.locate(*grid.centres(np.flatnonzero(sea))), minlength=coarse.size)
    cell = coarse.locate(lat, lon)
    kept = (cell >= 0) & (sea_cells[cell] > 0)
    rows = np.bincount(cell[kept], minlength=coarse.size)
    absences = absences or ("zero" if regular else "unknown")
    # A cell that is mostly land may be unlisted only because the file's makers drew the coast elsewhere.
    mostly_sea = 2 * sea_cells >= (coarse.resolution / grid.resolution) ** 2
    cells = np.flatnonzero((rows > 0) | (mostly_sea & (absences == "zero")))
    mean = np.bincount(cell[kept], value[kept], coarse.size)[cells] / rows[cells].clip(min=1)
    labels = Labels(coarse, cells, mean, rows[cells] > 0, absences, int((~kept).sum()))
    _refuse_unusable(labels, len(lat))
    return labels


def _lattice(lat: Floats, lon: Floats, grid: Grid, size: float | None) -> tuple[Grid, bool]:
    """The labels' grid, and whether the positions are the centres of a lattice."""
    spacing = _spacing(lat, lon, size or USUAL_SIZE)
    step = spacing or size or USUAL_SIZE
    south, west = _first_edge(lat, step), _first_edge(lon, step)
    regular = None not in (spacing, south, west)
    if regular and size and size < 0.99 * step:
        raise ShoalcastError(f"Its cells are {step:.3g}° wide. Leave out `cell_size`, or make it at least that.")
    size = size or (step if regular else USUAL_SIZE)
    if size < grid.resolution * 0.999:
        return grid, regular
    south, west = (
        (edge or 0) + size * math.floor((low - (edge or 0)) / size + 1e-6)
        for edge, low in ((south, grid.south), (west, grid.west))
    )
    rows, columns = (math.ceil(span / size - 1e-6) for span in (grid.north - south, grid.east - west))
    return Grid(west, south, size, rows, columns), regular


def _spacing(lat: Floats, lon: Floats, expected: float) -> float | None:
    """The step of the positions' lattice. If it is unexpected and most cells stand apart, they were only rounded."""
    steps = np.concatenate([np.diff(np.unique(np.round(axis, 4))) for axis in (lat, lon)])
    if not len(steps):
        return None
    step = float(steps[steps < 1.3 * steps.min()].mean())
    if abs(round(1 / step) * step - 1) < 0.015:
        step = 1 / round(1 / step)
    row, column = (np.round((axis - axis[0]) / step) for axis in (lat, lon))
    taken = np.unique(row + 1j * column)
    touching = np.isin(taken + 1, taken) | np.isin(taken + 1j, taken)
    return step if touching.mean() > 0.5 or math.isclose(step, expected, rel_tol=0.02) else None


def _first_edge(centres: Floats, size: float) -> float | None:
    """A cell edge of the lattice that these are the centres of, if they are on one."""
    phase = np.exp(2j * np.pi * centres / size)
    if np.abs(np.angle(phase / phase.mean())).max() > 2 * np.pi * _ON_LATTICE:
        return None
    return size * (round(float(np.angle(phase.mean())) / (2 * np.pi), 2) - 0.5)


def _refuse_unusable(labels: Labels, rows: int) -> None:
    if (listed := int(labels.listed.sum())) < FEWEST:
        raise ShoalcastError(
            f"Its {rows:,} rows fall in {listed} cells of the basin, and a model needs {FEWEST}. Check that the "
            "species lives there under this name, and that latitude and longitude are not swapped."
        )
    if len(labels.cells) > MOST:
        raise ShoalcastError(
            f"The basin has {len(labels.cells):,} cells of {labels.grid.resolution:.3g}° to learn from, and the limit "
            f"is {MOST:,}. Set a larger `cell_size`, or a smaller basin."
        )
    if not np.ptp(labels.value):
        raise ShoalcastError(
            f"Every cell has the probability {labels.value[0]:g}, so there is nothing to learn. If the file lists only "
            'where the species lives, set absences = "zero".'
        )
