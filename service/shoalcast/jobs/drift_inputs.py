"""Reading a model's inputs and maps for the drift check, and flagging runs that rest on a broken feed."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, func, select

from shoalcast import registry
from shoalcast.core.field import Period
from shoalcast.core.times import LEADS, day_number, to_date
from shoalcast.db.rasters import read_rasters
from shoalcast.db.tables.ocean import field_tiles, fields
from shoalcast.grids.series import Series
from shoalcast.monitoring.days import Day, day_up_to, walk
from shoalcast.monitoring.drift import Track, advance
from shoalcast.monitoring.drift_report import fault_in_words
from shoalcast.monitoring.readings import DatedField, Reading, read_fields
from shoalcast.monitoring.reference import FEWEST_READINGS, Reference, read_references

_TRAINING_SPAN = timedelta(3653)
_LOOK_BACK, _LONGEST_BREAK = timedelta(32), timedelta(366)
_CELLS_AT_ONCE = 4_000_000
_DATE_IN_NAME = re.compile(r"\d{4,}([-_./T]?\d{2,3})*")


def training_span(card: Mapping[str, Any]) -> tuple[date, date]:
    """Its last ten years at most."""
    until = date.fromisoformat(card["until"])
    return max(date.fromisoformat(card["trained_from"]), until - _TRAINING_SPAN), until


def input_references(
    connection: Connection, card: Mapping[str, Any], series: Mapping[str, Series]
) -> dict[str, Reference]:
    found = {name: readings_of(connection, series[name], *training_span(card)) for name in card["variables"]}
    return {name: Reference.fit(readings) for name, readings in found.items() if len(readings) >= FEWEST_READINGS}


def readings_of(
    connection: Connection, series: Series, first: date, last: date, known_on: date = date.max
) -> list[Reading]:
    """Of each day's newest analysis, starting with the one before `first`."""
    mine = (
        fields.c.series_id == series.id,
        fields.c.issued.is_(None),
        fields.c.period.in_([Period.DAY, Period.MONTH]),
        fields.c.known_on <= known_on,
    )
    start = connection.scalar(select(func.max(fields.c.day)).where(*mine, fields.c.day < first)) or first
    return _read(connection, series, _newest(connection, *mine, fields.c.day.between(start, last)))


def _newest(connection: Connection, *where: Any) -> list[Row[Any]]:
    columns = (fields.c[name] for name in ("id", "day", "known_on", "origin", "version"))
    rows = connection.execute(select(*columns).where(*where).order_by(fields.c.day, fields.c.id))
    return [list(versions)[-1] for _, versions in groupby(rows, lambda row: row.day)]


def _read(connection: Connection, series: Series, rows: list[Row[Any]]) -> list[Reading]:
    def loaded() -> Iterator[DatedField]:
        step = max(1, _CELLS_AT_ONCE // series.grid.size)
        for start in range(0, len(rows), step):
            batch = rows[start : start + step]
            stack = read_rasters(connection, field_tiles.c.field_id, [row.id for row in batch], series.grid)
            for row, values in zip(batch, stack, strict=True):
                yield DatedField(day_number(row.day), day_number(row.known_on), _product(series, row), values)

    return list(read_fields(series.variable, loaded()))


def _product(series: Series, field: Row[Any]) -> str:
    """Every file has a version of its own, so files are one product while their names differ only in the date."""
    is_file = series.source.startswith("files")
    return _DATE_IN_NAME.sub("*", field.origin) if is_file else f"{field.origin} {field.version}"


def state_before(connection: Connection, fishery: str, day: date) -> Day:
    """Where the daily check had got to by then, or a fresh start."""
    eve = day - timedelta(1)
    return day_up_to(connection, fishery, eve - _LONGEST_BREAK, eve) or Day(day_number(eve))


def fault_flags(
    connection: Connection, version: registry.Version, series: Mapping[str, Series], issue_dates: Collection[date]
) -> dict[date, dict[str, str]]:
    """Reads the last month's fields itself, so that a run need not wait for the daily check to see a fault."""
    if not issue_dates:
        return {}
    references = {name: one for name, one in read_references(connection, version.id).items() if name in series}
    before, last = state_before(connection, version.fishery, min(issue_dates) - _LOOK_BACK), max(issue_dates)
    readings = {name: readings_of(connection, series[name], to_date(before.day + 1), last, last) for name in references}
    until = day_number(version.until)
    days = [before, *walk(before, day_number(last), readings, references, until, {})]
    flags = {}
    for issue_date in issue_dates:
        told = []
        for name, reference in references.items():
            tracks = (day.tracks[name] for day in reversed(days) if name in day.tracks)
            track = next((one for one in tracks if max(one.day, one.known_on) <= day_number(issue_date)), None)
            if track and not track.fault:
                track = _through_forecasts(connection, series[name], track, reference, issue_date, until)
            if track and track.fault:
                told.append(fault_in_words(name, track.fault))
        flags[issue_date] = {"feed_fault": f"Do not rely on this map: {'; '.join(told)}."} if told else {}
    return flags


def _through_forecasts(
    connection: Connection, series: Series, track: Track, reference: Reference, issue_date: date, until: int
) -> Track:
    """The state at the first jump in the source's own forecast, if it has one."""
    newest = to_date(track.day)
    known = (fields.c.series_id == series.id, fields.c.known_on <= issue_date)
    ahead = fields.c.issued.is_not(None) & fields.c.day.between(
        newest + timedelta(1), issue_date + timedelta(LEADS[-1])
    )
    if not (rows := _newest(connection, *known, ahead)):
        return track
    analysis = _newest(connection, *known, fields.c.issued.is_(None), fields.c.day == newest)
    later = track
    for reading in _read(connection, series, analysis + rows)[1:]:
        # A forecast often comes under another name than the analysis, and may rightly repeat itself.
        if not reading.repeats:
            later = advance(later, replace(reading, product=track.product), reference, until)
        if later.fault:
            return later
    return track
