"""Grounds: drawn once at publishing, and read back as they were stored."""

import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.grid import KM_PER_DEGREE, Grid, wrap_longitude
from shoalcast.core.times import LEADS
from shoalcast.core.variables import DETAIL_FACTOR
from shoalcast.db.tables.advice import grounds
from shoalcast.products.forecasts import Forecast
from shoalcast.products.patches import find_patches
from shoalcast.products.reasons import confidence, reasons_at
from shoalcast.products.runs import Run
from shoalcast.products.shapes import as_geojson, degrees_and_minutes, outline_of

_OFF_CENTRE = np.hypot(*(np.mgrid[:DETAIL_FACTOR, :DETAIL_FACTOR] - DETAIL_FACTOR // 2))


@dataclass
class Ground:
    lead: int
    rank: int
    lat: float
    lon: float
    area_km2: float
    probability: float
    """At the best point, like `usual`, `confidence` and `reasons`."""
    mean_probability: float
    usual: float
    confidence: str
    reasons: list[str]
    cells: list[int]
    """The best one first."""
    outline: bytes
    number: int = 0
    """Its identity, which it keeps from day to day."""
    change: dict[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"G{self.number}"

    def describe(self, run: Run) -> dict[str, Any]:
        figures = ("rank", "id", "lead", "lat", "lon", "area_km2", "probability", "mean_probability", "usual")
        mark = f"shoalcast:{run.fishery}/{self.id}/{self.lat},{self.lon}"
        return {key: getattr(self, key) for key in (*figures, "confidence", "reasons", "change")} | {
            "valid_date": str(run.valid_date(self.lead)),
            "species": run.about["species"],
            "position": degrees_and_minutes(self.lat, self.lon),
            "mark_id": str(uuid.uuid5(uuid.NAMESPACE_URL, mark)),
            "outline": as_geojson(self.outline),
        }


def draw_grounds(forecast: Forecast, advised: Floats) -> list[list[Ground]]:
    """For each lead, best first, and not yet numbered. `advised` is NaN wherever the water is closed."""
    water = forecast.fine_sea()
    return [list(_draw(forecast, advised[lead], lead, water)) for lead in LEADS]


def _draw(forecast: Forecast, advised: Floats, lead: int, water: Bools) -> Iterator[Ground]:
    outlook, grid, fine = forecast.outlook, forecast.grid, forecast.grid.refined(DETAIL_FACTOR)
    afloat = water.reshape(grid.rows, DETAIL_FACTOR, grid.columns, DETAIL_FACTOR).any(axis=(1, 3))
    patches = find_patches(np.where(afloat & ~outlook.unfamiliar[lead], advised, np.nan), grid)
    reasons = reasons_at(outlook, lead, np.array([cells[0] for cells in patches], int))
    spot_km2 = (fine.resolution * KM_PER_DEGREE) ** 2 * np.cos(np.radians(fine.lats))
    for rank, cells in enumerate(patches, 1):
        inside, row, column = _spots(cells, grid, water)
        chances = (advised.flat[cells[0]], advised.ravel()[cells].mean(), outlook.usual[lead].flat[cells[0]])
        probability, mean, usual = (round(float(chance), 4) for chance in chances)
        yield Ground(
            lead,
            rank,
            *_best_point(cells[0], grid, water),
            area_km2=round(float(inside.sum(axis=1) @ spot_km2[row : row + len(inside)]), 1),
            probability=probability,
            mean_probability=mean,
            usual=usual,
            confidence=confidence(outlook.uncertainty[lead].flat[cells[0]]),
            reasons=reasons[rank - 1],
            cells=cells,
            outline=outline_of(inside, fine, row, column).wkb,
        )


def _spots(cells: list[int], grid: Grid, water: Bools) -> tuple[Bools, int, int]:
    """The cells' water, as a window of the finer grid, with its first row and column."""
    rows, columns = np.divmod(cells, grid.columns)
    row, column = rows.min(), columns.min()
    inside = np.zeros((rows.max() - row + 1, columns.max() - column + 1), bool)
    inside[rows - row, columns - column] = True
    inside = inside.repeat(DETAIL_FACTOR, axis=0).repeat(DETAIL_FACTOR, axis=1)
    row, column = row * DETAIL_FACTOR, column * DETAIL_FACTOR
    return inside & water[row : row + inside.shape[0], column : column + inside.shape[1]], row, column


def _best_point(cell: int, grid: Grid, water: Bools) -> tuple[float, float]:
    """The middle of the cell or, in one that holds land, of its part that is farthest from it."""
    row, column = (place * DETAIL_FACTOR for place in divmod(cell, grid.columns))
    wet, merit = water[row : row + DETAIL_FACTOR, column : column + DETAIL_FACTOR], -_OFF_CENTRE / 100
    if not wet.all():
        spots = np.argwhere(np.ones_like(wet))
        merit = merit + np.linalg.norm(spots[:, None] - np.argwhere(~wet), axis=2).min(axis=1).reshape(wet.shape)
    north, east = divmod(int(merit.argmax()), DETAIL_FACTOR)
    step = grid.resolution / DETAIL_FACTOR
    lon = wrap_longitude(grid.west + (column + east + 0.5) * step)
    return round(grid.south + (row + north + 0.5) * step, 5), round(float(lon), 5)


def store_grounds(connection: Connection, run_id: int, by_lead: Sequence[Sequence[Ground]]) -> None:
    rows = [
        vars(ground) | {"run_id": run_id, "cells": np.array(ground.cells, "<i4").tobytes()}
        for day in by_lead
        for ground in day
    ]
    if rows:
        connection.execute(grounds.insert(), rows)


def read_grounds(connection: Connection, run: Run, leads: Sequence[int] = LEADS) -> dict[int, list[Ground]]:
    """By lead, best first."""
    query = select(*(grounds.c[column.name] for column in fields(Ground)))
    query = query.where(grounds.c.run_id == run.id, grounds.c.lead.in_(leads)).order_by(grounds.c.lead, grounds.c.rank)
    found: dict[int, list[Ground]] = {lead: [] for lead in leads}
    for row in connection.execute(query):
        found[row.lead].append(Ground(**row._asdict() | {"cells": np.frombuffer(row.cells, "<i4").tolist()}))
    return found
