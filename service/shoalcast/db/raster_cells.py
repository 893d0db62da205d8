"""Reading some of a grid's cells from many rasters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Column, ColumnElement, Connection

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.grid import Grid
from shoalcast.db.rasters import _decode, _select, _tiles


def read_cells(
    connection: Connection,
    key: Column[Any],
    keys: Sequence[Any],
    grid: Grid,
    chosen: Bools,
    *where: ColumnElement[bool],
) -> Floats:
    """The first band where `chosen` is true, shaped (keys, cells), in tile order. Only their tiles are read."""
    parts = [np.empty((len(keys), 0), np.float32)]
    for number, tile in enumerate(_tiles(grid)):
        if (inside := chosen[tile.rows, tile.columns]).any():
            parts.append(values := np.full((len(keys), inside.sum()), np.nan, np.float32))
            for place, _, raster in _select(connection, key, keys, key.table.c.tile == number, *where):
                values[place] = _decode(tile, raster)[0][inside]
    return np.hstack(parts)
