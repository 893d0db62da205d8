"""AUCs of many forecasts on the same resampled weeks, so that any difference or mean of them has a paired interval."""

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.compiled import compiled
from shoalcast.models.resampling import BLOCK_DAYS, middle, resample_blocks
from shoalcast.models.scores import same_day_pairs

RESAMPLES = 1000


class Resampler:
    """Each method gives draws: the score itself, and then its value in each resample. Undefined is NaN.

    Only records of one fold are compared. Across folds, a model would be scored on its training data's base rate.
    """

    def __init__(self, high: Bools, days: Ints, fold: Ints, seed: int) -> None:
        self._high, self._fold = high, fold
        self._outings = days * (fold.max() + 1) + fold
        self._block, counts = resample_blocks(days, BLOCK_DAYS, RESAMPLES, seed)
        self._counts = np.vstack([np.ones(counts.shape[1]), counts])
        self._pairs = self._wins(high.astype(np.float64))

    def auc(self, probability: Floats) -> Floats:
        """The mean of the folds' AUCs."""
        return _ratios(self._wins(probability), self._pairs)

    def auc_within_day(self, probability: Floats) -> Floats:
        wins, pairs = same_day_pairs(self._high, probability, self._outings)
        return _ratios(*np.array([self._counts @ np.bincount(self._block, each) for each in (wins, pairs)]))

    def _wins(self, probability: Floats) -> Floats:
        """Pairs are counted once for each two blocks, which leaves a resample no pass over the records."""
        wins = np.zeros((self._counts.shape[1],) * 2)
        for fold in np.unique(self._fold):
            rows = np.flatnonzero(self._fold == fold)
            high = self._high[rows]
            if pairs := high.sum() * (~high).sum():
                for ties in (high, ~high):  # Each tie is won in one order and lost in the other.
                    order = rows[np.lexsort((ties, probability[rows]))]
                    _count_wins(self._high[order], self._block[order], 0.5 / pairs, wins)
        return (self._counts @ wins * self._counts).sum(axis=1)


def estimate(name: str, draws: Floats) -> dict[str, float | None]:
    """The score and the ends of its 95% interval."""
    low, high = middle(draws[1:].tolist()) or (None, None)
    return {name: None if np.isnan(draws[0]) else float(draws[0]), f"{name}_low": low, f"{name}_high": high}


def _ratios(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, np.nan)


@compiled
def _count_wins(high: Bools, block: Ints, worth: float, wins: Floats) -> None:
    lows = np.zeros(len(wins))
    for record in range(len(high)):
        if high[record]:
            for other in range(len(lows)):
                wins[block[record], other] += lows[other]
        else:
            lows[block[record]] += worth
