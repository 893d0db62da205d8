"""Outlines that are light enough to draw over a slow link. They decide nothing."""

import numpy as np
import shapely
from contourpy import FillType, contour_generator

from shoalcast.core.arrays import Bools
from shoalcast.core.grid import Grid
from shoalcast.core.shapes import Outline, as_geojson, polygons_in, wrapped

_DIGITS = 4
_SKETCH_CELLS = 0.02


def land_outline(water: Bools, grid: Grid) -> Outline:
    """The coast runs midway between wet and dry cells."""
    lons, lats = np.r_[grid.west, grid.lons, grid.east], np.r_[grid.south, grid.lats, grid.north]
    contours = contour_generator(lons, lats, np.pad(~water, 1, mode="edge"), fill_type=FillType.OuterOffset)
    points, offsets = contours.filled(0.5, 2)[:2]
    rings = (np.split(np.asarray(xy), np.asarray(ends)[1:-1]) for xy, ends in zip(points, offsets, strict=True))
    land = shapely.MultiPolygon([(outer, holes) for outer, *holes in rings])
    return _light(land if land.is_empty else wrapped(land), grid)


def sketch(outline: bytes, grid: Grid) -> Outline | None:
    """The part in and around the region, if there is one."""
    margin = grid.resolution
    frame = wrapped(shapely.box(grid.west - margin, grid.south - margin, grid.east + margin, grid.north + margin))
    near = shapely.make_valid(shapely.simplify(shapely.from_wkb(outline), grid.resolution * _SKETCH_CELLS)) & frame
    return _light(shapely.MultiPolygon(parts), grid) if (parts := polygons_in(near)) else None


def _light(shape: shapely.MultiPolygon, grid: Grid) -> Outline:
    parts = polygons_in(shapely.simplify(shape, grid.resolution * _SKETCH_CELLS))
    return as_geojson(shapely.transform(shapely.MultiPolygon(parts), lambda points: points.round(_DIGITS)).wkb)
