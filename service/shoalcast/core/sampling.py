"""Reading fields at chosen cells: the value, its means and its slopes.

The loops share a file because Numba compiles one again only when its own file changes.
"""

import numpy as np
from numpy import uint64

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.compiled import compiled
from shoalcast.core.windows import LONG, LONG_NEEDED, SHORT, SHORT_NEEDED

LONGEST_RUN = 512
"""Neighbouring cells are worked on together, up to this many."""


@compiled
def sample_runs(stack: Floats, windows: Ints, runs: Ints, widths: Floats, height: float, out: Floats) -> None:
    """Each run is a window's number, a first cell, a count of cells and their place in `out`, which is a `Sample`.

    `widths` has a cell's width on each of the grid's rows, in the slopes' unit of length.
    """
    rows, columns = len(widths), stack.shape[1] // len(widths)
    sums, near = np.empty((2, LONGEST_RUN)), np.empty((3, 9), np.float32)
    for run in range(len(runs)):
        window, first, count, at = windows[runs[run, 0]], runs[run, 1], runs[run, 2], runs[run, 3]
        _window_values(stack, window, first, count, out, at, sums)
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
        _window_values(stack, window, other * columns + west, end - west, near, filled - (end - west), sums)
    for band in range(3):
        if np.isnan(out[band, at]):
            total, count = 0.0, 0
            for place in range(filled):
                if not np.isnan(near[band, place]):
                    total, count = total + near[band, place], count + 1
            out[band, at] = total / count


@compiled
def _window_values(stack: Floats, window: Ints, cell: int, count: int, out: Floats, at: int, sums: Floats) -> None:
    """Puts the day's value and its two means in `out[:3, at:]`, for `count` cells from `cell` on.

    `window` names the layer of `stack` for each of t-30..t. `sums` is room to work in, shaped (2, `LONGEST_RUN`).
    """
    # With unsigned indices, the compiler need not allow for negative ones and can use vector instructions.
    for place in range(count):
        sums[0, place] = sums[1, place] = 0
        out[0, uint64(at + place)] = stack[window[LONG], uint64(cell + place)] if window[LONG] >= 0 else np.nan
    for back in range(1, LONG + 1):
        layer = window[LONG - back]
        if layer >= 0:
            for place in range(count):
                value = stack[layer, uint64(cell + place)]
                is_known = not np.isnan(value)
                known = value if is_known else 0
                sums[0, place] += known
                sums[1, place] += is_known
        if back in (SHORT, LONG):
            band, needed = (1, SHORT_NEEDED) if back == SHORT else (2, LONG_NEEDED)
            for place in range(count):
                out[band, uint64(at + place)] = sums[0, place] / sums[1, place] if sums[1, place] >= needed else np.nan


def rolling_means(stack: Floats, windows: Ints) -> Floats:
    """The 7-day and 30-day grids, shaped (windows, 2, cells), of a stack shaped (layers, cells)."""
    out = np.empty((len(windows), 3, stack.shape[1]), np.float32)
    _roll(stack, windows, out)
    return out[:, 1:]


@compiled
def _roll(stack: Floats, windows: Ints, out: Floats) -> None:
    sums = np.empty((2, LONGEST_RUN))
    for cell in range(0, stack.shape[1], LONGEST_RUN):
        for day in range(len(windows)):
            _window_values(stack, windows[day], cell, min(LONGEST_RUN, stack.shape[1] - cell), out[day], cell, sums)
