"""A regular longitude-latitude grid."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shoalcast.core.arrays import Bools, Floats, Ints

KM_PER_DEGREE = 111.195
KM_PER_MILE = 1.852
_EDGE_TOLERANCE = 1e-9


def wrap_longitude(lon: ArrayLike) -> Floats:
    """Into -180..180, leaving values that are already there bit for bit alone."""
    values = np.asarray(lon, dtype=np.float64)
    return np.where(np.abs(values) <= 180, values, np.round((values + 180) % 360 - 180, 10))


@dataclass(frozen=True)
class Grid:
    """Arrays on a grid have shape (rows, columns), south to north and west to east.

    A cell's number is its place in the flattened array. Longitudes rise from `west`, so they pass 180 where the grid
    crosses it.
    """

    west: float
    south: float
    resolution: float
    rows: int
    columns: int

    @classmethod
    def covering(cls, bbox: tuple[float, float, float, float], resolution: float) -> Self:
        """The last row and column may reach past the box, but a row that would pass the pole is left out."""
        west, south, east, north = bbox
        # 0.0833 means 1/12: taken literally, it would drift off the sources' lattice.
        per_degree = round(1 / resolution)
        if per_degree and abs(per_degree * resolution - 1) < 5e-3:
            resolution = 1 / per_degree
        width = (east - west) % 360 or 360
        rows, columns = (math.ceil(span / resolution - 1e-3) for span in (north - south, width))
        rows = min(rows, math.floor((90 - south) / resolution + 1e-3))
        return cls(float(west - 360 if west >= 180 else west), float(south), resolution, rows, columns)

    def __str__(self) -> str:
        return f"[{self.west:g}, {self.south:g}, {self.east:g}, {self.north:g}] at {self.resolution:.4g}°"

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def east(self) -> float:
        return self.west + self.columns * self.resolution

    @property
    def north(self) -> float:
        return self.south + self.rows * self.resolution

    @property
    def blur_km(self) -> float:
        """About how far a haul lies from the centre of its cell, along each axis."""
        return 0.25 * self.resolution * KM_PER_DEGREE

    @property
    def lats(self) -> Floats:
        return self.south + (np.arange(self.rows) + 0.5) * self.resolution

    @property
    def lons(self) -> Floats:
        return self.west + (np.arange(self.columns) + 0.5) * self.resolution

    def refined(self, factor: int) -> "Grid":
        return Grid(self.west, self.south, self.resolution / factor, self.rows * factor, self.columns * factor)

    def centres(self, cells: Ints) -> tuple[Floats, Floats]:
        """Latitudes and longitudes."""
        row, column = np.divmod(cells, self.columns)
        return self.lats[row], self.lons[column]

    def unwrap(self, lon: ArrayLike) -> Floats:
        """Longitudes as this grid counts them: within 180° of its middle."""
        values = np.asarray(lon, dtype=np.float64)
        return values - 360 * np.floor((values - (self.west + self.east) / 2 + 180) / 360)

    def locate(self, lat: ArrayLike, lon: ArrayLike) -> Ints:
        """The cell of each position, or -1 outside. A cell owns its south and west edges; the box owns all four."""
        y = (np.asarray(lat, dtype=np.float64) - self.south) / self.resolution + _EDGE_TOLERANCE
        x = (self.unwrap(lon) - self.west) / self.resolution + _EDGE_TOLERANCE
        inside = (y >= 0) & (y <= self.rows + 1e-6) & (x >= 0) & (x <= self.columns + 1e-6)
        cell = np.minimum(np.floor(y), self.rows - 1) * self.columns + np.minimum(np.floor(x), self.columns - 1)
        return np.where(inside, cell, -1).astype(np.int64)

    def locate_at_sea(self, lat: Floats, lon: Floats, sea: Bools, *, reach: int = 2) -> Ints:
        """Like `locate`, but a position in a land cell takes the nearest sea cell up to `reach` cells away."""
        cells = self.locate(lat, lon)
        ashore = np.flatnonzero((cells >= 0) & ~sea.ravel()[cells])
        row_steps, column_steps = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, 1, -1)
        row, column = np.divmod(cells[ashore, None], self.columns)
        near = (row + row_steps).clip(0, self.rows - 1) * self.columns
        near += (column + column_steps).clip(0, self.columns - 1)
        distance = distance_km(lat[ashore, None], lon[ashore, None], *self.centres(near))
        distance[~sea.ravel()[near]] = np.inf
        nearest = near[np.arange(len(ashore)), distance.argmin(axis=1)]
        cells[ashore] = np.where(sea.ravel()[nearest], nearest, -1)
        return cells


def distance_km(lat: ArrayLike, lon: ArrayLike, other_lat: ArrayLike, other_lon: ArrayLike) -> Floats:
    """Great-circle distance."""
    y, x, other_y, other_x = (np.radians(angle) for angle in (lat, lon, other_lat, other_lon))
    chord = np.sin((other_y - y) / 2) ** 2 + np.cos(y) * np.cos(other_y) * np.sin((other_x - x) / 2) ** 2
    return np.degrees(2 * np.arcsin(np.sqrt(np.minimum(chord, 1)))) * KM_PER_DEGREE


def positions_km(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Points in space, so that straight lines between near places are kilometres at any latitude, and across 180°."""
    north, east = np.radians(np.asarray(lat, float)), np.radians(np.asarray(lon, float))
    unit = np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    return unit * np.degrees(KM_PER_DEGREE)
