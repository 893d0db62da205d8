"""Gathering a region's fields into the layers of one basin."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid, distance_km, positions_km
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.variables import BUILT_IN, DEPTH_DETAIL, DETAIL_FACTOR
from shoalcast.research.habitat import mediterranean
from shoalcast.research.habitat.basin import MEDITERRANEAN, basin_of, cells_within, sea_of
from shoalcast.research.habitat.card import LayerSummary
from shoalcast.research.habitat.features.catalogue import Layer, LayerStack
from shoalcast.research.habitat.months import Monthly, monthly_means

STATIC = "static"
_SHORE_DEGREES = 0.25


@dataclass(frozen=True)
class LayerOptions:
    """What to gather."""

    fill_km: float
    basin: shapely.Geometry | None = None
    """None is the Mediterranean if most of the region's sea lies in it, and otherwise all of that sea."""
    years: range | None = None
    depths: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """For the variables that are means over a range of depths."""
    rivers: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    substrate: Mapping[str, Bools] = field(default_factory=dict)
    """The cells of each class."""


@dataclass(frozen=True)
class Basin:
    stack: LayerStack
    name: str
    land: Bools
    inventory: list[LayerSummary]


def gather_layers(ocean: Ocean, options: LayerOptions) -> Basin:
    grid, anywhere = ocean.grid, sea_of(ocean, options.depths)
    basin, sea = basin_of(grid, anywhere, options.basin)
    shore = ndimage.maximum_filter(sea, 2 * round(_SHORE_DEGREES / grid.resolution) + 1) & ~anywhere
    covered = sea | shore
    layers, inventory, places = {}, [], positions_km(*grid.centres(np.flatnonzero(covered)))
    for name in [*ocean.timelines, *(name for name in ocean.static if name != DEPTH_DETAIL)]:
        found, span = _monthly(ocean, name, covered, options.years), options.depths.get(name)
        # A mean below the surface does not exist over a shallower seabed.
        wanted = sea & (ocean.static.get("depth", 0) > span[0]) if span else sea
        filled = _fill(found.values, places, wanted[covered], options.fill_km)
        level = f"{span[0]:g}-{span[1]:g} m" if span else STATIC if name in ocean.static else "surface"
        layers[name] = Layer(_predictor(name, ocean) if span else name, level, found.values, found.years)
        inventory.append(_described(name, layers[name], sea[covered], found.held, filled))
    for name, predictor, values in _derived(grid, anywhere, sea, options):
        if name not in layers:
            at_sea = np.full((len(places), 1), np.nan, np.float32)
            at_sea[sea[covered], 0] = values
            layers[name] = Layer(predictor, STATIC, at_sea)
            inventory.append(_described(name, layers[name], sea[covered], 1, 0))
    if (relief := ocean.static.get(DEPTH_DETAIL)) is not None:
        relief = np.where(np.kron(sea, np.ones((DETAIL_FACTOR, DETAIL_FACTOR), bool)), relief, np.nan)
    return Basin(LayerStack(grid, sea, covered, layers, relief), basin, ~anywhere, inventory)


def _monthly(ocean: Ocean, name: str, cells: Bools, years: range | None) -> Monthly:
    if name in ocean.static:
        return Monthly(ocean.static[name][cells][:, None], None, 1)
    if found := monthly_means(ocean.timelines[name], np.flatnonzero(cells), years):
        return found
    span = f" from {years[0]} to {years[-1]}" if years else " but forecasts"
    raise ShoalcastError(f"'{name}' has no fields{span}. Ingest those years, or change the habitat's `years`.")


def _fill(values: Floats, places: Floats, wanted: Bools, reach_km: float) -> int:
    """Gives empty cells the values of the nearest one in the basin, if that is within reach. Returns how many."""
    known = np.isfinite(values[:, 0])
    if not len(gaps := np.flatnonzero(wanted & ~known)) or not known.any():
        return 0
    km, nearest = KDTree(places[known]).query(places[gaps], distance_upper_bound=reach_km)
    reached = np.isfinite(km)
    values[gaps[reached]] = values[np.flatnonzero(known)[nearest[reached]]]
    return int(reached.sum())


def _predictor(name: str, ocean: Ocean) -> str:
    """`salinity_deep` counts with `salinity`."""
    stems = (other for other in (*ocean.timelines, *ocean.static, *BUILT_IN) if name.startswith(f"{other}_"))
    return max(stems, key=len, default=name)


def _derived(grid: Grid, anywhere: Bools, sea: Bools, options: LayerOptions) -> list[tuple[str, str, Floats]]:
    lat, lon = grid.centres(np.flatnonzero(sea))
    found = []
    if len(shore := np.flatnonzero(ndimage.binary_dilation(anywhere) & ~anywhere)):
        shore_lat, shore_lon = grid.centres(shore)
        nearest = KDTree(positions_km(shore_lat, shore_lon)).query(positions_km(lat, lon))[1]
        found.append(
            ("coast_distance", "coast_distance", distance_km(lat, lon, shore_lat[nearest], shore_lon[nearest]))
        )
    if rivers := options.rivers or (
        mediterranean.RIVERS if cells_within(grid, MEDITERRANEAN)[sea].mean() > 0.5 else {}
    ):
        km = np.min([distance_km(lat, lon, *mouth) for mouth in rivers.values()], axis=0)
        found.append(("river_distance", "river_distance", km))
    mapped = np.any(list(options.substrate.values()), axis=0)
    for kind, cells in options.substrate.items():
        found.append((f"substrate_{kind}", "substrate", np.where(mapped, cells, np.nan)[sea]))
    return found


def _described(name: str, layer: Layer, sea: Bools, held: int, filled: int) -> LayerSummary:
    months, years = layer.values.shape[1], layer.years
    span = f"{years[0]}-{years[-1]}" if years else "climatology" if months > 1 else STATIC if held == 1 else "mean"
    held_months = None if layer.level == STATIC else held
    missing = float(np.isnan(layer.values[sea, 0]).mean())
    return LayerSummary(name, layer.predictor, layer.level, span, held_months, filled / int(sea.sum()), missing)
