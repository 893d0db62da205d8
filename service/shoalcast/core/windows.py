"""Past-only window arithmetic: which field stands for which day, and the means that follow."""

import math

import numpy as np
from numpy import uint64

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.compiled import compiled

SHORT, LONG = 7, 30
MIN_COVERAGE = 0.7
"""A mean is null unless this share of its calendar days has a value."""
LONGEST_RUN = 512
"""Neighbouring cells are worked on together, up to this many."""
_SHORT_NEEDED, _LONG_NEEDED = math.ceil(MIN_COVERAGE * SHORT), math.ceil(MIN_COVERAGE * LONG)
LONGEST_GAP = LONG - _LONG_NEEDED
"""With more days than this missing, there is no mean."""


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
def window_values(stack: Floats, window: Ints, cell: int, count: int, out: Floats, at: int, sums: Floats) -> None:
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
            band, needed = (1, _SHORT_NEEDED) if back == SHORT else (2, _LONG_NEEDED)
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
            window_values(stack, windows[day], cell, min(LONGEST_RUN, stack.shape[1] - cell), out[day], cell, sums)
