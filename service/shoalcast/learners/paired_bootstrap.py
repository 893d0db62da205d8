"""AUCs of many forecasts on the same resampled weeks, so that any difference or mean of them has a paired interval."""

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.learners.auc import RankedPairs
from shoalcast.learners.resampling import BLOCK_DAYS, middle, resample_blocks

RESAMPLES = 1000
_WEIGHTS_AT_ONCE = 2**16


class PairedBootstrap:
    """Each method gives draws: the score itself, and then its value in each resample. Undefined is NaN.

    Only records of one fold are compared. Across folds, a model would be scored on its training data's base rate.
    """

    def __init__(self, high: Bools, days: Ints, fold: Ints, seed: int) -> None:
        self._high, self._fold = high, fold
        self._day_in_fold = days * (fold.max() + 1) + fold
        self._block, counts = resample_blocks(days, BLOCK_DAYS, RESAMPLES, seed)
        self._counts = np.vstack([np.ones(counts.shape[1]), counts]).astype(np.int64)

    def auc(self, probability: Floats) -> Floats:
        """The mean of the folds' AUCs."""
        totals = np.zeros((2, len(self._counts)))
        for fold in np.unique(self._fold):
            rows = np.flatnonzero(self._fold == fold)
            ranked, blocks = RankedPairs(self._high[rows], probability[rows]), self._block[rows]
            parts = np.array_split(self._counts, len(self._counts) * len(rows) // _WEIGHTS_AT_ONCE + 1)
            wins_and_pairs = np.hstack([ranked.weighted(counts.take(blocks, axis=1)) for counts in parts])
            totals += wins_and_pairs / max(1, len(ranked.highs) * len(ranked.lows))
        return _ratios(*totals)

    def auc_within_day(self, probability: Floats) -> Floats:
        wins_and_pairs = RankedPairs(self._high, probability, self._day_in_fold).by_record()
        return _ratios(*(self._counts @ np.bincount(self._block, each) for each in wins_and_pairs))


def estimate(draws: Floats) -> tuple[float | None, float | None, float | None]:
    """The score and the ends of its 95% interval."""
    low, high = middle(draws[1:].tolist()) or (None, None)
    return None if np.isnan(draws[0]) else float(draws[0]), low, high


def _ratios(top: np.ndarray, bottom: np.ndarray) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)
