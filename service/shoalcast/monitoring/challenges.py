"""The log of automatic retraining."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, select

from shoalcast.forecast.registry.tables import models
from shoalcast.monitoring.results import Challenge
from shoalcast.monitoring.tables import challenges


class Stage(StrEnum):
    TRAINING = "training"
    SHADOW = "in shadow"
    PROMOTED = "promoted"
    REJECTED = "rejected"
    FAILED = "failed"


_LOG = select(challenges, models.c.version).outerjoin_from(challenges, models).order_by(challenges.c.id.desc())


def newest_challenge(connection: Connection, fishery: str) -> Row[Any] | None:
    return connection.execute(_LOG.where(challenges.c.fishery == fishery).limit(1)).first()


def read_challenges(connection: Connection, fishery: str, most: int = 10) -> list[Challenge]:
    """Newest first."""
    return [
        Challenge(
            **{key: getattr(row, key) for key in ("version", "cause", "state", "detail")},
            started_at=row.started_at.isoformat(),
            ended_at=row.ended_at and row.ended_at.isoformat(),
        )
        for row in connection.execute(_LOG.where(challenges.c.fishery == fishery).limit(most))
    ]


def start_challenge(connection: Connection, fishery: str, cause: str, now: datetime) -> int:
    row = {"fishery": fishery, "cause": cause, "state": Stage.TRAINING, "detail": "", "started_at": now}
    number: int = connection.execute(challenges.insert().values(row).returning(challenges.c.id)).scalar_one()
    return number


def update_challenge(connection: Connection, challenge_id: int, state: Stage, detail: str, **more: Any) -> None:
    mine = challenges.c.id == challenge_id
    connection.execute(challenges.update().where(mine).values(state=state, detail=detail, **more))
