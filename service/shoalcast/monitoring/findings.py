"""What the last checks found. Each reader is one lookup, and its result is ready for JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, select

from shoalcast.monitoring.tables import findings

_SKILL_KEEPS_DAYS = 90


class Subject(StrEnum):
    DRIFT = "drift"
    ISSUED = "issued"
    HINDCASTS = "hindcasts"
    SKILL = "skill"


PARTS = {"issued": Subject.ISSUED, "hindcasts": Subject.HINDCASTS, "recent": Subject.SKILL}
"""Of the track record."""


class Trouble(StrEnum):
    FEED_FAULT = "feed_fault"
    UNUSUAL_OCEAN = "unusual_ocean"
    LOST_SKILL = "lost_skill"


@dataclass(frozen=True)
class Concern:
    key: str
    """The same for as long as an episode lasts, and never used for another."""
    kind: str
    """A `Trouble`."""
    message: str


def concerns(connection: Connection, fishery: str, today: date) -> list[Concern]:
    """What is wrong now. Skill that was last measured a season ago is no longer news."""
    found = list((read_drift(connection, fishery) or {}).get("concerns", []))
    skill = read_skill(connection, fishery)
    if skill and skill["concern"] and (today - date.fromisoformat(skill["to"])).days <= _SKILL_KEEPS_DAYS:
        found.append(skill["concern"])
    return [Concern(**entry) for entry in found]


def read_drift(connection: Connection, fishery: str) -> dict[str, Any] | None:
    return _read(connection, fishery, Subject.DRIFT, "result")


def read_skill(connection: Connection, fishery: str) -> dict[str, Any] | None:
    """Of the newest issued forecasts, beside what the live model's card promises."""
    return _read(connection, fishery, Subject.SKILL, "result")


def read_track_record(connection: Connection, fishery: str) -> dict[str, Any]:
    """A part is None until one of its forecasts has met a catch record."""
    return whole_record(fishery, {part: _read(connection, fishery, part, "result") for part in PARTS.values()})


def whole_record(fishery: str, found: Mapping[Subject, Any]) -> dict[str, Any]:
    """It leads with the sentence on issued forecasts or, until there is one, with that on hindcasts."""
    parts = {key: found.get(part) for key, part in PARTS.items()}
    sentences = (part.get("summary") for part in parts.values() if part)
    return {"summary": next(filter(None, sentences), None), "fishery": fishery} | parts


def read_result(connection: Connection, fishery: str, subject: Subject) -> dict[str, Any] | None:
    return _read(connection, fishery, subject, "result")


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
