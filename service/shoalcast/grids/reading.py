"""Reading a series back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, func, select

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.field import CLIMATOLOGY_YEAR, Period
from shoalcast.core.timeline import Timeline
from shoalcast.db.days import DayNumber
from shoalcast.db.rasters import read_cell, read_rasters
from shoalcast.db.tables.ocean import field_tiles, fields, rolling_tiles
from shoalcast.grids.series import Series

_CACHE_BYTES = 96 * 2**20


class _FieldLoader:
    """Keeps what it has read while that is small, because training reads the same days many times."""

    def __init__(self, connection: Connection, series: Series) -> None:
        self.connection, self.grid = connection, series.grid
        self.kept: dict[int, Floats] = {}

    def __call__(self, ids: Ints) -> Floats:
        wanted = ids.tolist()
        if (len(self.kept) + len(wanted)) * self.grid.size * 4 > _CACHE_BYTES:
            self.kept = {field: self.kept[field] for field in wanted if field in self.kept}
        absent = [field for field in wanted if field not in self.kept]
        values = read_rasters(self.connection, field_tiles.c.field_id, absent, self.grid)
        self.kept.update(zip(absent, values.reshape(-1, self.grid.size), strict=True))
        stack = np.stack([self.kept[field] for field in wanted])
        if stack.nbytes > _CACHE_BYTES:
            self.kept = {}
        return stack


def read_timeline(
    connection: Connection,
    series: Series,
    *,
    max_age: int,
    has_forecast: bool,
    latency: int = 0,
    through: int | None = None,
) -> Timeline | None:
    """The series up to the field with id `through`, or None while it is empty. Usable while `connection` is open."""
    mine = [fields.c.series_id == series.id, *([] if through is None else [fields.c.id <= through])]
    days = map(DayNumber, (fields.c.day, fields.c.last_day, fields.c.known_on))
    query = select(fields.c.id, *days, fields.c.issued.is_not(None)).where(*mine).order_by(fields.c.id)
    if not (rows := connection.execute(query).all()):
        return None
    ids, day, last_day, known_on, forecast = (np.array(column, np.int64) for column in zip(*rows, strict=True))
    period = Period(connection.execute(select(fields.c.period).where(fields.c.id == int(ids[0]))).scalar_one())
    if period in (Period.DAY, Period.MONTH):
        # The latency may have been raised since these were stored.
        known_on = np.where(forecast, known_on, np.maximum(known_on, last_day + latency))
    load = _FieldLoader(connection, series)
    return Timeline(ids, day, last_day, known_on, forecast.astype(bool), load, period, max_age, has_forecast)


def describe_fields(connection: Connection, ids: Sequence[int]) -> Sequence[Row[Any]]:
    return connection.execute(select(fields).where(fields.c.id.in_(ids)).order_by(fields.c.day, fields.c.id)).all()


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
    field = field_on(connection, series, day)
    value = read_cell(connection, field_tiles.c.field_id, [field.id if field else 0], series.grid, cell)
    means = read_cell(
        connection, rolling_tiles.c.day, [day], series.grid, cell, rolling_tiles.c.series_id == series.id, bands=2
    )
    # Through text, so that float32's 17.3 is not shown as 17.299999237.
    return PointValues(*(None if np.isnan(number) else float(str(number)) for number in (*value[0], *means[0])))


def summarise(connection: Connection, series: Series) -> dict[str, Any]:
    """The span of what is held, and how complete it is."""
    mine = fields.c.series_id == series.id
    spans = (func.max(fields.c.period), func.min(fields.c.day), func.max(fields.c.last_day))
    period, first, last, count = connection.execute(
        select(*spans, func.count(fields.c.day.distinct())).where(mine, fields.c.issued.is_(None))
    ).one()
    dated = period in (Period.DAY, Period.MONTH)
    return {
        "period": period,
        "first": first if dated else None,
        "last": last if dated else None,
        "fields": count,
        "missing_days": (last - first).days + 1 - count if period == Period.DAY else 0,
        "forecast_to": connection.scalar(select(func.max(fields.c.day)).where(mine, fields.c.issued.is_not(None))),
    }


def origins_of(connection: Connection, series: Series, most: int = 4) -> list[str]:
    """The files or datasets behind the newest fields, each with its version."""
    source = (fields.c.origin, fields.c.version)
    query = select(*source).where(fields.c.series_id == series.id).group_by(*source)
    return [
        f"{origin} ({version})"
        for origin, version in connection.execute(query.order_by(func.max(fields.c.id).desc()).limit(most))
    ]
