"""Folds that test only on what comes after their training data."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from shoalcast.core.arrays import Ints
from shoalcast.core.errors import ShoalcastError


def day_numbers(days: ArrayLike) -> Ints:
    """Dates, or numbers of days, as numbers of days."""
    return np.asarray(days).astype("datetime64[D]").astype(np.int64)


def forward_folds(days: ArrayLike, count: int, gap: int) -> list[tuple[Ints, Ints]]:
    """Training and test indices for `count` folds, oldest first, or for fewer if there are too few days.

    The records are cut between days into `count + 1` periods of about equal size. Each period but the first is tested,
    by training on everything before it except the last `gap` calendar days.
    """
    if count < 1 or gap < 0:
        raise ShoalcastError(f"Cannot make {count} folds with a gap of {gap} days. Ask for 1 or more, and 0 or more.")
    day = day_numbers(days)
    testable = np.sort(day[day > day.min() + gap]) if len(day) else day
    if not len(testable):
        raise ShoalcastError(f"A forward test needs records that span more than {gap + 1} days. Import more records.")
    first = max(0, len(day) // (count + 1) - (len(day) - len(testable)))
    starts = np.unique(testable[first + (len(testable) - first) * np.arange(count) // count])
    return [
        (np.flatnonzero(day < start - gap), np.flatnonzero((start <= day) & (day < end)))
        for start, end in pairwise([*starts, testable[-1] + 1])
    ]
