"""Intervals from resampling whole blocks of days, since catches on nearby days are alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from shoalcast.core.arrays import Floats, Ints
from shoalcast.learners.folds import day_numbers

BLOCK_DAYS = 7
FEWEST_BLOCKS = 4

Interval = tuple[float, float]


def resample_blocks(days: ArrayLike, block_days: int, resamples: int, seed: int) -> tuple[Ints, Floats]:
    """Each record's block, and how often each resample draws each block. Too few blocks get no resamples."""
    day = day_numbers(days)
    blocks, block = np.unique((day - (day.min() if len(day) else 0)) // block_days, return_inverse=True)
    random, size = np.random.default_rng(seed), len(blocks)
    counts = np.empty((resamples if size >= FEWEST_BLOCKS else 0, size))
    for row in counts:
        row[:] = np.bincount(random.integers(size, size=size), minlength=size)
    return block, counts


def middle(draws: Sequence[float | None]) -> Interval | None:
    """None if over a tenth of the resamples leave the score undefined: it then rests on one or two blocks."""
    defined = [draw for draw in draws if draw is not None and draw == draw]
    if len(defined) <= 0.9 * len(draws):
        return None
    lower, upper = np.quantile(defined, [0.025, 0.975])
    return float(lower), float(upper)
