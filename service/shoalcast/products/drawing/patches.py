"""The best tenth of a map, cut into places that a boat can steer for."""

import math

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.compiled import compiled
from shoalcast.core.grid import KM_PER_DEGREE, KM_PER_MILE, Grid

MOST_GROUNDS = 60
_SHARE = 0.1
_RADIUS_KM = 30 * KM_PER_MILE
_LEAST_RADIUS_CELLS = 1.5


def find_patches(chances: Floats, grid: Grid) -> tuple[Ints, Ints, Ints]:
    """Each patch's map; all their cells; and where each patch starts among those, and the last one ends.

    A patch's cells are joined side to side. A map's best patch comes first, as does its best cell. NaN is left out.
    """
    radius = max(_LEAST_RADIUS_CELLS, _RADIUS_KM / (grid.resolution * KM_PER_DEGREE))
    narrowing, cells, keys = np.cos(np.radians(grid.lats)), [], []
    for number, chance in enumerate(chances):
        best = _best_share(chance.ravel())
        ranks = _patch_ranks(best, grid.columns, narrowing, radius) if len(best) else best
        cells.append(best[kept := ranks < MOST_GROUNDS])
        keys.append(number * MOST_GROUNDS + ranks[kept])
    patch = np.concatenate(keys)
    sizes = np.bincount(patch)
    found = np.flatnonzero(sizes)
    order = np.argsort(patch, kind="stable")
    return found // MOST_GROUNDS, np.concatenate(cells)[order], np.append(0, sizes[found].cumsum())


def _best_share(chance: Floats) -> Ints:
    """Best first, and in the order of the cells where they tie."""
    count, worse = math.ceil(np.count_nonzero(chance == chance) * _SHARE), -chance
    near = np.flatnonzero(worse <= np.partition(worse, count - 1)[count - 1])
    return near[np.argsort(worse[near], kind="stable")[:count]]


@compiled
def _patch_ranks(best: Ints, columns: int, narrowing: Floats, radius: float) -> Ints:
    """A cell beyond the reach of all better peaks is a peak. Each cell then joins the peak fewest steps away."""
    owner, queue = np.full(len(narrowing) * columns, -2), np.empty(len(best), np.int64)
    for cell in best:
        owner[cell] = -1
    peaks, count = np.empty(len(best), np.int64), 0
    for cell in best:
        if owner[cell] < 0:
            peaks[count] = queue[0] = owner[cell] = cell
            count += 1
            _spread(queue, np.intp(1), owner, columns, narrowing[cell // columns], radius)
    for cell in best:
        owner[cell] = -1
    for peak in range(count):
        queue[peak], owner[peaks[peak]] = peaks[peak], peak
    _spread(queue, count, owner, columns, 1.0, np.inf)
    ranks, rank_of, ranked = np.empty(len(best), np.int64), np.full(count, -1), 0
    for place in range(len(best)):
        peak = owner[best[place]]
        if rank_of[peak] < 0:
            rank_of[peak], ranked = ranked, ranked + 1
        ranks[place] = rank_of[peak]
    return ranks


@compiled
def _spread(queue: Ints, length: int | np.intp, owner: Ints, columns: int, narrowing: float, radius: float) -> None:
    """From the queued cells to those with no owner (-1). Within a finite radius of the first, it takes others' too."""
    row, column, head = queue[0] // columns, queue[0] % columns, 0
    while head < length:
        cell, head = queue[head], head + 1
        west, east = cell - (cell % columns > 0), cell + (cell % columns < columns - 1)
        for side in (cell - columns, cell + columns, west, east):
            if not 0 <= side < len(owner) or owner[side] == -2 or owner[side] == owner[cell]:
                continue
            squared = (side // columns - row) ** 2 + ((side % columns - column) * narrowing) ** 2
            if squared <= radius**2 and (owner[side] == -1 or radius < np.inf):
                owner[side], queue[length], length = owner[cell], side, length + 1
