"""Reading the classes of the seabed, from polygons or a raster."""

import re
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import rasterio
import shapely
from rasterio.vrt import WarpedVRT

from shoalcast.advice.rules.areas.polygons import read_areas
from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.research.habitat.basin import cells_within

MOST_CLASSES = 40


def read_substrate(path: Path, column: str | None, grid: Grid) -> dict[str, Bools]:
    """The cells of each class."""
    if not path.exists():
        raise ShoalcastError(f"There is no {path}. Correct `substrate`.")
    classes = _polygon_classes(path, column, grid) if column else _raster_classes(path, grid)
    if not (found := {name: cells for name, cells in sorted(classes.items()) if cells.any()}):
        raise ShoalcastError(f"{path.name} has nothing inside {grid}. Check its coordinate system.")
    return found


def _polygon_classes(path: Path, column: str, grid: Grid) -> dict[str, Bools]:
    classes = defaultdict(list)
    for area in read_areas(path, name_from=column):
        # A polygon with no class is named after its file, and stays unmapped.
        if not re.fullmatch(rf"{re.escape(path.stem)} \d+", area.name):
            classes[area.name].append(area.outline)
    _refuse_many(path, len(classes))
    return {name: cells_within(grid, shapely.union_all(outlines)) for name, outlines in classes.items()}


def _raster_classes(path: Path, grid: Grid) -> dict[str, Bools]:
    try:
        with warnings.catch_warnings(action="ignore"), rasterio.open(path) as file:
            if file.count != 1 or file.transform.is_identity:
                raise ShoalcastError(f"{path.name} is not one georeferenced band. Export the classes as a GeoTIFF.")
            # GDAL does not wrap longitudes, and the file may count them from -180 or from 0.
            codes = np.fmax.reduce([_warped(file, grid, grid.west + turn) for turn in (-360, 0, 360)])
    except rasterio.errors.RasterioError as error:
        raise ShoalcastError(
            f"{path.name} cannot be read as a raster. If it holds polygons, name their class in `substrate_column`."
        ) from error
    _refuse_many(path, len(kinds := np.unique(codes[np.isfinite(codes)])))
    return {f"{kind:.10g}": codes == kind for kind in kinds}


def _warped(file: rasterio.DatasetReader, grid: Grid, west: float) -> Floats:
    placing = rasterio.Affine(grid.resolution, 0, west, 0, -grid.resolution, grid.north)
    onto = {"crs": "EPSG:4326", "transform": placing, "width": grid.columns, "height": grid.rows}
    with WarpedVRT(file, src_crs=file.crs or "EPSG:4326", dtype="float64", nodata=np.nan, **onto) as warped:
        return warped.read(1)[::-1]


def _refuse_many(path: Path, classes: int) -> None:
    if classes > MOST_CLASSES:
        raise ShoalcastError(
            f"{path.name} has {classes:,} classes of substrate, and the limit is {MOST_CLASSES}. Use a coarser "
            "classification. A measured quantity belongs among the region's variables."
        )
