"""The area under the ROC curve: of all pairs of a high and a low catch, the share in which the high one ranks above."""

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints


class RankedPairs:
    """The records are sorted once, so that each resample costs only a running sum. A tie counts half."""

    def __init__(self, high: Bools, probability: Floats, group: Ints | int = 0) -> None:
        """Only records of one group are paired."""
        group_start = np.broadcast_to(group, len(high)).astype(np.int64) * len(high)
        rank = group_start + np.unique(probability, return_inverse=True)[1]
        order = np.argsort(rank)
        self.highs, self.lows = order[high[order]], order[~high[order]]
        # For each high catch: where among the lows its group starts, its ties start and end, and its group ends.
        own, start = rank[self.highs], group_start[self.highs]
        self._start, self._tied, self._above, self._end = (
            np.searchsorted(rank[self.lows], limit) for limit in (start, own, own + 1, start + len(high))
        )

    def by_record(self) -> tuple[Floats, Floats]:
        """For each record, the pairs that it wins as the high catch, and all those that it could have won."""
        wins, pairs = np.zeros((2, len(self.highs) + len(self.lows)))
        wins[self.highs], pairs[self.highs] = (self._tied + self._above) / 2 - self._start, self._end - self._start
        return wins, pairs

    def weighted(self, weight: Floats | Ints) -> tuple[Floats, Floats]:
        """The pairs won and all pairs, in a single group, if each record counts `weight` times along the last axis."""
        highs, lows = weight.take(self.highs, axis=-1), weight.take(self.lows, axis=-1)
        lows_before = np.zeros((*weight.shape[:-1], len(self.lows) + 1), weight.dtype)
        np.cumsum(lows, axis=-1, out=lows_before[..., 1:])
        twice_beaten = lows_before.take(self._tied, axis=-1) + lows_before.take(self._above, axis=-1)
        return np.einsum("...i,...i", highs, twice_beaten) / 2, highs.sum(axis=-1) * lows_before[..., -1]
