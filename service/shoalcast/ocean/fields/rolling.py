"""The stored 7-day and 30-day grids."""

from datetime import date, timedelta

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select

from shoalcast.core.sampling import rolling_means
from shoalcast.core.windows import LONG, LONGEST_GAP
from shoalcast.db.rasters import read_rasters, write_rasters
from shoalcast.ocean.fields.series import Series
from shoalcast.ocean.tables import field_tiles, fields, rolling_tiles

_CELLS_AT_ONCE = 4_000_000


def update_rolling(connection: Connection, series: Series, changed: set[date], today: date) -> None:
    """Rewrites every mean whose window holds a changed day, and adds those whose day has come."""
    newest = connection.scalar(select(func.max(rolling_tiles.c.day)).where(rolling_tiles.c.series_id == series.id))
    if changed:
        end = max(today, newest or today, max(changed) + timedelta(1)).toordinal()
    elif newest and newest < today:
        last = connection.execute(select(func.max(fields.c.day)).where(*_analyses(series))).scalar_one()
        end = min(today.toordinal(), last.toordinal() + LONGEST_GAP + 1)
    else:
        return
    sources = {*changed, newest or min(changed)}
    days = sorted({day for one in sources for day in range(one.toordinal() + 1, min(one.toordinal() + LONG, end) + 1)})
    step = max(8, _CELLS_AT_ONCE // series.grid.size)
    for start in range(0, len(days), step):
        _rewrite(connection, series, [date.fromordinal(day) for day in days[start : start + step]])


def _analyses(series: Series) -> tuple[ColumnElement[bool], ...]:
    return fields.c.series_id == series.id, fields.c.issued.is_(None)


def _rewrite(connection: Connection, series: Series, days: list[date]) -> None:
    windows = np.array([day.toordinal() for day in days])[:, None] + np.arange(-LONG, 1)
    query = select(fields.c.day, fields.c.id).where(
        *_analyses(series), fields.c.day.between(days[0] - timedelta(LONG), days[-1])
    )
    newest = {day.toordinal(): field for day, field in connection.execute(query.order_by(fields.c.id))}
    needed, places = np.unique(windows, return_inverse=True)
    ids = np.array([newest.get(day, -1) for day in needed.tolist()])
    stack = read_rasters(connection, field_tiles.c.field_id, ids[ids >= 0].tolist(), series.grid)
    layers = np.where(ids >= 0, np.cumsum(ids >= 0) - 1, -1)[places].reshape(windows.shape)
    means = rolling_means(stack.reshape(-1, series.grid.size), layers)
    kept = np.flatnonzero(np.isfinite(means).any(axis=(1, 2)))
    connection.execute(
        rolling_tiles.delete().where(rolling_tiles.c.series_id == series.id, rolling_tiles.c.day.in_(days))
    )
    keys: dict[str, list[object]] = {"series_id": [series.id] * len(kept), "day": [days[place] for place in kept]}
    write_rasters(connection, rolling_tiles, keys, series.grid, means[kept].reshape(-1, 2, *series.grid.shape))
