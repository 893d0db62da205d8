"""Adding fields to a series. A changed field is a new row; nothing is overwritten."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta

import numpy as np
from sqlalchemy import Connection, func, select

from shoalcast.core.arrivals import Arrivals
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Field, Period
from shoalcast.db.bulk import insert_many
from shoalcast.db.rasters import write_rasters
from shoalcast.ocean.fields.rolling import update_rolling
from shoalcast.ocean.fields.series import Series
from shoalcast.ocean.tables import field_tiles, fields

ALWAYS = date(1, 1, 1)
_DESCRIBED = ("period", "day", "last_day", "issued", "origin", "version", "note")
_COLUMNS = ("series_id", *_DESCRIBED, "digest", "arrived_at", "known_on")


def held_days(connection: Connection, series: Series, now: datetime) -> dict[date, tuple[str, str]]:
    """The origin and version of each stored day. What arrived while the clock ran ahead does not count."""
    query = select(fields.c.day, fields.c.origin, fields.c.version).where(
        fields.c.series_id == series.id, fields.c.issued.is_(None), fields.c.arrived_at <= now + timedelta(1)
    )
    return {day: (origin, version) for day, origin, version in connection.execute(query.order_by(fields.c.id))}


def store_fields(
    connection: Connection, series: Series, arrived: Sequence[Field], latency: int, arrivals: Arrivals, now: datetime
) -> Counter[str]:
    """Counts of `stored`, `revised`, `forecasts` and `unchanged`. The caller holds the region's lock."""
    counts: Counter[str] = Counter()
    if not arrived:
        return counts
    _refuse_mixed_periods(connection, series, arrived)
    digests = _stored_digests(connection, series, arrived, now)
    arrivals = arrivals.since(series.created_at.date() + timedelta(1))
    new, rows = [], []
    for field in arrived:
        digest = hashlib.sha256(np.ascontiguousarray(field.values).data).hexdigest()[:32]
        earlier, digests[field.day, field.issued] = digests.get((field.day, field.issued)), digest
        if earlier == digest:
            counts["unchanged"] += 1
            continue
        counts["forecasts" if field.issued else "revised" if earlier else "stored"] += 1
        new.append(field)
        when = (field.period.value, field.day, field.last_day, field.issued)
        known_on = _known_on(field, latency, arrivals, revises=bool(earlier))
        rows.append((series.id, *when, field.origin, field.version, field.note, digest, now, known_on))
    if new:
        insert_many(connection, fields, _COLUMNS, rows)
        newest = select(fields.c.id).where(fields.c.series_id == series.id).order_by(fields.c.id.desc())
        ids = connection.scalars(newest.limit(len(new))).all()[::-1]
        values = np.array([field.values for field in new])[:, None]
        write_rasters(connection, field_tiles, {"field_id": ids}, series.grid, values)
    if days := {field.day for field in new if field.period is Period.DAY and not field.issued}:
        update_rolling(connection, series, days, now.date())
    return counts


def days_revised(connection: Connection, series: Series, now: datetime, before: date) -> list[date]:
    """Those whose period ended before `before`, and that got new values at `now`."""
    query = select(fields.c.day).where(
        fields.c.series_id == series.id,
        fields.c.issued.is_(None),
        fields.c.period.in_([Period.DAY, Period.MONTH]),
        fields.c.last_day < before,
    )
    revised = query.group_by(fields.c.day).having(func.count() > 1, func.max(fields.c.arrived_at) == now)
    return list(connection.scalars(revised.order_by(fields.c.day)))


def _known_on(field: Field, latency: int, arrivals: Arrivals, *, revises: bool) -> date:
    if field.period in (Period.STATIC, Period.CLIMATOLOGY):
        return ALWAYS
    if field.issued:
        return arrivals.today
    due = field.last_day + timedelta(latency)
    return max(due, arrivals.today) if revises else arrivals.known_on(due)


def _stored_digests(
    connection: Connection, series: Series, arrived: Sequence[Field], now: datetime
) -> dict[tuple[date, date | None], str]:
    query = select(fields.c.day, fields.c.issued, fields.c.digest).where(
        fields.c.series_id == series.id,
        fields.c.day.between(min(field.day for field in arrived), max(field.day for field in arrived)),
        fields.c.arrived_at <= now + timedelta(1),
    )
    return {(day, issued): digest for day, issued, digest in connection.execute(query.order_by(fields.c.id))}


def _refuse_mixed_periods(connection: Connection, series: Series, arrived: Sequence[Field]) -> None:
    stored = connection.scalars(select(fields.c.period).where(fields.c.series_id == series.id).limit(1))
    if len(periods := {*stored, *(field.period.value for field in arrived)}) > 1:
        raise ShoalcastError(
            f"{arrived[-1].origin} would mix fields of different periods ({', '.join(sorted(periods))}). "
            "Give each kind a variable of its own."
        )
