"""Reading a model's inputs and maps for the drift check, and flagging runs that rest on a broken feed."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
from sqlalchemy import Connection

from shoalcast.core.arrays import Bools, Ints
from shoalcast.core.field import Period
from shoalcast.core.times import LEADS, NEVER, day_number, to_date
from shoalcast.forecast.card import Card
from shoalcast.forecast.registry import store as registry
from shoalcast.monitoring.drift.days import Day, day_up_to, walk
from shoalcast.monitoring.drift.readings import DatedField, Reading, read_fields
from shoalcast.monitoring.drift.reference import FEWEST_READINGS, Reference, read_references
from shoalcast.monitoring.drift.report import fault_in_words
from shoalcast.monitoring.drift.tracks import Track, advance
from shoalcast.ocean.fields.series import Series
from shoalcast.ocean.fields.timelines import StoredTimeline, read_timeline
from shoalcast.ocean.opening import StoredOcean

_TRAINING_SPAN = timedelta(3653)
_LOOK_BACK, _LONGEST_BREAK = timedelta(32), timedelta(366)
_CELLS_AT_ONCE = 4_000_000
_DATE_IN_NAME = re.compile(r"\d{4,}([-_./T]?\d{2,3})*")


def training_span(card: Card) -> tuple[date, date]:
    """Its last ten years at most."""
    return max(card.trained_from, card.until - _TRAINING_SPAN), card.until


def input_references(connection: Connection, card: Card, series: Mapping[str, Series]) -> dict[str, Reference]:
    found = {name: readings_of(connection, series[name], *training_span(card)) for name in card.variables}
    return {name: Reference.fit(readings) for name, readings in found.items() if len(readings) >= FEWEST_READINGS}


def readings_of(connection: Connection, series: Series, first: date, last: date) -> list[Reading]:
    """Of each day's newest analysis, starting with the one before `first`."""
    timeline = read_timeline(connection, series, since=first)
    return _readings(series, timeline, day_number(first), day_number(last), NEVER) if timeline else []


def _readings(series: Series, timeline: StoredTimeline, first: int, last: int, known_on: int) -> list[Reading]:
    usable = ~timeline.forecast & (timeline.known_on <= known_on) & (timeline.period in (Period.DAY, Period.MONTH))
    start = max(timeline.day[usable & (timeline.day < first)], default=first)
    return _read(series, timeline, _newest(timeline, usable & (start <= timeline.day) & (timeline.day <= last)))


def _newest(timeline: StoredTimeline, chosen: Bools) -> Ints:
    """The place of each day's last arrival among the chosen, by day."""
    places = np.flatnonzero(chosen)[::-1]
    return places[np.unique(timeline.day[places], return_index=True)[1]]


def _read(series: Series, timeline: StoredTimeline, places: Ints) -> list[Reading]:
    def loaded() -> Iterator[DatedField]:
        step = max(1, _CELLS_AT_ONCE // series.grid.size)
        for batch in np.split(places, range(step, len(places), step)) if len(places) else ():
            stack = timeline.load(timeline.ids[rising := np.sort(batch)])
            for place, layer in zip(batch.tolist(), np.searchsorted(rising, batch).tolist(), strict=True):
                days = int(timeline.day[place]), int(timeline.known_on[place])
                yield DatedField(*days, _product(series, *timeline.origins[place]), stack[layer])

    return list(read_fields(series.variable, loaded()))


def _product(series: Series, origin: str, version: str) -> str:
    """Every file has a version of its own, so files are one product while their names differ only in the date."""
    return _DATE_IN_NAME.sub("*", origin) if series.source.startswith("files") else f"{origin} {version}"


def state_before(connection: Connection, fishery: str, day: date) -> Day:
    """Where the daily check had got to by then, or a fresh start."""
    eve = day - timedelta(1)
    return day_up_to(connection, fishery, eve - _LONGEST_BREAK, eve) or Day(day_number(eve))


def fault_flags(
    connection: Connection, version: registry.Version, stored: StoredOcean, issue_dates: Collection[date]
) -> dict[date, dict[str, str]]:
    """Reads the last month's fields itself, so that a run need not wait for the daily check to see a fault."""
    series, timelines, until = stored.series, stored.timelines, day_number(version.until)
    references = {name: one for name, one in read_references(connection, version.id).items() if name in series}
    before = state_before(connection, version.fishery, min(issue_dates) - _LOOK_BACK)
    first, last, readings = before.day + 1, day_number(max(issue_dates)), {}
    for name in references:
        reaching = timelines[name]
        if first < stored.ocean.since:
            reaching = read_timeline(connection, series[name], since=to_date(first)) or reaching
        readings[name] = _readings(series[name], reaching, first, last, last)
    days, flags = [before, *walk(before, last, readings, references, until, {})], {}
    for issue_date in issue_dates:
        issue, told = day_number(issue_date), []
        for name, reference in references.items():
            tracks = (day.tracks[name] for day in days[issue - before.day :: -1] if name in day.tracks)
            track = next((one for one in tracks if max(one.day, one.known_on) <= issue), None)
            if track and not track.fault:
                track = _through_forecasts(series[name], timelines[name], track, reference, issue, until)
            if track and track.fault:
                told.append(fault_in_words(name, track.fault))
        flags[issue_date] = {"feed_fault": f"Do not rely on this map: {'; '.join(told)}."} if told else {}
    return flags


def _through_forecasts(
    series: Series, timeline: StoredTimeline, track: Track, reference: Reference, issue: int, until: int
) -> Track:
    """The state at the first jump in the source's own forecast, if it has one."""
    known, day = timeline.known_on <= issue, timeline.day
    if not (ahead := known & timeline.forecast & (track.day < day) & (day <= issue + LEADS[-1])).any():
        return track
    later, analysis = track, known & ~timeline.forecast & (day == track.day)
    for reading in _read(series, timeline, _newest(timeline, analysis | ahead))[1:]:
        # A forecast often comes under another name than the analysis, and may rightly repeat itself.
        if not reading.repeats:
            later = advance(later, replace(reading, product=track.product), reference, until)
        if later.fault:
            return later
    return track
