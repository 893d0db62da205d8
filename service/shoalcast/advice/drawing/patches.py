"""The cells of each ground: the good water around its best point."""

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.compiled import compiled
from shoalcast.core.grid import KM_PER_DEGREE, Grid
from shoalcast.core.ranking import REACH_KM, km_between, rank_cells, spacing_km

_NEARLY = 0.5
"""Within reach of a best point, water with this share of its priority belongs to it, even outside the best tenth."""


def find_patches(priorities: Floats, proven: Bools, grid: Grid) -> tuple[Ints, Ints, Ints]:
    """Each patch's map; all their cells; and where each patch starts among those, and the last one ends.

    A patch's cells are joined side to side. A map's best patch comes first, as does its best point. NaN is left out.
    """
    height = grid.resolution * KM_PER_DEGREE
    widths, maps, cells, sizes = height * np.cos(np.radians(grid.lats)), [], [], []
    for number, (priority, is_proven) in enumerate(zip(priorities, proven, strict=True)):
        peaks, good = rank_cells(grid, priority, is_proven)
        is_good = np.zeros(grid.size, bool)
        is_good[good] = True
        members, owners = _grow(peaks, priority.ravel(), is_good, is_proven.ravel(), widths, height, spacing_km(grid))
        maps.append(np.full(len(peaks), number))
        cells.append(members[np.argsort(owners, kind="stable")])
        sizes.append(np.bincount(owners))
    return np.concatenate(maps), np.concatenate(cells), np.append(0, np.concatenate(sizes).cumsum())


@compiled
def _grow(
    peaks: Ints, priority: Floats, good: Bools, proven: Bools, widths: Floats, height: float, radius: float
) -> tuple[Ints, Ints]:
    """Cells, each with the place of its peak: the one of its own kind that is fewest steps away."""
    columns, count = len(good) // len(widths), len(peaks)
    queue, owners, taken = np.empty(len(good), np.int64), np.empty(len(good), np.int64), np.zeros(len(good), np.bool_)
    for place, peak in enumerate(peaks):
        queue[place], owners[place], taken[peak] = peak, place, True
    head = 0
    while head < count:
        cell, peak = queue[head], peaks[owners[head]]
        west, east = cell - (cell % columns > 0), cell + (cell % columns < columns - 1)
        for side in (cell - columns, cell + columns, west, east):
            if 0 <= side < len(good) and not taken[side] and proven[side] == proven[peak]:
                km = km_between(peak, side, columns, widths, height)
                if (good[side] and km <= radius) or (priority[side] >= _NEARLY * priority[peak] and km <= REACH_KM):
                    queue[count], owners[count], taken[side] = side, owners[head], True
                    count += 1
        head += 1
    return queue[:count], owners[:count]
