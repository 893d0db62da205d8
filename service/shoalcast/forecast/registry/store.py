"""Model versions, which never change, and the log of which one is live."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from sqlalchemy import Connection, Row, func, select

from shoalcast.core.errors import NotFoundError, ShoalcastError
from shoalcast.forecast.card import RegisteredCard
from shoalcast.forecast.registry.tables import checkpoints, models, promotions

Arrays = dict[str, NDArray[Any]]
_CHECKPOINTS_KEPT = 4


class Action(StrEnum):
    FIRST = "first"
    GATE = "passed the gate"
    PROMOTE = "promoted by hand"
    ROLLBACK = "rolled back"


@dataclass(frozen=True)
class Version:
    id: int
    fishery: str
    version: int
    created_at: datetime
    stored_card: dict[str, Any]
    """As JSON. Habitats share the registry, and have a card of their own kind."""

    @cached_property
    def card(self) -> RegisteredCard:
        try:
            return RegisteredCard.model_validate(self.stored_card)
        except ValidationError as error:
            raise ShoalcastError(
                f"The card of model {self.version} is damaged at '{error.errors()[0]['loc'][0]}'. Restore a backup."
            ) from None

    @property
    def until(self) -> date:
        """The training cut-off, and so the first issue date that it may serve."""
        return self.card.until


_VERSIONS = select(models.c.id, models.c.fishery, models.c.version, models.c.created_at, models.c.card)


def registry_name(habitat: str) -> str:
    """Also its lock. No fishery's name has a colon."""
    return f"habitat:{habitat}"


def pack(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(packed: bytes) -> Arrays:
    return dict(np.load(io.BytesIO(packed), allow_pickle=False))


def register(connection: Connection, fishery: str, card: Mapping[str, Any], arrays: Arrays, now: datetime) -> Version:
    """The caller holds the fishery's lock."""
    number = (connection.scalar(select(func.max(models.c.version)).where(models.c.fishery == fishery)) or 0) + 1
    connection.execute(
        models.insert().values(fishery=fishery, version=number, created_at=now, card=card, arrays=pack(arrays))
    )
    return find(connection, fishery, number)


def versions(connection: Connection, fishery: str) -> list[Version]:
    rows = connection.execute(_VERSIONS.where(models.c.fishery == fishery).order_by(models.c.version))
    return [Version(*row) for row in rows]


def find(connection: Connection, fishery: str, number: int | None = None) -> Version:
    """The newest version, unless one is named."""
    known = {entry.version: entry for entry in versions(connection, fishery)}
    if not known:
        raise NotFoundError(f"'{fishery}' has no model yet. Run `shoalcast train {fishery}`.")
    if number is not None and number not in known:
        raise NotFoundError(f"'{fishery}' has no model version {number}. The newest is {max(known)}.")
    return known[number or max(known)]


def arrays_of(connection: Connection, version: Version) -> Arrays:
    return unpack(connection.execute(select(models.c.arrays).where(models.c.id == version.id)).scalar_one())


def history(connection: Connection, fishery: str) -> Sequence[Row]:
    """Every change of the live model, oldest first."""
    log = promotions.c
    query = select(models.c.version, log.action, log.reason, log.author, log.made_at).join_from(promotions, models)
    return connection.execute(query.where(models.c.fishery == fishery).order_by(log.id)).all()


def _succession(connection: Connection, fishery: str) -> list[int]:
    """The versions that have been live, oldest first, less those that were rolled back."""
    line: list[int] = []
    for entry in history(connection, fishery):
        if entry.action == Action.ROLLBACK:
            line.pop()
        elif line[-1:] != [entry.version]:
            line.append(entry.version)
    return line


def champion(connection: Connection, fishery: str) -> Version | None:
    line = _succession(connection, fishery)
    return find(connection, fishery, line[-1]) if line else None


def serving(connection: Connection, fishery: str, issue_date: date) -> Version:
    """The live model or, for a date before its cut-off, the last one before it that had not seen that date."""
    find(connection, fishery)
    known = {entry.version: entry for entry in versions(connection, fishery)}
    line = [known[number] for number in _succession(connection, fishery)]
    if usable := [entry for entry in line if entry.until <= issue_date]:
        return usable[-1]
    raise ShoalcastError(
        f"'{fishery}' has no live model for {issue_date}: the earliest was trained on records up to "
        f"{min(entry.until for entry in line)}, so it has seen that day's future. Choose a later date, or train one "
        f"with --until {issue_date} and name it with --model."
    )


def is_paused(connection: Connection, fishery: str) -> bool:
    """A rollback stops automatic promotion until someone promotes by hand."""
    log = history(connection, fishery)
    return bool(log) and log[-1].action == Action.ROLLBACK


def promote(connection: Connection, version: Version, action: Action, reason: str, author: str, now: datetime) -> None:
    connection.execute(
        promotions.insert().values(model_id=version.id, action=action, reason=reason, author=author, made_at=now)
    )


def roll_back(connection: Connection, fishery: str, reason: str, author: str, now: datetime) -> Version:
    line = _succession(connection, fishery)
    if len(line) < 2:
        raise ShoalcastError(f"'{fishery}' has no earlier live model to go back to. See `shoalcast model list`.")
    earlier = find(connection, fishery, line[-2])
    promote(connection, earlier, Action.ROLLBACK, reason, author, now)
    return earlier


class Checkpoints:
    """A model's few newest memory states, so that a run need not absorb years of records again."""

    def __init__(self, connection: Connection, version: Version) -> None:
        self._connection, self._model_id = connection, version.id
        self._mine = checkpoints.c.model_id == version.id

    def keys(self) -> list[str]:
        return list(self._connection.scalars(select(checkpoints.c.key).where(self._mine)))

    def get(self, key: str) -> Arrays | None:
        packed = self._connection.scalar(select(checkpoints.c.arrays).where(self._mine, checkpoints.c.key == key))
        return unpack(packed) if packed else None

    def put(self, key: str, arrays: Arrays) -> None:
        newest = select(checkpoints.c.id).where(self._mine).order_by(checkpoints.c.id.desc())
        dropped = (checkpoints.c.key == key) | checkpoints.c.id.not_in(newest.limit(_CHECKPOINTS_KEPT - 1))
        self._connection.execute(checkpoints.delete().where(self._mine, dropped))
        self._connection.execute(checkpoints.insert().values(model_id=self._model_id, key=key, arrays=pack(arrays)))
