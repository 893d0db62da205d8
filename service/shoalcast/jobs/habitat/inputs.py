"""Reading what habitats are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import shapely

from shoalcast.config.settings import HabitatSettings
from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.db.rasters import read_rasters
from shoalcast.db.tables.ocean import field_tiles
from shoalcast.habitat.basin import EVERYWHERE, MEDITERRANEAN
from shoalcast.habitat.labels import Labels, label_cells
from shoalcast.habitat.waters import Gathered, Survey, gather
from shoalcast.jobs.fields.ocean import open_ocean
from shoalcast.jobs.habitat.substrate import read_substrate
from shoalcast.jobs.logbooks.catches import logbook_bytes
from shoalcast.jobs.project import Project
from shoalcast.observations.occurrences import Occurrences, read_occurrences
from shoalcast.products.areas.polygons import read_areas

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
        return read_occurrences(logbook_bytes(path))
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
        substrate=read_substrate(project.folder / settings.substrate, settings.substrate_column, region.grid)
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
