"""Smooth random fields that can be read at any place and day, in any order."""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from shoalcast.core.arrays import Floats, Ints

_POOL_SIZE = 2**18
_ROW_STRIDE = 1031
_SPLINE_SPREAD = (151 / 315) ** 1.5
"""The standard deviation left of unit noise after a cubic B-spline along three axes."""


@dataclass(frozen=True)
class Pattern:
    """Patches with mean 0 and standard deviation 1: a spline through random numbers on a drifting lattice."""

    name: str
    degrees: float
    """The lattice's spacing in latitude. A patch is about twice as wide."""
    days: float
    """The lattice's spacing in time. A patch lasts about twice as long."""
    drift: float = 0.0
    """Degrees east a day."""
    horizon: float = np.inf
    """The lead, in days, at which a forecast knows nothing of the pattern."""

    def at(self, seed: int, lats: Floats, lons: Floats, days: Ints, issued: int | None = None) -> Floats:
        """Shaped (days, lats, lons). With `issued`, the patches are displaced more and more as the lead grows."""
        truth = self._draw(seed, self.name, lats, lons, days)
        if issued is None or np.isinf(self.horizon):
            return truth
        wrong = (((days - issued + 1) / self.horizon).clip(0, 1) ** 0.75).astype(np.float32)[:, None, None]
        return np.sqrt(1 - wrong**2) * truth + wrong * self._draw(seed, f"{self.name} {issued}", lats, lons, days)

    def _draw(self, seed: int, name: str, lats: Floats, lons: Floats, days: Ints) -> Floats:
        # A whole number of nodes closes the circle of longitude; 0.77 makes patches round at 40°.
        around = round(360 * 0.77 / self.degrees)
        time, time_weights = _spline(days / self.days)
        row, row_weights = _spline((lats + 90) / self.degrees)
        column, column_weights = _spline((lons % 360 - self.drift * days[:, None]) * (around / 360))
        first_column = column.min(axis=1, keepdims=True)
        rows = np.arange(row.min(), row.max() + 4)
        columns = (first_column + np.arange((column - first_column).max() + 4)) % around
        nodes = columns[:, :, None] + rows * _ROW_STRIDE
        # No matrix products: their rounding would depend on how much is asked at once.
        lattice = _blend(
            [_pool(seed)[(nodes + _offsets(name, time + step)[:, None, None]) & (_POOL_SIZE - 1)] for step in range(4)],
            time_weights[:, :, None, None] / np.float32(_SPLINE_SPREAD),
        ).reshape(-1, len(rows))
        places = column - first_column + np.arange(len(days))[:, None] * columns.shape[1]
        lines = _blend([lattice.take(places + step, axis=0) for step in range(4)], column_weights[..., None])
        lines = np.ascontiguousarray(lines.swapaxes(1, 2))
        return _blend([lines.take(row - rows[0] + step, axis=1) for step in range(4)], row_weights[..., None])


@lru_cache(maxsize=8)
def _pool(seed: int) -> Floats:
    return np.random.default_rng(seed).standard_normal(_POOL_SIZE, dtype=np.float32)


def _offsets(name: str, times: Ints) -> Ints:
    """Where in the pool each time's lattice starts."""
    mixed = times.astype(np.uint64) + np.uint64(zlib.crc32(name.encode()) << 32)
    for _ in range(3):
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(40)).astype(np.int64)


def _spline(position: Floats) -> tuple[Ints, Floats]:
    """The first of the four nodes that reach each position, and their cubic B-spline weights."""
    node = np.floor(position)
    past = (position - node).astype(np.float32)
    short = 1 - past
    weights = [short * short * short, 4 - 3 * past * past * (1 + short), 4 - 3 * short * short * (1 + past)]
    return node.astype(np.int64), np.stack([*weights, past * past * past]) / 6


def _blend(layers: list[Floats], weights: Floats) -> Floats:
    total = layers[0] * weights[0]
    for layer, weight in zip(layers[1:], weights[1:], strict=True):
        total += layer * weight
    return total
