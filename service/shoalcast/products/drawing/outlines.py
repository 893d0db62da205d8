"""The outlines of patches of water. Tracing their edges is far quicker than a union of their cells."""

import numpy as np
import shapely

from shoalcast.core.arrays import Bools, Ints
from shoalcast.core.compiled import compiled
from shoalcast.core.grid import Grid
from shoalcast.core.variables import DETAIL_FACTOR
from shoalcast.products.shapes import wrapped

_WET = -1


def outlines_of(cells: Ints, starts: Ints, grid: Grid, water: Bools) -> list[bytes]:
    """A multipolygon's WKB for the cells between each two starts. `water` is on the finer grid."""
    rows, columns = np.divmod(cells, grid.columns)
    boxes = np.column_stack(
        [edge.reduceat(axis, starts[:-1]) for edge in (np.minimum, np.maximum) for axis in (rows, columns)]
    )
    corners, ends = np.empty((5 * DETAIL_FACTOR**2 * len(cells), 2), np.int32), np.zeros(3, np.int64)
    offsets = np.zeros((3, DETAIL_FACTOR**2 * len(cells) + 1), np.int64)
    _trace_all(rows, columns, starts, boxes, water, corners, offsets, ends)
    points = np.array([grid.west, grid.south]) + corners[: ends[0]] * (grid.resolution / DETAIL_FACTOR)
    nesting = (offsets[0, : ends[1] + 1], offsets[1, : ends[2] + 1], offsets[2, : len(starts)])
    shapes = shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, points.round(7), nesting)
    for place in np.flatnonzero((np.abs(shapely.bounds(shapes)) > 180).any(axis=1)):
        shapes[place] = wrapped(shapes[place])
    return shapely.to_wkb(shapes).tolist()


@compiled
def _trace_all(
    rows: Ints, columns: Ints, starts: Ints, boxes: Ints, water: Bools, corners: Ints, offsets: Ints, ends: Ints
) -> None:
    """`ends` counts the corners, rings and polygons. `offsets` has the end of each ring, polygon and patch."""
    for patch in range(len(boxes)):
        # A window on the finer grid, with a dry border.
        south, west = boxes[patch, 0] * DETAIL_FACTOR - 1, boxes[patch, 1] * DETAIL_FACTOR - 1
        width = (boxes[patch, 3] + 1) * DETAIL_FACTOR - west + 1
        part = np.zeros(((boxes[patch, 2] + 1) * DETAIL_FACTOR - south + 1) * width, np.int64)
        for cell in range(starts[patch], starts[patch + 1]):
            for row in range(rows[cell] * DETAIL_FACTOR, (rows[cell] + 1) * DETAIL_FACTOR):
                for column in range(columns[cell] * DETAIL_FACTOR, (columns[cell] + 1) * DETAIL_FACTOR):
                    part[(row - south) * width + column - west] = _WET * water[row, column]
        members, traced = np.empty(len(part), np.int64), np.zeros(len(part), np.int64)
        for first in range(len(part)):
            if part[first] == _WET:
                # The first spot is the southernmost, so the shell comes before the holes.
                for member in range(_flood(part, width, first, members)):
                    spot = members[member]
                    if part[spot - width] != first and not traced[spot]:
                        ends[0] = _ring(part, width, spot, traced, south, west, corners, ends[0])
                        ends[1] += 1
                        offsets[0, ends[1]] = ends[0]
                ends[2] += 1
                offsets[1, ends[2]] = ends[1]
        offsets[2, patch + 1] = ends[2]


@compiled
def _flood(part: Ints, width: int, first: int, members: Ints) -> int:
    """Marks with `first` the wet spots that are joined to it side by side, lists them, and counts them."""
    part[first], members[0], head, count = first, first, 0, 1
    while head < count:
        for step in (1, width, -1, -width):
            spot = members[head] + step
            if part[spot] == _WET:
                part[spot], members[count], count = first, spot, count + 1
        head += 1
    return count


@compiled
def _ring(part: Ints, width: int, start: int, traced: Ints, south: int, west: int, corners: Ints, count: int) -> int:
    """Walks from a spot's south side with the water on the left, and adds each turn to the `count` corners so far.

    Where two spots meet only at a corner it turns right, so that no ring touches itself.
    """
    steps, own, spot, heading, first = (1, width, -1, -width), part[start], start, 0, count
    while True:
        traced[spot] |= heading == 0
        ahead, right = spot + steps[heading], (heading + 3) % 4
        if part[ahead] == own and part[ahead + steps[right]] != own:
            spot = ahead
        else:
            corners[count, 0] = west + spot % width + (heading < 2)
            corners[count, 1] = south + spot // width + (0 < heading < 3)
            count += 1
            turns_right = part[ahead + steps[right]] == own
            spot, heading = (ahead + steps[right], right) if turns_right else (spot, (heading + 1) % 4)
        if spot == start and heading == 0:
            corners[count, 0], corners[count, 1] = corners[first, 0], corners[first, 1]
            return count + 1
