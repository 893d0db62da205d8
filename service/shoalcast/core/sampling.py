"""Reading fields at chosen cells: the value, its means and its slopes."""

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.compiled import compiled
from shoalcast.core.windows import LONGEST_RUN, window_values


@compiled
def sample_runs(stack: Floats, windows: Ints, runs: Ints, widths: Floats, height: float, out: Floats) -> None:
    """Each run is a window's number, a first cell, a count of cells and their place in `out`, which is a `Sample`.

    `widths` has a cell's width on each of the grid's rows, in the slopes' unit of length.
    """
    rows, columns = len(widths), stack.shape[1] // len(widths)
    sums, near = np.empty((2, LONGEST_RUN)), np.empty((3, 9), np.float32)
    for run in range(len(runs)):
        window, first, count, at = windows[runs[run, 0]], runs[run, 1], runs[run, 2], runs[run, 3]
        window_values(stack, window, first, count, out, at, sums)
        today, row, column = stack[window[-1]], first // columns, first % columns
        for cell in range(first, first + count):
            if np.isnan(out[0, at] + out[1, at] + out[2, at]):
                _fill_coast(stack, window, row, column, rows, out, at, near, sums)
            if window[-1] < 0:
                out[3, at] = out[4, at] = np.nan
            else:
                here, edge = out[0, at], np.float32(np.nan)
                west, east = today[cell - 1] if column else edge, today[cell + 1] if column < columns - 1 else edge
                south, north = today[cell - columns] if row else edge, today[cell + columns] if row < rows - 1 else edge
                out[3, at] = _slope(here - west, east - here) / widths[row]
                out[4, at] = _slope(here - south, north - here) / height
            at, column = at + 1, column + 1
            if column == columns:
                row, column = row + 1, 0


@compiled
def _slope(before: float, after: float) -> float:
    return after if np.isnan(before) else before if np.isnan(after) else (before + after) / 2


@compiled
def _fill_coast(
    stack: Floats, window: Ints, row: int, column: int, rows: int, out: Floats, at: int, near: Floats, sums: Floats
) -> None:
    """Sources draw the coast differently, so a cell without a value takes the mean of its neighbours."""
    columns, filled = stack.shape[1] // rows, 0
    west, end = max(column - 1, 0), min(column + 2, columns)
    for other in range(max(row - 1, 0), min(row + 2, rows)):
        filled += end - west
        window_values(stack, window, other * columns + west, end - west, near, filled - (end - west), sums)
    for band in range(3):
        if np.isnan(out[band, at]):
            total, count = 0.0, 0
            for place in range(filled):
                if not np.isnan(near[band, place]):
                    total, count = total + near[band, place], count + 1
            out[band, at] = total / count
