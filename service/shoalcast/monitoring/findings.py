"""What the last checks found. Each reader is one lookup."""

from collections.abc import Mapping
from datetime import date
from enum import StrEnum
from typing import Any, TypeVar

from sqlalchemy import Connection, select

from shoalcast.core.results import Result
from shoalcast.monitoring.results import KeyedConcern, KeyedDrift, KeyedRecent, Record, TrackRecord
from shoalcast.monitoring.tables import findings

_SKILL_KEEPS_DAYS = 90
_R = TypeVar("_R", bound=Result)


class Subject(StrEnum):
    DRIFT = "drift"
    ISSUED = "issued"
    HINDCASTS = "hindcasts"
    SKILL = "skill"


class Trouble(StrEnum):
    FEED_FAULT = "feed_fault"
    UNUSUAL_OCEAN = "unusual_ocean"
    LOST_SKILL = "lost_skill"


def concerns(connection: Connection, fishery: str, today: date) -> list[KeyedConcern]:
    """What is wrong now. Skill that was last measured a season ago is no longer news."""
    drift, skill = read_drift(connection, fishery), read_skill(connection, fishery)
    lost = [skill.concern] if skill and skill.concern and (today - skill.end).days <= _SKILL_KEEPS_DAYS else []
    return (drift.concerns if drift else []) + lost


def read_drift(connection: Connection, fishery: str) -> KeyedDrift | None:
    return _parsed(KeyedDrift, _read(connection, fishery, Subject.DRIFT, "result"))


def read_skill(connection: Connection, fishery: str) -> KeyedRecent | None:
    return _parsed(KeyedRecent, _read(connection, fishery, Subject.SKILL, "result"))


def read_record(connection: Connection, fishery: str, subject: Subject) -> Record | None:
    return _parsed(Record, _read(connection, fishery, subject, "result"))


def read_track_record(connection: Connection, fishery: str) -> TrackRecord:
    parts = (Subject.ISSUED, Subject.HINDCASTS, Subject.SKILL)
    return joined_record(fishery, {part: _read(connection, fishery, part, "result") for part in parts})


def joined_record(fishery: str, stored: Mapping[Subject, Any]) -> TrackRecord:
    issued, hindcasts = (_parsed(Record, stored.get(part)) for part in (Subject.ISSUED, Subject.HINDCASTS))
    summary = next((part.summary for part in (issued, hindcasts) if part and part.summary), None)
    recent = _parsed(KeyedRecent, stored.get(Subject.SKILL))
    return TrackRecord(summary=summary, fishery=fishery, issued=issued, hindcasts=hindcasts, recent=recent)


def _parsed(kind: type[_R], stored: dict[str, Any] | None) -> _R | None:
    return kind.model_validate(stored) if stored else None


def read_mark(connection: Connection, fishery: str, subject: Subject) -> dict[str, Any] | None:
    return _read(connection, fishery, subject, "mark")


def _read(connection: Connection, fishery: str, subject: Subject, column: str) -> dict[str, Any] | None:
    query = select(findings.c[column]).where(findings.c.fishery == fishery, findings.c.subject == subject)
    found: dict[str, Any] | None = connection.scalar(query)
    return found


def store_finding(
    connection: Connection, fishery: str, subject: Subject, mark: dict[str, Any], result: dict[str, Any] | None
) -> None:
    connection.execute(findings.delete().where(findings.c.fishery == fishery, findings.c.subject == subject))
    connection.execute(findings.insert().values(fishery=fishery, subject=subject, mark=mark, result=result))


def store_mark(connection: Connection, fishery: str, subject: Subject, mark: dict[str, Any]) -> None:
    """For a check that found nothing new."""
    mine = (findings.c.fishery == fishery, findings.c.subject == subject)
    connection.execute(findings.update().where(*mine).values(mark=mark))


def monitoring_lock(fishery: str) -> str:
    return f"monitoring {fishery}"
