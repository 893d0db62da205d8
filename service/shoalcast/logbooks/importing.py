"""Bringing logbooks in, and taking them out again."""

import hashlib
import json
import os
import shlex
from dataclasses import asdict
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.records import Hauls, Records
from shoalcast.ledger import entries
from shoalcast.logbooks.current import positive_catches
from shoalcast.logbooks.history import Import, read_log
from shoalcast.logbooks.readers.limits import MAX_BYTES
from shoalcast.logbooks.readers.logbook import Logbook, Rejection, read_logbook
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.logbooks.reconcile import reconcile
from shoalcast.logbooks.store import Delivery, RowCounts, compare, read_records, store_hauls
from shoalcast.project import Project, fishery_lock

_DOUBTFUL_SHARE = 0.2
_FEW_ROWS = 5
_DOUBTFUL_CATCH_RATIO = 30


class DoubtfulLogbookError(ShoalcastError):
    """A logbook that looks wrong, and needs a person to confirm it."""


class Imported(RowCounts):
    filtered: int
    outside_region: int
    total_kg: float
    columns: dict[str, str]
    notes: list[str]
    rejections: list[Rejection]


class ListedImport(RowCounts, Import):
    state: str
    options: str


def logbook_bytes(file: Path) -> bytes:
    """No more than it takes to tell that the file is too large."""
    with file.open("rb") as stream:
        return stream.read(MAX_BYTES + 1)


def name_of(file: Path) -> str:
    """As text that can be stored and printed, even if it came from a system with another code page."""
    return os.fsencode(file.name).decode(errors="backslashreplace")


def current_records(project: Project, fishery: str) -> Records:
    """In date order."""
    project.settings.fishery_named(fishery)
    with project.db.read() as connection:
        records = read_records(connection, fishery).current()
    return records[np.argsort(records.day, kind="stable")]


def saved_options(project: Project, fishery: str) -> ImportOptions:
    """Those of the fishery's last import that has not been undone."""
    with project.db.read() as connection:
        standing = read_log(connection, fishery).standing()
    saved = {key: value for key, value in standing[-1].options.items() if key != "day_starts"} if standing else {}
    return TypeAdapter(ImportOptions).validate_python(saved)


def import_logbook(
    project: Project,
    fishery: str,
    name: str,
    content: bytes,
    options: ImportOptions,
    now: datetime,
    *,
    hold_doubtful: bool = False,
) -> Imported:
    """All of the file's good rows are stored, or none."""
    settings, grid = project.settings.fishery_named(fishery), project.settings.region_of(fishery).grid
    read = partial(read_logbook, content, options, today=now.date(), grid=grid)
    logbook = read(day_starts=settings.day_starts)
    as_stored = json.loads(json.dumps(asdict(options))) | {"day_starts": settings.day_starts}
    digest = hashlib.sha256(content).hexdigest()
    delivery = Delivery(name, digest, as_stored, len(logbook.rejected), logbook.effort_in_hours)
    outside = int((grid.locate(logbook.hauls.lat, logbook.hauls.lon) < 0).sum())
    with project.db.write(fishery_lock(fishery)) as connection:
        hours = {entry.options.get("day_starts") for entry in read_log(connection, fishery).standing()}
        for hour in hours - {None, settings.day_starts}:
            _refuse_shifted(read_records(connection, fishery).current(), read(day_starts=hour).hauls, logbook.hauls)
        if hold_doubtful and (doubt := _doubt(connection, fishery, logbook, delivery, outside)):
            raise DoubtfulLogbookError(f"{doubt} If it is right, import it with `shoalcast catch import`.")
        # An unwatched file's options may be those of an earlier one, so they vouch for nothing.
        if hold_doubtful or options.catch_unit is None:
            _refuse_other_unit(connection, fishery, logbook.hauls, delivery)
        arrivals = entries.arrivals(connection, [fishery], now.date())
        counts = store_hauls(connection, fishery, logbook.hauls, delivery, settings.reporting_delay_days, arrivals, now)
    return Imported(
        **vars(counts),
        filtered=logbook.filtered,
        outside_region=outside,
        total_kg=round(float(logbook.hauls.catch.sum()), 3),
        columns=logbook.columns,
        notes=logbook.notes,
        rejections=logbook.rejected,
    )


def _refuse_shifted(held: Hauls, as_before: Hauls, as_now: Hauls) -> None:
    if (doubled := reconcile(held, as_before).duplicates - reconcile(held, as_now).duplicates) > 0:
        raise ShoalcastError(
            f"`day_starts` has changed, so {doubled} hauls that are already held would be added again under another "
            "day. Change it back, or take back the earlier imports with `shoalcast catch undo` and import them again."
        )


def list_imports(project: Project, fishery: str) -> list[ListedImport]:
    project.settings.fishery_named(fishery)
    with project.db.read() as connection:
        log = read_log(connection, fishery)
    return [
        ListedImport(**entry._asdict() | entry.counts | {"options": _as_typed(entry.options)}, state=log.state(entry))
        for entry in log.entries
        if entry.undoes_id is None
    ]


def _as_typed(options: dict[str, Any]) -> str:
    """They tell two imports of one file apart, and are what it takes to import it again."""
    words = []
    for key, given in options.items():
        if given and key != "day_starts":
            for value in given if isinstance(given, list) else [given]:
                words += [f"--{key.replace('_', '-')}", *([] if value is True else [value])]
    return shlex.join(words)


def _doubt(connection: Connection, fishery: str, logbook: Logbook, delivery: Delivery, outside: int) -> str | None:
    hauls, rejected = logbook.hauls, len(logbook.rejected)
    if not len(hauls) or rejected > max(_FEW_ROWS, _DOUBTFUL_SHARE * (rejected + len(hauls))):
        example = f" Line {logbook.rejected[0].line}: {logbook.rejected[0].reason}" if rejected else ""
        return f"{rejected} of its {rejected + len(hauls)} rows cannot be read.{example}"
    changes = compare(connection, fishery, hauls, delivery)
    if not changes.added:
        return None
    if outside > len(hauls) / 2:
        return f"{outside} of its {len(hauls)} positions lie outside the region."
    if changes.corrected > max(_FEW_ROWS, _DOUBTFUL_SHARE * len(hauls)):
        return f"It would change {changes.corrected} records that are already held."
    return None


def _refuse_other_unit(connection: Connection, fishery: str, hauls: Hauls, delivery: Delivery) -> None:
    """The live model's memory absorbs an import at once, so tonnes read as kg would change the next map."""
    if len(held := positive_catches(connection, fishery)) < _FEW_ROWS:
        return
    new = hauls.catch[list(compare(connection, fishery, hauls, delivery).added)]
    if (new > 0).sum() >= _FEW_ROWS:
        usual, theirs = np.median(held), np.median(new[new > 0])
        if max(usual / theirs, theirs / usual) > _DOUBTFUL_CATCH_RATIO:
            raise DoubtfulLogbookError(
                f"Its typical catch is {theirs:g} kg, against {usual:g} kg so far, so nothing was imported. Check its "
                "units, and state them with `shoalcast catch import --catch-unit` (kg, t, lb or g), even if they were "
                "read rightly. If the earlier imports were wrong, take them back with `shoalcast catch undo`."
            )
