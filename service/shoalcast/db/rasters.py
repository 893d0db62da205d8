"""Grids as tiled rasters, in PostGIS's raster WKB."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from sqlalchemy import Column, ColumnElement, Connection, Table, select

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import Grid
from shoalcast.db.bulk import insert_many

TILE_SIDE = 128
_KEYS_A_QUERY = 2000
_FLOAT32_WITH_NODATA = 0x40 | 10
_HEADER = np.dtype(
    [("endian", "u1"), ("version", "<u2"), ("bands", "<u2"), ("placing", "<f8", 6), ("srid", "<i4"), ("size", "<u2", 2)]
)


@dataclass(frozen=True)
class _Tile:
    rows: slice
    columns: slice

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    def holds(self, rows: Ints, columns: Ints) -> Bools:
        in_rows = (self.rows.start <= rows) & (rows < self.rows.stop)
        return in_rows & (self.columns.start <= columns) & (columns < self.columns.stop)


@cache
def _tiles(grid: Grid) -> list[_Tile]:
    """Tiles break at 180°, so that SQL finds every cell at its usual longitude."""
    row_edges = [*range(0, grid.rows, TILE_SIDE), grid.rows]
    column_edges = sorted({*range(0, grid.columns, TILE_SIDE), int((grid.lons < 180).sum()), grid.columns})
    return [_Tile(slice(*rows), slice(*columns)) for rows in pairwise(row_edges) for columns in pairwise(column_edges)]


@cache
def _band(shape: tuple[int, int]) -> np.dtype[np.void]:
    return np.dtype([("type", "u1"), ("nodata", "<f4"), ("values", "<f4", shape)])


def _encode(grid: Grid, tile: _Tile, values: Floats) -> list[bytes]:
    west = grid.west + tile.columns.start * grid.resolution - 360 * (grid.lons[tile.columns.start] >= 180)
    placing = (grid.resolution, -grid.resolution, west, grid.south + tile.rows.stop * grid.resolution, 0, 0)
    rasters = np.empty(len(values), [("header", _HEADER), ("bands", _band(tile.shape), values.shape[1:2])])
    rasters["header"] = (1, 0, values.shape[1], placing, 4326, tile.shape[::-1])
    rasters["bands"]["type"], rasters["bands"]["nodata"] = _FLOAT32_WITH_NODATA, np.nan
    rasters["bands"]["values"] = values[..., tile.rows, tile.columns][..., ::-1, :]
    return rasters.view(f"V{rasters.itemsize}").tolist()


def _decode(tile: _Tile, raster: bytes) -> Floats:
    return np.frombuffer(raster, _band(tile.shape), offset=_HEADER.itemsize)["values"][:, ::-1]


def write_rasters(
    connection: Connection, table: Table, keys: Mapping[str, Sequence[Any]], grid: Grid, values: Floats
) -> None:
    """Store `values`, shaped (rasters, bands, rows, columns). Each column of `keys` has an entry for each raster."""
    for number, tile in enumerate(_tiles(grid)):
        rows = zip(*keys.values(), [number] * len(values), _encode(grid, tile, values), strict=True)
        insert_many(connection, table, [*keys, "tile", "rast"], rows)


def read_rasters(
    connection: Connection,
    key: Column[Any],
    keys: Sequence[Any],
    grid: Grid,
    *where: ColumnElement[bool],
    bands: int = 1,
) -> Floats:
    """Shaped (keys, bands, rows, columns); NaN for a key that has no raster."""
    values, tiles = np.full((len(keys), bands, *grid.shape), np.nan, np.float32), _tiles(grid)
    for place, number, raster in _select(connection, key, keys, *where):
        tile = tiles[number]
        values[place, :, tile.rows, tile.columns] = _decode(tile, raster)[:bands]
    return values


def read_cells(
    connection: Connection,
    key: Column[Any],
    keys: Sequence[Any],
    grid: Grid,
    cells: Ints,
    *where: ColumnElement[bool],
    bands: int = 1,
) -> Floats:
    """Shaped (keys, bands, cells); NaN for a key that has no raster. Only those cells' tiles are read."""
    values = np.full((len(keys), bands, len(cells)), np.nan, np.float32)
    rows, columns = np.divmod(cells, grid.columns)
    for number, tile in enumerate(_tiles(grid)):
        if len(inside := np.flatnonzero(tile.holds(rows, columns))):
            row, column = rows[inside] - tile.rows.start, columns[inside] - tile.columns.start
            for place, _, raster in _select(connection, key, keys, key.table.c.tile == number, *where):
                values[place][:, inside] = _decode(tile, raster)[:bands, row, column]
    return values


def _select(
    connection: Connection, key: Column[Any], keys: Sequence[Any], *where: ColumnElement[bool]
) -> Iterator[tuple[int, int, bytes]]:
    places = {value: place for place, value in enumerate(keys)}
    for start in range(0, len(keys), _KEYS_A_QUERY):
        wanted = key.in_(keys[start : start + _KEYS_A_QUERY])
        for value, number, raster in connection.execute(
            select(key, key.table.c.tile, key.table.c.rast).where(wanted, *where)
        ):
            yield places[value], number, raster
