"""Moving values from any latitude-longitude lattice onto a grid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid

_JITTER = 5e-3
"""The share of a cell by which float32 coordinates may miss their lattice."""


class Regridder:
    """Coarsens by the area-weighted mean over sea, and refines by bilinear interpolation between sea cells.

    `lats` and `lons` are the source's cell centres, in any order and longitude convention. `rows` and `columns` are
    the rising source indices that the grid needs. A coarser cell with any sea in it has a value, or with `whole_cells`
    only one that has no land.
    """

    def __init__(self, lats: ArrayLike, lons: ArrayLike, grid: Grid, *, whole_cells: bool = False) -> None:
        y, x = np.asarray(lats, dtype=np.float64), np.asarray(lons, dtype=np.float64)
        if not (y.size and x.size and np.all(np.abs(y) <= 90.001) and np.all(np.abs(x) <= 720)):
            raise ShoalcastError("Its coordinates are not latitudes and longitudes in degrees. Regrid it to those.")
        self._grid, self._source_shape = grid, (y.size, x.size)
        self._least_sea = 1 - _JITTER if whole_cells else 0
        lone_width = _step(y) or _step(x) or grid.resolution
        self._y = _Axis.between(_latitude_cells(y, lone_width), grid.lats, grid.resolution, spherical=True)
        self._x = _Axis.between(_longitude_cells(x, lone_width), grid.lons, grid.resolution, spherical=False)
        self.rows, self.columns = self._y.needed, self._x.needed

    @property
    def overlaps(self) -> bool:
        return bool(self.rows.size and self.columns.size)

    @property
    def reach(self) -> float:
        """The share of the grid's cells that lie within the source's extent."""
        return float((self._y.cover > 0).mean() * (self._x.cover > 0).mean())

    @property
    def cover(self) -> Floats:
        """The share of each cell that lies within the source's extent."""
        return np.outer(self._y.cover, self._x.cover)

    def __call__(self, values: ArrayLike) -> Floats:
        """From (..., lat, lon), whole or already cut to `rows` and `columns`, to float32 on the grid."""
        source = np.asarray(values, dtype=np.float32)
        if not self.overlaps:
            return np.full((*source.shape[:-2], *self._grid.shape), np.nan, dtype=np.float32)
        if source.shape[-2:] != (self.rows.size, self.columns.size):
            if source.shape[-2:] != self._source_shape:
                raise ValueError(f"Expected (..., lat, lon) of {self._source_shape}, not {source.shape}")
            source = source[..., self.rows, :][..., self.columns]
        if self._y.is_same and self._x.is_same:
            return np.where(np.isfinite(source), source, np.float32(np.nan))
        return self._mean(*self._sums(self._y, source))

    def in_strips(self, read: Callable[[Ints], Floats], height: int) -> Floats:
        """One field that is too large to hold. `read` gives some of `rows`, at most `height`, cut to `columns`."""
        sums = np.zeros((3, *self._grid.shape), np.float32)
        for first in range(0, self.rows.size, height):
            targets, part = self._y.within(first, stop := min(first + height, self.rows.size))
            if np.isfinite(strip := read(self.rows[first:stop])).any():
                sums[:, targets] += self._sums(part, strip)
        return self._mean(*sums)

    def _sums(self, y: "_Axis", source: Floats) -> tuple[Floats, Floats, Floats]:
        """Each target cell's weighted total, the weight in it, and its share of sea. All add up over strips."""
        known = np.isfinite(source)
        filled, sea = np.where(known, source, np.float32(0)), known.astype(np.float32)
        total, weight = (self._x.blend(y.blend(values, -2), -1) for values in (filled, sea))
        if y.home is None and self._x.home is None:
            return total, weight, weight
        return total, weight, self._x.beneath(y.beneath(sea, -2), -1)

    def _mean(self, total: Floats, weight: Floats, wet: Floats) -> Floats:
        return np.divide(total, weight, out=np.full_like(total, np.nan), where=wet > self._least_sea)


@dataclass(frozen=True)
class _Cells:
    """A source's cells along one axis, in rising order."""

    index: Ints
    centres: Floats
    lows: Floats
    highs: Floats

    @classmethod
    def around(cls, centres: Floats, index: Ints, lone_width: float) -> Self:
        if centres.size == 1:
            return cls(index, centres, centres - lone_width / 2, centres + lone_width / 2)
        places = np.arange(centres.size)
        lattice = np.polyval(np.polyfit(places, centres, 1), places)
        if np.abs(lattice - centres).max() < 0.1 * _step(centres):
            centres = lattice
        padded = np.pad(centres, 1, mode="reflect", reflect_type="odd")
        edges = (padded[:-1] + padded[1:]) / 2
        return cls(index, centres, edges[:-1], edges[1:])


