"""Summaries of a fine layer over square windows, centred on the cells of any grid."""

import numpy as np
from scipy import sparse

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.grid import Grid


class Windows:
    """Windows `size` degrees wide, about the given `cells` of `sites`, for layers on `grid`. Gaps are left out."""

    def __init__(self, grid: Grid, sites: Grid, cells: Ints, size: float) -> None:
        rows, columns = np.divmod(cells, sites.columns)
        (rows, self._row), (columns, self._column) = (np.unique(axis, return_inverse=True) for axis in (rows, columns))
        width = size / grid.resolution
        self._y = _Overlaps((sites.lats[rows] - grid.south) / grid.resolution, width, grid.rows)
        self._x = _Overlaps((grid.unwrap(sites.lons[columns]) - grid.west) / grid.resolution, width, grid.columns)

    def mean(self, values: Floats) -> Floats:
        """From (rows, columns) to (cells,), or from (rows, columns, months) to (cells, months)."""
        known = np.isfinite(values)
        total = self._sum(np.where(known, values, 0))
        # A series has all of a cell's months or none, so one month gives the weights.
        weight = self._sum((known[..., :1] if values.ndim == 3 else known).astype(values.dtype))
        return np.divide(total, weight, out=np.full_like(total, np.nan), where=weight > 0)

    def extreme(self, values: Floats, pick: np.ufunc) -> Floats:
        """`pick` is `np.fmin` or `np.fmax`."""
        return self._x.reduce(self._y.reduce(values, pick).T, pick)[self._column, self._row]

    def _sum(self, values: Floats) -> Floats:
        return self._x.sum(self._y.sum(values).swapaxes(0, 1))[self._column, self._row]


class _Overlaps:
    """How much of each grid cell lies in each window, along one axis."""

    def __init__(self, centres: Floats, width: float, count: int) -> None:
        low, high = (np.round(centres[:, None] + side * width / 2, 6) for side in (-1, 1))
        taps = np.floor(low).astype(np.int64) + np.arange(int(np.ceil(width)) + 1)
        shares = np.minimum(taps + 1, high) - np.maximum(taps, low)
        self._used = (shares > 0) & (taps >= 0) & (taps < count)
        self._taps = taps.clip(0, count - 1)
        places = (np.nonzero(self._used)[0], taps[self._used])
        self._shares = sparse.csr_array((shares[self._used].astype(np.float32), places), (len(centres), count))

    def sum(self, values: Floats) -> Floats:
        return (self._shares @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])

    def reduce(self, values: Floats, pick: np.ufunc) -> Floats:
        found = np.full((len(self._taps), values.shape[1]), np.nan, values.dtype)
        for taps, used in zip(self._taps.T, self._used.T, strict=True):
            pick(found, values[taps], out=found, where=used[:, None])
        return found
