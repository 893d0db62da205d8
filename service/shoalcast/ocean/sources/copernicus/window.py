"""The part of a dataset that a request needs, and how to cut its download along the store's chunks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.levels import Levels, choose_levels
from shoalcast.core.regrid import Regridder
from shoalcast.ocean.sources.base import Request
from shoalcast.ocean.sources.copernicus.listing import ChunkLayout

TILE_BYTES = 32 * 2**20
"""Held in memory at once."""
PIECE_BYTES = 4 * 2**30
"""Held in a temporary file at once."""


@dataclass(frozen=True)
class DownloadPlan:
    layout: ChunkLayout
    pieces: list[Ints]
    """Days that are downloaded together, because they share chunks."""
    chunks: int

    @property
    def megabytes(self) -> float:
        """Before compression."""
        layout = self.layout
        return self.chunks * layout.days * layout.per_day * layout.levels * layout.rows * layout.columns * 4 / 1e6


class Window:
    def __init__(self, subject: str, lats: Floats, lons: Floats, depths: Floats | None, request: Request) -> None:
        self.regrid = Regridder(lats, lons, request.grid, whole_cells=request.whole_cells)
        if not self.regrid.overlaps:
            raise ShoalcastError(
                f"{subject} covers {lons.min():.1f} to {lons.max():.1f}°E and {lats.min():.1f} to {lats.max():.1f}°N, "
                'which misses the region. Check `bbox`, or use `copernicus = "global"`.'
            )
        if depths is None and request.depths:
            raise ShoalcastError(f"{subject} has no depth levels for this variable. Remove `depths`.")
        self.rows, self.columns = self.regrid.rows, self.regrid.columns
        self.lats, self.lons = lats[self.rows], lons[self.columns]
        metres = np.zeros(1) if depths is None else depths
        try:
            self.levels: Levels = choose_levels(metres, request.depths)
        except ShoalcastError as error:
            raise ShoalcastError(f"{subject}: {error}") from None
        self.depths = metres[self.levels.indices]

    def agrees_with(self, other: "Window", step: float) -> bool:
        """The same levels, and the same extent to within two of the dataset's cells."""
        pairs = (self.lats, other.lats), (self.lons, other.lons)
        extent = all(abs(edge(ours) - edge(theirs)) <= 2 * step for ours, theirs in pairs for edge in (min, max))
        return extent and self.depths.size == other.depths.size and np.allclose(self.depths, other.depths, rtol=0.01)

    def plan(self, days: Sequence[int], layouts: Sequence[ChunkLayout]) -> DownloadPlan:
        """In whichever layout needs fewer chunks."""
        return min((self._plan(np.array(days), layout) for layout in layouts), key=lambda plan: plan.chunks)

    def tiles(self, days: Ints, layout: ChunkLayout) -> Iterator[tuple[slice, slice, slice]]:
        """Blocks of whole chunks, as slices of `days`, `rows` and `columns`."""
        numbers = self.columns // layout.columns, self.rows // layout.rows, (days - layout.first_day) // layout.days
        lengths = layout.columns, layout.rows, layout.days
        size = 4 * self.depths.size * math.prod(map(min, zip(lengths, map(len, numbers), strict=True)))
        size *= math.ceil(layout.per_day)
        cuts = []
        for chunk_numbers in numbers:
            starts = chunk_starts(chunk_numbers).tolist()
            together = min(len(starts), max(1, TILE_BYTES // size))
            size *= together
            edges = [*starts[::together], len(chunk_numbers)]
            cuts.append(list(map(slice, edges, edges[1:])))
        return product(cuts[2], cuts[1], cuts[0])

    def _plan(self, days: Ints, layout: ChunkLayout) -> DownloadPlan:
        most = max(1, PIECE_BYTES // (4 * self.rows.size * self.columns.size))
        # Layouts of single maps have no long chunks to follow, but a piece is also what an interruption loses.
        span = layout.days * math.ceil(64 / layout.days)
        groups = np.split(days, chunk_starts((days - layout.first_day) // span)[1:]) if days.size > 64 else [days]
        pieces = [piece for group in groups for piece in np.array_split(group, math.ceil(group.size / most))]
        across = math.prod(
            chunk_starts(places // length).size
            for places, length in (
                (self.levels.indices, layout.levels),
                (self.rows, layout.rows),
                (self.columns, layout.columns),
            )
        )
        along = sum(chunk_starts((piece - layout.first_day) // layout.days).size for piece in pieces)
        return DownloadPlan(layout, pieces, across * along)


def chunk_starts(chunk_numbers: Ints) -> Ints:
    return np.unique(chunk_numbers, return_index=True)[1]
