"""Reading what habitats are made from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import shapely
from sqlalchemy import Connection

from shoalcast.advice.rules.areas.polygons import read_areas
from shoalcast.config.settings import HabitatSettings, RegionSettings
from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.known_ocean import Ocean
from shoalcast.db.rasters import read_rasters
from shoalcast.logbooks.importing import logbook_bytes
from shoalcast.ocean.opening import StoredOcean
from shoalcast.ocean.tables import field_tiles
from shoalcast.research.habitat.basin import EVERYWHERE, MEDITERRANEAN
from shoalcast.research.habitat.labels import Labels, label_cells
from shoalcast.research.habitat.layers import Basin, LayerOptions, gather_layers
from shoalcast.research.habitat.occurrences import Occurrences, read_occurrences
from shoalcast.research.habitat.substrate import read_substrate

_BASINS = {None: None, "mediterranean": MEDITERRANEAN, "region": EVERYWHERE}
_OF_THE_SPECIES = {"occurrence", "species", "absences", "cell_size"}


@dataclass(frozen=True)
class Inputs:
    occurrences: Occurrences
    basin: Basin
    labels: Labels


def read_inputs(
    folder: Path,
    habitats: Mapping[str, HabitatSettings],
    regions: Mapping[str, RegionSettings],
    ocean_of: Callable[[str], Ocean],
) -> dict[str, Inputs]:
    """All at once, so that a fault in the last file shows before the first model is fitted. Layers are shared."""
    occurrences = {name: _occurrences(folder / settings.occurrence) for name, settings in habitats.items()}
    inputs: dict[str, Inputs] = {}
    basins: dict[str, Basin] = {}
    for name, settings in habitats.items():
        if (key := settings.model_dump_json(exclude=_OF_THE_SPECIES)) not in basins:
            options = _layer_options(folder, settings, regions[settings.region])
            basins[key] = gather_layers(ocean_of(settings.region), options)
        rows, stack = occurrences[name], basins[key].stack
        how = (settings.cell_size, settings.absences)
        try:
            labels = label_cells(rows.lat, rows.lon, rows.probability, stack.grid, stack.sea, *how)
        except ShoalcastError as error:
            raise ShoalcastError(f"{settings.occurrence}: {error}") from None
        inputs[name] = Inputs(rows, basins[key], labels)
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


def _layer_options(folder: Path, settings: HabitatSettings, region: RegionSettings) -> LayerOptions:
    return LayerOptions(
        fill_km=settings.fill_km,
        basin=_basin(folder, settings.basin),
        years=range(settings.years[0], settings.years[1] + 1) if settings.years else None,
        depths={name: variable.depths for name, variable in region.variables.items() if variable.depths},
        rivers=settings.rivers,
        substrate=read_substrate(folder / settings.substrate, settings.substrate_column, region.grid)
        if settings.substrate
        else {},
    )


def whole_ocean(connection: Connection, stored: StoredOcean, name: str, region: RegionSettings) -> Ocean:
    """Every variable of the region, with no cache: a habitat reads each field once, and they would fill the memory."""
    if absent := sorted(region.variables.keys() - stored.series.keys()):
        raise ShoalcastError(
            f"Region '{name}' has no fields of {', '.join(absent)}. Run `shoalcast ingest {name}`, or take out of the "
            "configuration what cannot be had."
        )

    def load(ids: Ints) -> Floats:
        return read_rasters(connection, field_tiles.c.field_id, ids.tolist(), region.grid).reshape(len(ids), -1)

    timelines = {variable: replace(timeline, load=load) for variable, timeline in stored.ocean.timelines.items()}
    return replace(stored.ocean, timelines=timelines)


def _basin(folder: Path, basin: str | None) -> shapely.Geometry | None:
    if basin is None or basin.lower() in _BASINS:
        return _BASINS[basin and basin.lower()]
    if not (folder / basin).exists():
        raise ShoalcastError(f'There is no {folder / basin}. `basin` is "mediterranean", "region" or a polygon file.')
    return shapely.union_all([area.outline for area in read_areas(folder / basin)])