def _step(centres: Floats) -> float:
    steps = np.diff(np.unique(centres))
    return float(np.sort(steps)[(steps.size - 1) // 2]) if steps.size else 0.0


def _latitude_cells(lats: Floats, lone_width: float) -> _Cells:
    centres, index = np.unique(lats, return_index=True)
    return _Cells.around(centres, index, lone_width)


def _longitude_cells(lons: Floats, lone_width: float) -> _Cells:
    """The cells laid out over several turns of the globe, so that no grid meets a seam."""
    step = _step(lons) or lone_width
    index = np.argsort(lons % 360, kind="stable")
    # Global files often repeat their first column at the far end.
    index = index[np.diff(lons[index] % 360, append=lons[index[0]] % 360 + 360) > step / 100]
    centres = lons[index] % 360
    gaps = np.diff(centres, prepend=centres[-1] - 360)
    first = int(gaps.argmax()) if gaps.max() > 1.5 * step else 0
    centres = np.concatenate([centres[first:] - 360, centres[:first]])
    cells = _Cells.around(centres, np.roll(index, -first), lone_width)
    turns = np.array([[-360], [0], [360], [720]])
    return _Cells(
        np.tile(cells.index, 4), *((part + turns).ravel() for part in (cells.centres, cells.lows, cells.highs))
    )


@dataclass(frozen=True)
class _Axis:
    """Each target cell as a weighted sum of a few source cells. `taps` and `home` are places in `needed`."""

    needed: Ints
    taps: Ints
    weights: Floats
    home: Ints | None
    """When refining, the source cell that each target cell lies in."""
    cover: Floats

    @classmethod
    def between(cls, cells: _Cells, targets: Floats, width: float, *, spherical: bool) -> Self:
        nearest = np.searchsorted(cells.highs, targets).clip(max=cells.index.size - 1)
        refining = np.median((cells.highs - cells.lows)[nearest]) > width * (1 + _JITTER)
        taps, weights = _interpolation(cells, targets) if refining else _overlaps(cells, targets, width, spherical)
        needed = np.unique(cells.index[taps[weights > 0]])
        places = np.searchsorted(needed, cells.index[taps]).clip(max=needed.size - 1)
        totals = weights.sum(axis=0)
        shares = (weights / np.where(totals > 0, totals, 1)).astype(np.float32)
        used = shares.any(axis=1)
        whole = 1 if refining else _lengths(np.array([targets - width / 2, targets + width / 2]), spherical)
        cover = np.divide(totals, whole, out=np.zeros_like(totals), where=totals > 0).astype(np.float32)
        cover[cover > 1 - 2 * _JITTER] = 1
        return cls(needed, places[used], shares[used], places[0] if refining else None, cover)

    def within(self, first: int, stop: int) -> tuple[Ints, "_Axis"]:
        """The target cells that draw on `needed[first:stop]`, and what they draw from it."""
        weights = np.where((first <= self.taps) & (self.taps < stop), self.weights, 0)
        targets = np.flatnonzero(weights.any(axis=0))
        used = weights.any(axis=1) | (self.home is not None)
        taps = (self.taps[used][:, targets] - first).clip(0, stop - first - 1)
        home = None if self.home is None else taps[0]
        return targets, _Axis(self.needed[first:stop], taps, weights[used][:, targets], home, self.cover[targets])

    @property
    def is_same(self) -> bool:
        """Whether the needed cells are the target's own, in its order."""
        return np.array_equal(self.taps, [np.arange(len(self.needed))]) and bool((self.weights == 1).all())

    def blend(self, values: Floats, axis: int) -> Floats:
        weights = self.weights[..., None] if axis == -2 else self.weights
        total = values.take(self.taps[0], axis) * weights[0]
        for taps, weight in zip(self.taps[1:], weights[1:], strict=True):
            total += values.take(taps, axis) * weight
        return total

    def beneath(self, sea: Floats, axis: int) -> Floats:
        """The share of each target cell that lies over sea."""
        if self.home is None:
            return self.blend(sea, axis)
        inside = self.weights[0] > 0
        return sea.take(self.home, axis) * (inside[:, None] if axis == -2 else inside)


def _overlaps(cells: _Cells, targets: Floats, width: float, spherical: bool) -> tuple[Ints, Floats]:
    lows, highs = targets - width / 2, targets + width / 2
    slivers = _JITTER * (cells.highs - cells.lows)
    first = np.searchsorted(cells.highs - slivers, lows)
    stop = np.searchsorted(cells.lows + slivers, highs)
    wanted = first + np.arange(max(1, (stop - first).max()))[:, None]
    taps = wanted.clip(max=cells.index.size - 1)
    ends = np.array([np.maximum(cells.lows[taps], lows), np.minimum(cells.highs[taps], highs)])
    return taps, np.where(wanted < stop, _lengths(ends, spherical), 0).clip(min=0)


def _lengths(ends: Floats, spherical: bool) -> Floats:
    """From lower ends to upper ones. Along a meridian, in proportion to area."""
    low, high = np.sin(np.radians(ends.clip(-90, 90))) if spherical else ends
    return np.subtract(high, low)


def _interpolation(cells: _Cells, targets: Floats) -> tuple[Ints, Floats]:
    """Two taps: the cell that holds the target, which owns its lower edge, and its neighbour on the target's side."""
    slack = _JITTER * (cells.highs - cells.lows)
    home = (np.searchsorted(cells.lows - slack, targets) - 1).clip(min=0)
    inside = (targets > (cells.lows - slack)[home]) & (targets < (cells.highs + slack)[home])
    offset = targets - cells.centres[home]
    other = (home + np.where(offset > 0, 1, -1)).clip(0, cells.index.size - 1)
    gap = cells.lows[np.maximum(home, other)] - cells.highs[np.minimum(home, other)]
    span = np.abs(cells.centres[other] - cells.centres[home])
    share = np.divide(np.abs(offset), span, out=np.zeros_like(span), where=(other != home) & (gap < span / 4))
    return np.array([home, other]), np.array([1 - share, share]) * inside
