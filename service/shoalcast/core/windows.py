"""Past-only window arithmetic: which field stands for which day."""

import math

import numpy as np

from shoalcast.core.arrays import Bools, Ints
from shoalcast.core.compiled import compiled

SHORT, LONG = 7, 30
MIN_COVERAGE = 0.7
"""A mean is null unless this share of its calendar days has a value."""
SHORT_NEEDED, LONG_NEEDED = math.ceil(MIN_COVERAGE * SHORT), math.ceil(MIN_COVERAGE * LONG)
LONGEST_GAP = LONG - LONG_NEEDED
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
