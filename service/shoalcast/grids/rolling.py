"""The stored 7-day and 30-day grids."""

from datetime import date, timedelta

import numpy as np
from sqlalchemy import Connection, select

from shoalcast.core.windows import LONG, rolling_means
from shoalcast.db.rasters import read_rasters, write_rasters
from shoalcast.db.tables.ocean import field_tiles, fields, rolling_tiles
from shoalcast.grids.series import Series

_CELLS_AT_ONCE = 4_000_000


def update_rolling(connection: Connection, series: Series, changed: set[date]) -> None:
    """Rewrite every mean whose window holds a changed day."""
    days = sorted({day.toordinal() + ahead for day in changed for ahead in range(1, LONG + 1)})
    step = max(8, _CELLS_AT_ONCE // series.grid.size)
    for start in range(0, len(days), step):
        _rewrite(connection, series, [date.fromordinal(day) for day in days[start : start + step]])


def _rewrite(connection: Connection, series: Series, days: list[date]) -> None:
    windows = np.array([day.toordinal() for day in days])[:, None] + np.arange(-LONG, 1)
    query = select(fields.c.day, fields.c.id).where(
        fields.c.series_id == series.id,
        fields.c.issued.is_(None),
        fields.c.day.between(days[0] - timedelta(LONG), days[-1]),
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
