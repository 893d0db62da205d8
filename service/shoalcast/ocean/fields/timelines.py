"""A series opened for the models: an index of its fields, which are loaded on demand."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
from sqlalchemy import Connection, bindparam, func, select

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.field import Period
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import NEVER
from shoalcast.core.windows import LONG
from shoalcast.db.days import DayNumber
from shoalcast.db.rasters import read_rasters
from shoalcast.ocean.fields.series import Series
from shoalcast.ocean.tables import field_tiles, fields

_CACHE_BYTES, _AHEAD_BYTES = 96 * 2**20, 2**17
_NO_LIMIT = 2**62
_MINE = (fields.c.series_id == bindparam("series"), fields.c.id + 0 <= bindparam("through"))
_INDEX = (
    select(fields.c.id, *map(DayNumber, (fields.c.day, fields.c.last_day, fields.c.known_on)))
    .add_columns(func.coalesce(DayNumber(fields.c.issued), NEVER), fields.c.period, fields.c.origin, fields.c.version)
    .where(*_MINE, fields.c.id >= bindparam("first"))
    .order_by(fields.c.id)
)
# From the newest analysis known before the span, so that one is always there. "+ 0" keeps the search to those days.
_LAST_DAY_BEFORE = (
    select(fields.c.day)
    .where(*_MINE, fields.c.issued.is_(None), fields.c.period.in_([Period.DAY, Period.MONTH]))
    .where(fields.c.day <= bindparam("before"), fields.c.known_on <= bindparam("before"))
    .order_by(fields.c.day.desc())
    .limit(1)
    .correlate(None)
)
_FIRST_NEEDED = select(func.min(fields.c.id + 0)).where(*_MINE, fields.c.day >= _LAST_DAY_BEFORE.scalar_subquery())


@dataclass(frozen=True, kw_only=True)
class StoredTimeline(Timeline):
    issued: Ints
    """The day of a forecast's issue."""
    origins: Sequence[tuple[str, str]]
    """The file or dataset, and its version."""


class _FieldLoader:
    """Keeps what it has read while that is small, because training reads the same days many times."""

    def __init__(self, connection: Connection, series: Series, ids: Ints) -> None:
        self.connection, self.grid, self.ids = connection, series.grid, ids
        self.kept: dict[int, Floats] = {}

    def __call__(self, ids: Ints) -> Floats:
        wanted, size = ids.tolist(), 4 * self.grid.size
        if not (absent := [field for field in wanted if field not in self.kept]):
            return np.array([self.kept[field] for field in wanted])
        if len(wanted) * size > _CACHE_BYTES:
            return self._read(wanted)
        if (len(self.kept) + len(absent)) * size > _CACHE_BYTES:
            self.kept = {field: self.kept[field] for field in wanted if field in self.kept}
        # A walk through the days will want the next ones.
        later = self.ids[np.searchsorted(self.ids, absent[-1], side="right") :][: _AHEAD_BYTES // size]
        absent += [field for field in later.tolist() if field not in self.kept]
        self.kept.update(zip(absent, stack := self._read(absent), strict=True))
        return stack if absent == wanted else self(ids)

    def _read(self, ids: list[int]) -> Floats:
        return read_rasters(self.connection, field_tiles.c.field_id, ids, self.grid).reshape(len(ids), -1)


def read_timeline(
    connection: Connection,
    series: Series,
    *,
    max_age: int = 0,
    has_forecast: bool = False,
    latency: int = 0,
    through: int | None = None,
    since: date | None = None,
) -> StoredTimeline | None:
    """The series up to the field with id `through`, or None while it is empty. Usable while `connection` is open.

    With `since`, older fields may be left out if no forecast issued for or after that day could use them.
    """
    values = {"series": series.id, "through": _NO_LIMIT if through is None else through, "first": 0}
    if since:
        before = since - timedelta(min(latency + max_age + LONG + 31, since.toordinal() - 1))
        values["first"] = connection.scalar(_FIRST_NEEDED, values | {"before": before}) or 0
    if not (rows := connection.execute(_INDEX, values).all()):
        return None
    *numbers, periods, origins, versions = zip(*rows, strict=True)
    ids, day, last_day, known_on, issued = np.array(numbers, np.int64)
    period, forecast = Period(periods[0]), issued != NEVER
    if period in (Period.DAY, Period.MONTH):
        # The latency may have been raised since these were stored.
        known_on = np.where(forecast, known_on, np.maximum(known_on, last_day + latency))
    index = (ids, day, last_day, known_on, forecast, _FieldLoader(connection, series, ids))
    how = (period, max_age, has_forecast, latency)
    return StoredTimeline(*index, *how, issued=issued, origins=list(zip(origins, versions, strict=True)))
