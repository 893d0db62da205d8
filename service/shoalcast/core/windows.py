"""Past-only window arithmetic: which field stands for which day, and the means that follow."""

import math

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.compiled import compiled

SHORT, LONG = 7, 30
MIN_COVERAGE = 0.7
"""A mean is null unless this share of its calendar days has a value."""
_SHORT_NEEDED, _LONG_NEEDED = math.ceil(MIN_COVERAGE * SHORT), math.ceil(MIN_COVERAGE * LONG)


@compiled
def _best_known(day: int, issue: int, days: Ints, known_on: Ints, forecast: Bools) -> int:
    """The newest analysis of `day` known on `issue`, else the newest forecast, else -1."""
    best = -1
    for entry in range(np.searchsorted(days, day), np.searchsorted(days, day, side="right")):
        if known_on[entry] <= issue and (best < 0 or forecast[best] or not forecast[entry]):
            best = entry
    return best


@compiled
def choose_entries(
    valid: Ints, issue: Ints, days: Ints, known_on: Ints, forecast: Bools, max_age: int, stand_in: bool
) -> Ints:
    """For each valid and issue date, the entry that stands for each of t-30..t, or -1.

    Entries are sorted by day, then by arrival. Days after the newest known one take its field, unless that is more than
    `max_age` days old on the issue date. Gaps before it stay gaps.
    """
    chosen = np.full((len(valid), LONG + 1), -1)
    for pair in range(len(valid)):
        first, newest = valid[pair] - LONG, -1
        for day in range(valid[pair], min(first, issue[pair] - max_age) - 1, -1):
            entry = _best_known(day, issue[pair], days, known_on, forecast)
            if day >= first:
                chosen[pair, day - first] = entry
            if newest < 0:
                newest = entry
        if newest < 0 or issue[pair] - days[newest] > max_age:
            continue
        for day in range(max(days[newest] + 1, first), valid[pair] + 1):
            if stand_in and not forecast[newest]:
                for entry in range(np.searchsorted(days, day), np.searchsorted(days, day, side="right")):
                    if not forecast[entry]:
                        newest = entry
                        break
            chosen[pair, day - first] = newest
    return chosen


@compiled
def window_values(stack: Floats, windows: Ints, starts: Ints, cells: Ints, out: Floats) -> None:
    """Fill `out` (3, rows) with the day's value and its two means.

    `windows[p]` names the layer of `stack` for each of t-30..t, and serves the rows `starts[p]:starts[p + 1]`.
    """
    for pair in range(len(windows)):
        rows = slice(starts[pair], starts[pair + 1])
        here = cells[rows]
        total, count = np.zeros(len(here)), np.zeros(len(here), np.int32)
        for back in range(LONG + 1):
            layer = windows[pair, LONG - back]
            if back == 0:
                for row in range(len(here)):
                    out[0, rows.start + row] = stack[layer, here[row]] if layer >= 0 else np.nan
                continue
            if layer >= 0:
                for row in range(len(here)):
                    value = stack[layer, here[row]]
                    if not np.isnan(value):
                        total[row] += value
                        count[row] += 1
            if back in (SHORT, LONG):
                band, needed = (1, _SHORT_NEEDED) if back == SHORT else (2, _LONG_NEEDED)
                for row in range(len(here)):
                    out[band, rows.start + row] = total[row] / count[row] if count[row] >= needed else np.nan


def rolling_means(stack: Floats, windows: Ints) -> Floats:
    """The 7-day and 30-day grids, shaped (windows, 2, cells), of a stack shaped (layers, cells)."""
    count, size = len(windows), stack.shape[1]
    out = np.empty((3, count * size), np.float32)
    window_values(stack, windows, np.arange(count + 1) * size, np.tile(np.arange(size), count), out)
    return out[1:].reshape(2, count, size).swapaxes(0, 1)
