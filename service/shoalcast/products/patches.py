"""The best tenth of a map, cut into places that a boat can steer for."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.grid import KM_PER_DEGREE, Grid
from shoalcast.products.shapes import KM_PER_MILE

MOST_GROUNDS = 60
_SHARE = 0.1
_RADIUS_KM = 30 * KM_PER_MILE
_LEAST_RADIUS_CELLS = 1.5


def find_patches(chance: Floats, grid: Grid) -> list[list[int]]:
    """Each patch's cells, joined side to side. The best patch comes first, as does its best cell. NaN is left out."""
    flat = chance.ravel()
    best = np.argsort(-flat, kind="stable")[: math.ceil(np.isfinite(flat).sum() * _SHARE)].tolist()
    order = {cell: place for place, cell in enumerate(best)}
    sides = {cell: [side for side in _sides(cell, grid.columns) if side in order] for cell in best}
    peaks: list[int] = []
    served: set[int] = set()
    for cell in best:
        if cell not in served:
            peaks.append(cell)
            served.update(_spread([cell], sides, _within_radius(cell, grid)))
    owners = _spread(peaks, sides, lambda _: True)
    patches: dict[int, list[int]] = {}
    for cell in best:
        patches.setdefault(owners[cell], []).append(cell)
    return list(patches.values())[:MOST_GROUNDS]


def _sides(cell: int, columns: int) -> list[int]:
    column = cell % columns
    return [cell - columns, cell + columns, *[cell - 1] * (column > 0), *[cell + 1] * (column < columns - 1)]


def _within_radius(peak: int, grid: Grid) -> Callable[[int], bool]:
    row, column = divmod(peak, grid.columns)
    narrowing = math.cos(math.radians(grid.south + (row + 0.5) * grid.resolution))
    radius = max(_LEAST_RADIUS_CELLS, _RADIUS_KM / (grid.resolution * KM_PER_DEGREE))
    return lambda cell: math.hypot(cell // grid.columns - row, (cell % grid.columns - column) * narrowing) <= radius


def _spread(starts: list[int], sides: dict[int, list[int]], allowed: Callable[[int], bool]) -> dict[int, int]:
    """For each cell that can be reached, the start that is fewest steps away."""
    owners, queue = {start: start for start in starts}, deque(starts)
    while queue:
        cell = queue.popleft()
        for side in sides[cell]:
            if side not in owners and allowed(side):
                owners[side] = owners[cell]
                queue.append(side)
    return owners
