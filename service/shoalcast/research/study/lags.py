"""How a high catch goes with each variable 0 to 30 days earlier, in the record's own cell."""

import math
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from scipy import stats

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.times import year_of
from shoalcast.forecast.features.normals import Normals
from shoalcast.learners.resampling import middle, resample_blocks
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.results import LagCurvePoint, PublishedLag, StrictLag, where

PUBLISHED_LEVEL, STRICT_LEVEL = 0.05, 0.01
PERMUTATIONS, AT_ONCE = 5000, 100
RESAMPLES = 1000
BLOCK_DAYS, ENOUGH_BLOCKS = (30, 14, 7), 24
"""The longest blocks of which there are enough, or else the shortest."""
FEWEST_PAIRS = 10
NOISE = 1e-9

Lag = TypeVar("Lag", PublishedLag, StrictLag)


@dataclass(frozen=True)
class Lags:
    curves: list[LagCurvePoint]
    published: list[PublishedLag]
    strict: list[StrictLag]
    block_days: int

    @classmethod
    def of(cls, data: Dataset) -> Self:
        every = [row for name, values in data.lagged.items() for row in _spearman(name, values, data.high * 1.0)]
        every, test = _with_fdr(every, PUBLISHED_LEVEL), _AnomalyTest(data)
        curves, published, strict = [], [], []
        for name, values in data.lagged.items():
            if rows := where(every, variable=name):
                rho, best = test.run(name, values)
                curves += [LagCurvePoint(**vars(row), anomaly_rho=float(rho[row.lag])) for row in rows]
                published.append(max(rows, key=lambda row: abs(row.rho)))
                strict.append(best)
        return cls(curves, published, _with_fdr(strict, STRICT_LEVEL), test.block_days)


def _spearman(name: str, lagged: Floats, high: Floats) -> list[PublishedLag]:
    """As published: every record counts as independent. The interval is by Fisher's z."""
    rows = []
    for lag, values in enumerate(lagged.T):
        known = np.isfinite(values)
        if (pairs := int(known.sum())) >= FEWEST_PAIRS and np.ptp(values[known]) and np.ptp(high[known]):
            rho, p = map(float, stats.spearmanr(values[known], high[known]))
            ends = np.arctanh(np.clip(rho, NOISE - 1, 1 - NOISE)) + np.array([-1.96, 1.96]) / np.sqrt(pairs - 3)
            low, top = np.tanh(ends).tolist()
            rows.append(PublishedLag(name, lag, pairs, rho, low, top, p))
    return rows


def _with_fdr(rows: list[Lag], level: float) -> list[Lag]:
    adjusted = stats.false_discovery_control([row.p for row in rows]).tolist()
    return [replace(row, fdr_p=p, significant=p <= level) for row, p in zip(rows, adjusted, strict=True)]


class _AnomalyTest:
    """Whether the best of the lags is better than the best of as many lags is by chance."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._rows = data, data.examples.at_lead(0)
        for self.block_days in BLOCK_DAYS:
            self._block, self._counts = resample_blocks(data.days, self.block_days, RESAMPLES, data.design.seed)
            if self._counts.shape[1] >= ENOUGH_BLOCKS:
                break
        order = np.lexsort((data.days, data.examples.cells, self._block))
        self._members = np.split(order, np.flatnonzero(np.diff(self._block[order])) + 1)
        self._high = _unit(_less_means(self._anomalies(data.high[:, None] * 1.0), year_of(data.days)))[:, 0]

    def run(self, name: str, lagged: Floats) -> tuple[Floats, StrictLag]:
        ranks = stats.rankdata(self._anomalies(lagged), axis=0, nan_policy="omit")
        ranks = _unit(_less_means(_less_means(ranks, year_of(self._data.days)), self._rows.cell))
        by_block = np.array([self._high[rows] @ ranks[rows] for rows in self._members])
        rho = by_block.sum(axis=0)
        best = int(np.abs(rho).argmax())
        span = middle(np.abs(self._counts @ by_block).argmax(axis=1).tolist())
        first, last = (math.floor(span[0]), math.ceil(span[1])) if span else (None, None)
        nulls = self._by_chance(ranks, by_block)
        p = (1 + (nulls >= abs(rho[best]) - NOISE).sum(axis=1).max()) / (1 + PERMUTATIONS)
        chance = float(np.quantile(nulls, 0.95, axis=1).max())
        return rho, StrictLag(name, best, first, last, float(rho[best]), chance, float(p))

    def _by_chance(self, ranks: Floats, by_block: Floats) -> Floats:
        """The best correlation when the catches' blocks are shuffled, and when each block's sign is drawn at random.

        Shuffling loses which places lay side by side, which the signs keep. The test must pass against both.
        """
        random = np.random.default_rng(self._data.design.seed)
        ordered, high = ranks[np.concatenate(self._members)], [self._high[rows] for rows in self._members]
        orders = random.permuted(np.tile(np.arange(len(high)), (PERMUTATIONS, 1)), axis=1)
        shuffled = [
            np.array([np.concatenate([high[block] for block in order]) for order in part]) @ ordered
            for part in np.split(orders, PERMUTATIONS // AT_ONCE)
        ]
        flipped = random.choice([-1.0, 1.0], orders.shape) @ by_block
        return np.abs([np.vstack(shuffled), flipped]).max(axis=2)

    def _anomalies(self, values: Floats) -> Floats:
        """Departures from what is usual for the place and the time of year."""
        grid, table = self._data.grid, {str(lag): column for lag, column in enumerate(values.T)}
        blank = dict.fromkeys(table, np.full(len(values), np.nan))
        usual = Normals.fit(table, grid, self._rows).fill(blank, grid, self._rows)
        return values - np.column_stack(list(usual.values()))


def _less_means(values: Floats, groups: Ints) -> Floats:
    known, group = np.isfinite(values), np.unique(groups, return_inverse=True)[1]
    totals, counts = np.zeros((2, group.max() + 1, values.shape[1]))
    np.add.at(totals, group, np.where(known, values, 0))
    np.add.at(counts, group, known)
    return values - (totals / counts.clip(1))[group]


def _unit(values: Floats) -> Floats:
    """Columns of length one, with gaps as zero."""
    values = np.nan_to_num(values)
    length = np.linalg.norm(values, axis=0)
    return values / np.where(length > NOISE, length, np.inf)
