"""A fishery's drift, a day at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any, Self

from sqlalchemy import Connection, select

from shoalcast.core.times import to_date
from shoalcast.monitoring.drift.readings import Reading
from shoalcast.monitoring.drift.reference import Reference
from shoalcast.monitoring.drift.tracks import Track, advance
from shoalcast.monitoring.tables import drift_days

_LAPSES_DAYS = 62
"""Without a new reading for this long, as between seasons, nothing is said of an input's drift."""


@dataclass(frozen=True)
class Day:
    day: int
    tracks: dict[str, Track] = field(default_factory=dict)
    unusual_since: int | None = None
    """One episode covers all inputs, since they move together."""
    unfamiliar: float | None = None
    """The share of the sea in that day's run."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), tracks={name: Track.from_json(one) for name, one in stored["tracks"].items()})

    @property
    def current(self) -> dict[str, Track]:
        return {name: track for name, track in self.tracks.items() if self.day - track.day <= _LAPSES_DAYS}

    @property
    def unusual(self) -> dict[str, Track]:
        return {name: track for name, track in self.current.items() if track.unusual}


def walk(
    before: Day,
    last_day: int,
    readings: Mapping[str, Sequence[Reading]],
    references: Mapping[str, Reference],
    trained_until: int,
    unfamiliar: Mapping[int, float],
) -> Iterator[Day]:
    """Each day after `before`. A reading from earlier only starts a track that `before` lacks."""
    by_day = {name: {reading.day: reading for reading in series} for name, series in readings.items()}
    tracks, since = {name: track for name, track in before.tracks.items() if name in readings}, before.unusual_since
    for name, series in readings.items():
        if name not in tracks and series and series[0].day <= before.day:
            tracks[name] = advance(None, series[0], references[name], trained_until)
    for day in range(before.day + 1, last_day + 1):
        tracks = tracks | {
            name: advance(tracks.get(name), series[day], references[name], trained_until)
            for name, series in by_day.items()
            if day in series
        }
        since = (since or day) if Day(day, tracks).unusual else None
        yield Day(day, tracks, since, unfamiliar.get(day))


def read_days(connection: Connection, fishery: str, first: date, last: date) -> list[Day]:
    query = select(drift_days.c.state).where(drift_days.c.fishery == fishery, drift_days.c.day.between(first, last))
    return [Day.from_json(state) for state in connection.scalars(query.order_by(drift_days.c.day))]


def day_up_to(connection: Connection, fishery: str, first: date, last: date) -> Day | None:
    """The newest that is stored in that span."""
    query = select(drift_days.c.state).where(drift_days.c.fishery == fishery, drift_days.c.day.between(first, last))
    state = connection.scalar(query.order_by(drift_days.c.day.desc()).limit(1))
    return Day.from_json(state) if state else None


def store_days(connection: Connection, fishery: str, days: Sequence[Day]) -> None:
    """In place of everything from the first of them on."""
    connection.execute(
        drift_days.delete().where(drift_days.c.fishery == fishery, drift_days.c.day >= to_date(days[0].day))
    )
    rows = [{"fishery": fishery, "day": to_date(day.day), "state": asdict(day)} for day in days]
    connection.execute(drift_days.insert(), rows)
