"""Telling operators of a lost database or a full disk, which needs neither."""

import errno
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from shoalcast.alerts.delivery import destination_named, try_sending
from shoalcast.alerts.messages import Message
from shoalcast.alerts.outbox import new_id
from shoalcast.alerts.troubles import operators
from shoalcast.db.database import DatabaseError
from shoalcast.project import Project

LEAST_FREE_BYTES = 200 * 10**6
_QUIET = timedelta(hours=6)
_RETRY = timedelta(minutes=5)
_DATABASE, _DISK = "Shoalcast cannot use its database", "Shoalcast's disk is full"


@dataclass
class _Call:
    message: Message
    raised_at: datetime
    untold: set[str]
    id: str = field(default_factory=new_id)
    tried_at: datetime | None = None


class Alarm:
    """Any thread may `note`. One thread calls `sound`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._noted: dict[str, str] = {}
        self._calls: dict[str, _Call] = {}

    def note(self, errors: Iterable[Exception]) -> None:
        for error in errors:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                self._noted[_DISK] = str(error)
            elif isinstance(error, DatabaseError):
                self._noted[_DATABASE] = str(error)

    def sound(self, now: datetime) -> None:
        self._check_disk()
        while self._noted:
            subject, detail = self._noted.popitem()
            if subject not in self._calls or abs(now - self._calls[subject].raised_at) >= _QUIET:
                body = f"{detail}\nForecasts and other alerts may stop until it is mended. The daemon keeps trying."
                self._calls[subject] = _Call(
                    Message("emergency", subject, body), now, set(operators(self._project.settings))
                )
        for call in self._calls.values():
            if abs(now - call.raised_at) < _QUIET and (call.tried_at is None or abs(now - call.tried_at) >= _RETRY):
                call.tried_at = now
                call.untold = {name for name in call.untold if self._fails(name, call)}

    def _fails(self, name: str, call: _Call) -> bool:
        return bool(try_sending(destination_named(self._project.settings, name), call.id, call.message, call.raised_at))

    def _check_disk(self) -> None:
        """Of the folder that holds SQLite. With PostGIS it may be a small read-only mount, which is no fault."""
        folder = self._project.data_folder
        if self._project.database_url or not folder.is_dir():
            return
        if (free := shutil.disk_usage(folder).free) < LEAST_FREE_BYTES:
            self._noted[_DISK] = f"{free / 1e6:.0f} MB are free in {folder}."
