"""The outlines of patches of water: each patch's cells, less the land in them."""

import numpy as np
import shapely

from shoalcast.core.arrays import Bools, Ints
from shoalcast.core.grid import Grid
from shoalcast.core.variables import DETAIL_FACTOR
from shoalcast.products.shapes import wrapped


def outlines_of(cells: Ints, starts: Ints, grid: Grid, water: Bools) -> list[bytes]:
    """A multipolygon's WKB for the cells between each two starts. `water` is on the finer grid."""
    # Until the end, positions are whole steps of the finer grid, so that shared edges match exactly.
    patch = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    rows, columns = np.divmod(cells, grid.columns)
    south, west = rows * DETAIL_FACTOR, columns * DETAIL_FACTOR
    shapes = _joined_squares(south, west, DETAIL_FACTOR, patch)

    land = ~water.reshape(grid.rows, DETAIL_FACTOR, grid.columns, DETAIL_FACTOR)[rows, :, columns, :]
    if land.any():
        cell, north, east = np.nonzero(land)
        coastal, owner = np.unique(patch[cell], return_inverse=True)
        shapes[coastal] -= _joined_squares(south[cell] + north, west[cell] + east, 1, owner)

    # A single cell has only its corners. Larger patches have needless points along their straight sides.
    larger = shapely.get_num_coordinates(shapes) > 5
    shapes[larger] = shapely.simplify(shapes[larger], 0, preserve_topology=False)
    step = grid.resolution / DETAIL_FACTOR
    shapes = shapely.transform(shapes, lambda points: ((grid.west, grid.south) + points * step).round(7))
    polygons, owner = shapely.get_parts(shapely.orient_polygons(shapes), return_index=True)
    shapes = shapely.multipolygons(polygons, indices=owner)
    for place in np.flatnonzero((np.abs(shapely.bounds(shapes)) > 180).any(axis=1)):
        shapes[place] = wrapped(shapes[place])
    return shapely.to_wkb(shapes).tolist()


def _joined_squares(south: Ints, west: Ints, side: int, owner: Ints) -> np.ndarray:
    """The union of each owner's squares. Owners are numbered from zero, in order."""
    squares = shapely.box(west, south, west + side, south + side)
    _, first, counts = np.unique(owner, return_index=True, return_counts=True)
    shapes = squares[first]
    for place in np.flatnonzero(counts > 1):
        shapes[place] = shapely.coverage_union_all(squares[first[place] : first[place] + counts[place]])
    return shapes
