"""A series is one variable's fields on one grid from one source."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from shoalcast.core.grid import Grid
from shoalcast.ocean.tables import series as series_table


@dataclass(frozen=True)
class Series:
    id: int
    region: str
    variable: str
    grid: Grid
    source: str
    created_at: datetime
    sea_cells: int
    """The most cells that any of its fields has had."""
    last_fetch: dict[str, Any]
    """Its `problems` and `notices`, and whether it `failed` outright."""


_SERIES = select(*(series_table.c[column.name] for column in fields(Series))).order_by(series_table.c.id)


def series_in_use(connection: Connection, region: str) -> dict[str, Series]:
    return _by_variable(connection, series_table.c.region == region)


def series_with_ids(connection: Connection, ids: Collection[int]) -> dict[str, Series]:
    return _by_variable(connection, series_table.c.id.in_(ids))


def _by_variable(connection: Connection, chosen: ColumnElement[bool]) -> dict[str, Series]:
    rows = connection.execute(_SERIES.where(chosen))
    return {row.variable: Series(**{**row._asdict(), "grid": Grid(**row.grid)}) for row in rows}


def start_series(connection: Connection, region: str, variable: str, grid: Grid, source: str, now: datetime) -> Series:
    blank = {"created_at": now, "memo": {}, "memo_at": now, "sea_cells": 0, "last_fetch": {}}
    connection.execute(
        series_table.insert().values(region=region, variable=variable, grid=asdict(grid), source=source, **blank)
    )
    return series_in_use(connection, region)[variable]


def memo_of(connection: Connection, series: Series) -> tuple[dict[str, Any], datetime]:
    """What its source asked to be told next time, and when. It grows with a source's files, so is read only here."""
    query = select(series_table.c.memo, series_table.c.memo_at).where(series_table.c.id == series.id)
    memo, saved_at = connection.execute(query).one()
    return memo, saved_at


def sea_cells_of(connection: Connection, series: Series) -> int:
    return connection.execute(select(series_table.c.sea_cells).where(series_table.c.id == series.id)).scalar_one()


def update_series(connection: Connection, series: Series, **values: Any) -> None:
    connection.execute(series_table.update().where(series_table.c.id == series.id).values(values))
