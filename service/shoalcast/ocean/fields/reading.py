"""Looking things up in a series."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, func, select

from shoalcast.core.field import CLIMATOLOGY_YEAR, Period
from shoalcast.core.results import Sparse
from shoalcast.db.rasters import read_cells
from shoalcast.ocean.fields.series import Series
from shoalcast.ocean.tables import field_tiles, fields, rolling_tiles


def field_on(connection: Connection, series: Series, day: date) -> Row[Any] | None:
    """The newest stored field that covers a day. An analysis comes before any forecast."""
    covers = (
        ((fields.c.period == Period.DAY) & (fields.c.day == day))
        | ((fields.c.period == Period.MONTH) & (fields.c.day == day.replace(day=1)))
        | ((fields.c.period == Period.CLIMATOLOGY) & (fields.c.day == date(CLIMATOLOGY_YEAR, day.month, 1)))
        | (fields.c.period == Period.STATIC)
    )
    query = select(fields).where(fields.c.series_id == series.id, covers)
    return connection.execute(query.order_by(fields.c.issued.is_not(None), fields.c.id.desc()).limit(1)).first()


@dataclass(frozen=True)
class PointValues:
    value: float | None
    mean_7d: float | None
    mean_30d: float | None


def values_at(connection: Connection, series: Series, day: date, cell: int) -> PointValues:
    field, grid, cells = field_on(connection, series, day), series.grid, np.array([cell])
    value = read_cells(connection, field_tiles.c.field_id, [field.id if field else 0], grid, cells)
    mine = rolling_tiles.c.series_id == series.id
    means = read_cells(connection, rolling_tiles.c.day, [day], grid, cells, mine, bands=2)
    # Through text, so that float32's 17.3 is not shown as 17.299999237.
    return PointValues(*(None if np.isnan(number) else float(str(number)) for number in np.append(value, means)))


class Coverage(Sparse):
    """The span of what is held, and how complete it is. A variable that was never ingested has only `fields`."""

    period: str | None = None
    first: date | None = None
    last: date | None = None
    fields: int
    missing_days: int = 0
    forecast_to: date | None = None


def coverage_of(connection: Connection, series: Series) -> Coverage:
    mine = fields.c.series_id == series.id
    spans = (func.max(fields.c.period), func.min(fields.c.day), func.max(fields.c.last_day))
    period, first, last, count = connection.execute(
        select(*spans, func.count(fields.c.day.distinct())).where(mine, fields.c.issued.is_(None))
    ).one()
    dated = period in (Period.DAY, Period.MONTH)
    return Coverage(
        period=period,
        first=first if dated else None,
        last=last if dated else None,
        fields=count,
        missing_days=(last - first).days + 1 - count if period == Period.DAY else 0,
        forecast_to=connection.scalar(select(func.max(fields.c.day)).where(mine, fields.c.issued.is_not(None))),
    )


def origins_of(connection: Connection, series: Series, most: int = 4) -> list[str]:
    """The files or datasets behind the newest fields, each with its version."""
    source = (fields.c.origin, fields.c.version)
    query = select(*source).where(fields.c.series_id == series.id).group_by(*source)
    return [
        f"{origin} ({version})"
        for origin, version in connection.execute(query.order_by(func.max(fields.c.id).desc()).limit(most))
    ]
