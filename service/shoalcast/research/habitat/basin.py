"""Which cells are sea, and which of those are to be mapped."""

from collections.abc import Container
from typing import Any

import numpy as np
import shapely
from scipy import ndimage

from shoalcast.core.arrays import Bools
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid, wrap_longitude
from shoalcast.core.known_ocean import Ocean
from shoalcast.research.habitat import mediterranean

MEDITERRANEAN = shapely.Polygon(mediterranean.OUTLINE)
EVERYWHERE = shapely.box(-180, -90, 180, 90)


def basin_of(grid: Grid, sea: Bools, area: shapely.Geometry | None) -> tuple[str, Bools]:
    """What to call the basin, and its cells."""
    inside = sea & cells_within(grid, area or MEDITERRANEAN)
    if sea.any() and (area is EVERYWHERE or (area is None and 2 * inside.sum() <= sea.sum())):
        return "the region's sea", sea
    if not inside.any():
        raise ShoalcastError(f"The basin holds none of the sea in {grid}. Check `basin` and the region's bbox.")
    return "the Mediterranean" if area is None or area is MEDITERRANEAN else "the basin", inside


def sea_of(ocean: Ocean, subsurface: Container[str]) -> Bools:
    """By depth or else by the layer with the longest coast, since a coarse layer spills over land."""
    if "depth" in ocean.static:
        return np.isfinite(ocean.static["depth"])
    seas: dict[str, Any] = {name: np.isfinite(values) for name, values in ocean.static.items()}
    for name, timeline in ocean.timelines.items():
        spread = timeline.ids[:: max(1, len(timeline.ids) // 24)]
        seas[name] = np.isfinite(timeline.load(spread)).any(axis=0).reshape(ocean.grid.shape)
    surface = [sea for name, sea in seas.items() if name not in subsurface] or list(seas.values())
    return max(surface, key=lambda sea: sum(np.diff(ndimage.binary_fill_holes(sea), axis=k).sum() for k in (0, 1)))


def cells_within(grid: Grid, area: shapely.Geometry) -> Bools:
    return shapely.intersects_xy(area, wrap_longitude(grid.lons)[None], grid.lats[:, None])
