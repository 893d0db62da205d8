"""Reading what habitats are made from."""

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import rasterio
import shapely
from rasterio.vrt import WarpedVRT

from shoalcast.config.settings import HabitatSettings
from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.db.rasters import read_rasters
from shoalcast.db.tables.ocean import field_tiles
from shoalcast.habitat.labels import Labels, label_cells
from shoalcast.habitat.waters import EVERYWHERE, MEDITERRANEAN, Gathered, Survey, cells_within, gather
from shoalcast.jobs.ocean import open_ocean
from shoalcast.jobs.project import Project
from shoalcast.observations.occurrences import Occurrences, read_occurrences
from shoalcast.products.areas.polygons import read_areas

MOST_CLASSES = 40
_BASINS = {None: None, "mediterranean": MEDITERRANEAN, "region": EVERYWHERE}
_OF_THE_SPECIES = {"occurrence", "species", "absences", "cell_size"}


@dataclass(frozen=True)
class Inputs:
    occurrences: Occurrences
    gathered: Gathered
    labels: Labels


def read_inputs(project: Project, habitats: Mapping[str, HabitatSettings]) -> dict[str, Inputs]:
    """All at once, so that a fault in the last file shows before the first model is fitted. Layers are shared."""
    occurrences = {name: _occurrences(project.folder / settings.occurrence) for name, settings in habitats.items()}
    inputs: dict[str, Inputs] = {}
    surveyed: dict[str, Gathered] = {}
    for name, settings in habitats.items():
        if (survey := settings.model_dump_json(exclude=_OF_THE_SPECIES)) not in surveyed:
            surveyed[survey] = _gathered(project, settings)
        rows, waters = occurrences[name], surveyed[survey].waters
        how = (settings.cell_size, settings.absences)
        try:
            labels = label_cells(rows.lat, rows.lon, rows.probability, waters.grid, waters.sea, *how)
        except ShoalcastError as error:
            raise ShoalcastError(f"{settings.occurrence}: {error}") from None
        inputs[name] = Inputs(rows, surveyed[survey], labels)
    return inputs


def _occurrences(path: Path) -> Occurrences:
    if not path.is_file():
        raise ShoalcastError(
            f"There is no {path}. Save the species' CSV from www.aquamaps.org there, or correct `occurrence`."
        )
    try:
        return read_occurrences(path.read_bytes())
    except ShoalcastError as error:
        raise ShoalcastError(f"{path.name}: {error}") from None


def _gathered(project: Project, settings: HabitatSettings) -> Gathered:
    region = project.settings.region[settings.region]
    survey = Survey(
        fill_km=settings.fill_km,
        basin=_basin(project.folder, settings.basin),
        years=range(settings.years[0], settings.years[1] + 1) if settings.years else None,
        depths={name: variable.depths for name, variable in region.variables.items() if variable.depths},
        rivers=settings.rivers,
        substrate=_substrate(project.folder / settings.substrate, settings.substrate_column, region.grid)
        if settings.substrate
        else {},
    )
    with project.db.read() as connection:
        stored = open_ocean(connection, project, settings.region)
        if absent := sorted(region.variables.keys() - stored.series.keys()):
            raise ShoalcastError(
                f"Region '{settings.region}' has no fields of {', '.join(absent)}. Run `shoalcast ingest "
                f"{settings.region}`, or take out of the configuration what cannot be had."
            )

        def load(ids: Ints) -> Floats:
            return read_rasters(connection, field_tiles.c.field_id, ids.tolist(), region.grid).reshape(len(ids), -1)

        # Each field is read once, and the usual loader would keep them all.
        timelines = {name: replace(timeline, load=load) for name, timeline in stored.ocean.timelines.items()}
        return gather(replace(stored.ocean, timelines=timelines), survey)


def _basin(folder: Path, basin: str | None) -> shapely.Geometry | None:
    if basin is None or basin.lower() in _BASINS:
        return _BASINS[basin and basin.lower()]
    if not (folder / basin).exists():
        raise ShoalcastError(f'There is no {folder / basin}. `basin` is "mediterranean", "region" or a polygon file.')
    return shapely.union_all([area.outline for area in read_areas(folder / basin)])


def _substrate(path: Path, column: str | None, grid: Grid) -> dict[str, Bools]:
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
    placing = rasterio.Affine(grid.resolution, 0, grid.west, 0, -grid.resolution, grid.north)
    onto = {"crs": "EPSG:4326", "transform": placing, "width": grid.columns, "height": grid.rows}
    try:
        with warnings.catch_warnings(action="ignore"), rasterio.open(path) as file:
            if file.count != 1 or file.transform.is_identity:
                raise ShoalcastError(f"{path.name} is not one georeferenced band. Export the classes as a GeoTIFF.")
            with WarpedVRT(file, src_crs=file.crs or "EPSG:4326", dtype="float64", nodata=np.nan, **onto) as warped:
                codes = warped.read(1)[::-1]
    except rasterio.errors.RasterioError as error:
        raise ShoalcastError(
            f"{path.name} cannot be read as a raster. If it holds polygons, name their class in `substrate_column`."
        ) from error
    _refuse_many(path, len(kinds := np.unique(codes[np.isfinite(codes)])))
    return {f"{kind:.10g}": codes == kind for kind in kinds}


def _refuse_many(path: Path, classes: int) -> None:
    if classes > MOST_CLASSES:
        raise ShoalcastError(
            f"{path.name} has {classes:,} classes of substrate, and the limit is {MOST_CLASSES}. Use a coarser "
            "classification. A measured quantity belongs among the region's variables."
        )
