"""Depth, and the relief inside a cell."""

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.grid import KM_PER_DEGREE
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.variables import DEPTH_DETAIL, DETAIL_FACTOR
from shoalcast.forecast.features.table import Table

SPOT_OFFSETS = (np.mgrid[:DETAIL_FACTOR, :DETAIL_FACTOR].reshape(2, -1) + 0.5) / DETAIL_FACTOR - 0.5
"""How far north and east of a cell's centre each of its spots lies, in cells."""


def static_values(ocean: Ocean, variable: str, cells: Ints) -> Floats:
    if variable not in ocean.static:
        return np.full(len(cells), np.nan, np.float32)
    return ocean.static[variable].ravel()[cells]


def spot_depths(ocean: Ocean, cells: Ints) -> Floats:
    """Shaped (cells, spots); NaN on land. A cell with no detail is flat."""
    flat = np.repeat(static_values(ocean, "depth", cells)[:, None], DETAIL_FACTOR**2, axis=1)
    if DEPTH_DETAIL not in ocean.static:
        return flat
    row, column = np.divmod(cells, ocean.grid.columns)
    blocks = ocean.static[DEPTH_DETAIL].reshape(ocean.grid.rows, DETAIL_FACTOR, ocean.grid.columns, DETAIL_FACTOR)
    depths = blocks[row, :, column, :].reshape(flat.shape)
    return np.where(np.isnan(depths).all(axis=1, keepdims=True), flat, depths)


def seabed_features(ocean: Ocean, cells: Ints) -> Table:
    """Metres, and metres per km for the slope. Land counts as sea level for the slope alone."""
    depths = spot_depths(ocean, cells)
    least, most = np.fmin.reduce(depths, axis=1), np.fmax.reduce(depths, axis=1)
    north, east = ((np.nan_to_num(depths) * steps).sum(axis=1) / (steps**2).sum() for steps in SPOT_OFFSETS)
    east /= np.cos(np.radians(ocean.grid.centres(cells)[0]))
    slope = np.hypot(north, east) / (ocean.grid.resolution * KM_PER_DEGREE)
    return {
        "depth:value": static_values(ocean, "depth", cells),
        "depth:least": least,
        "depth:range": most - least,
        "depth:slope": np.where(np.isnan(least), np.nan, slope),
    }
