"""Telling chunks that did not arrive from land."""

from dataclasses import dataclass

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.ocean.sources.copernicus.window import Window, chunk_starts

_SAME_POINT = 0.01
"""Degrees. The datasets of one product share a lattice, up to float32 rounding."""


@dataclass(frozen=True)
class StaticField:
    """A seabed or a mean sea level, on its dataset's own lattice."""

    lats: Floats
    lons: Floats
    values: Floats

    def on(self, window: Window) -> Floats:
        """NaN where this field has no such point."""
        padded = np.pad(self.values, (0, 1), constant_values=np.nan)
        return padded[np.ix_(_places(self.lats, window.lats), _places(self.lons, window.lons))]


def _places(points: Floats, wanted: Floats) -> Ints:
    places = np.searchsorted(points, wanted - _SAME_POINT).clip(max=points.size - 1)
    return np.where(np.abs(points[places] - wanted) <= _SAME_POINT, places, -1)


def open_water(seabed: StaticField | None, window: Window) -> Floats:
    """The least depth of each point and its neighbours, since masks differ a little along coasts. NaN if unsure."""
    if not seabed:
        return np.full((window.rows.size, window.columns.size), np.nan)
    depth = np.pad(seabed.on(window), 1, mode="edge")
    return np.minimum.reduce([depth[1:-1, 1:-1], depth[2:, 1:-1], depth[:-2, 1:-1], depth[1:-1, 2:], depth[1:-1, :-2]])


def has_holes(known: Bools, water: Floats, depths: Floats, row_chunks: Ints, column_chunks: Ints) -> Bools:
    """Whether each day has a chunk that lacks half its sea, or is empty on that day only."""

    def per_chunk(cells: Bools) -> Ints:
        counts = np.add.reduceat(cells, chunk_starts(column_chunks), axis=-1, dtype=np.int32)
        return np.add.reduceat(counts, chunk_starts(row_chunks), axis=-2)

    # A level just above the seabed may be masked.
    sea = water > 1.2 * depths[:, None, None] + 1
    found = per_chunk(known)
    return np.any((2 * found < per_chunk(sea)) | ((found == 0) & found.any(axis=0)), axis=(1, 2, 3))
