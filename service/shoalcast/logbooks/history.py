"""The log of a fishery's imports and undos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, Row, select

from shoalcast.core.errors import NotFoundError, ShoalcastError
from shoalcast.core.results import Result
from shoalcast.logbooks.tables import imports

Entry = Row[Any]


class Import(Result):
    id: int = Field(serialization_alias="import")
    file: str
    imported_at: datetime = Field(serialization_alias="at")


@dataclass(frozen=True)
class Log:
    entries: Sequence[Entry]
    """Oldest first."""

    def standing(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.undoes_id is None and entry.id not in self._undone]

    def holds(self, digest: str, options: Mapping[str, Any]) -> bool:
        """Whether this file was last read in this way, and no undo has taken any of its records away since."""
        same = [entry for entry in self.standing() if entry.digest == digest]
        return bool(same) and same[-1].options == options and same[-1].id not in self._incomplete

    def state(self, entry: Entry) -> str:
        if entry.id in self._undone:
            return "undone"
        return "import again" if self.is_owed(entry) else "stands"

    def is_owed(self, entry: Entry) -> bool:
        return entry.id in self._incomplete and not self.holds(entry.digest, entry.options)

    @cached_property
    def _undone(self) -> set[int]:
        return {entry.undoes_id for entry in self.entries if entry.undoes_id}

    @cached_property
    def _incomplete(self) -> set[int]:
        return {number for entry in self.entries if entry.undoes_id for number in entry.related}


def read_log(connection: Connection, fishery: str) -> Log:
    return Log(connection.execute(select(imports).where(imports.c.fishery == fishery).order_by(imports.c.id)).all())


def undo(connection: Connection, fishery: str, number: int, now: datetime) -> tuple[Entry, list[Entry]]:
    """The import, and the files to send again, in order. The caller holds the fishery's lock."""
    log = read_log(connection, fishery)
    entry = next((entry for entry in log.entries if entry.id == number and entry.undoes_id is None), None)
    if entry is None:
        raise NotFoundError(f"'{fishery}' has no import {number}. See `shoalcast catch list {fishery}`.")
    if entry not in log.standing():
        raise ShoalcastError(f"Import {number} is already undone. To bring it back, import {entry.file} again.")
    again: list[Entry] = []
    for other in log.standing():
        # Sending a file again reverts the corrections made after it, so those are sent again too.
        if other is not entry and (
            number in other.related or log.is_owed(other) or (again and other.counts["corrected"])
        ):
            again.append(other)
    undoing = {"file": entry.file, "digest": entry.digest, "options": {}, "counts": {}, "undoes_id": number}
    connection.execute(
        imports.insert().values(fishery=fishery, imported_at=now, related=[other.id for other in again], **undoing)
    )
    return entry, again
