"""The outlines of patches of water: each patch's cells, less the land in them."""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from shoalcast.core.arrays import Bools, Ints
from shoalcast.core.grid import Grid
from shoalcast.core.shapes import wrapped
from shoalcast.core.variables import DETAIL_FACTOR


def outlines_of(cells: Ints, starts: Ints, grid: Grid, water: Bools) -> list[bytes]:
    """A multipolygon's WKB for the cells between each two starts. `water` is on the finer grid."""
    patch = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    rows, columns = np.divmod(cells, grid.columns)
    south, west, fine = rows * DETAIL_FACTOR, columns * DETAIL_FACTOR, grid.refined(DETAIL_FACTOR)
    shapes = _joined_squares(fine, south, west, DETAIL_FACTOR, patch)

    land = ~water.reshape(grid.rows, DETAIL_FACTOR, grid.columns, DETAIL_FACTOR)[rows, :, columns, :]
    if land.any():
        cell, north, east = np.nonzero(land)
        coastal, owner = np.unique(patch[cell], return_inverse=True)
        ashore = _joined_squares(fine, south[cell] + north, west[cell] + east, 1, owner)
        shapes[coastal] = _tidied(shapes[coastal] - ashore)

    whole = shapely.get_type_id(shapes) == shapely.GeometryType.POLYGON
    shapes[whole] = shapely.multipolygons(shapes[whole, np.newaxis])
    for place in np.flatnonzero((np.abs(shapely.bounds(shapes)) > 180).any(axis=1)):
        shapes[place] = wrapped(shapes[place])
    return shapely.to_wkb(shapes).tolist()


def _joined_squares(grid: Grid, south: Ints, west: Ints, side: int, owner: Ints) -> np.ndarray:
    """The union of each owner's squares, which are `side` cells wide. Owners are numbered from zero, in order."""
    lons = (grid.west + np.arange(grid.columns + 1) * grid.resolution).round(7)
    lats = (grid.south + np.arange(grid.rows + 1) * grid.resolution).round(7)
    _, first, counts = np.unique(owner, return_index=True, return_counts=True)

    # Most patches fill their bounding box, which is far quicker to draw than a union.
    left, bottom = (np.minimum.reduceat(edge, first) for edge in (west, south))
    right, top = (np.maximum.reduceat(edge, first) + side for edge in (west, south))
    shapes = shapely.box(lons[left], lats[bottom], lons[right], lats[top])
    ragged = (right - left) * (top - bottom) > counts * side**2

    x, y = west[ragged[owner]], south[ragged[owner]]
    squares = shapely.box(lons[x], lats[y], lons[x + side], lats[y + side])
    each = np.split(squares, counts[ragged].cumsum())[:-1]
    shapes[ragged] = _tidied([shapely.coverage_union_all(own) for own in each])
    return shapes


def _tidied(shapes: ArrayLike) -> np.ndarray:
    """With no points along straight sides, and wound as GeoJSON asks."""
    return shapely.orient_polygons(shapely.simplify(shapes, 0, preserve_topology=False))
