"""The watched folder: each logbook dropped there moves to `imported` or `held`, with a report beside it."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from shoalcast.config.settings import FisherySettings
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.saving import save
from shoalcast.db.database import DatabaseError
from shoalcast.logbooks.importing import import_logbook, logbook_bytes, name_of, saved_options
from shoalcast.logbooks.store import RowCounts
from shoalcast.project import Project

log = logging.getLogger(__name__)
_SETTLE_SECONDS = 5
_REPORT = ".report.txt"
_UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart")


def _inbox(folder: Path, fishery: FisherySettings) -> Path | None:
    return fishery.inbox and folder / fishery.inbox


def held_logbooks(project: Project, fishery: str) -> dict[str, str]:
    """Each held file's name, and why it is held."""
    inbox = _inbox(project.folder, project.settings.fishery_named(fishery))
    reports = sorted((inbox / "held").glob(f"*{_REPORT}")) if inbox else []
    named = {report.with_name(report.name.removesuffix(_REPORT)): report for report in reports}
    return {name_of(file): report.read_text("utf-8").strip() for file, report in named.items() if file.exists()}


def empty_inbox(project: Project, fishery: str, now: datetime) -> None:
    if (inbox := _inbox(project.folder, project.settings.fishery_named(fishery))) is None:
        return
    inbox.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Oldest first, so that the newest workbook has the last word.
    for file, seen in sorted(_ready(inbox, now), key=lambda entry: entry[1].st_mtime):
        # A second daemon may file it away at any moment.
        with suppress(FileNotFoundError):
            _take_in(project, fishery, file, seen, now)


def _ready(inbox: Path, now: datetime) -> Iterator[tuple[Path, os.stat_result]]:
    """A file that is still being written could end in the middle of a number."""
    for file in inbox.iterdir():
        with suppress(FileNotFoundError):
            is_logbook = file.is_file() and not file.name.startswith((".", "~")) and file.suffix not in _UNFINISHED
            if is_logbook and abs(now.timestamp() - (seen := file.stat()).st_mtime) >= _SETTLE_SECONDS:
                yield file, seen


def _take_in(project: Project, fishery: str, file: Path, seen: os.stat_result, now: datetime) -> None:
    about = {"fishery": fishery, "file": name_of(file)}
    try:
        content, options = logbook_bytes(file), saved_options(project, fishery)
        if _has_changed(file, seen):
            return
        result = import_logbook(project, fishery, name_of(file), content, options, now, hold_doubtful=True)
    except DatabaseError:
        raise
    except (ShoalcastError, PermissionError) as error:
        folder, report = "held", str(error)
        log.warning("Logbook held: %s", error, extra={"action": "logbook_held", **about})
    else:
        folder, report = "imported", json.dumps(result.model_dump(), indent=2, ensure_ascii=False)
        counts = result.model_dump(include=set(RowCounts.model_fields))
        log.info("Logbook imported", extra={"action": "logbook_imported", **about, **counts})
    # A newer file of the same name has not been read, so it stays for the next round.
    if not _has_changed(file, seen):
        target = file.parent / folder / f"{now:%Y%m%dT%H%M%S}-{file.name}"
        save(target.with_name(target.name + _REPORT), f"{report}\n".encode())
        file.rename(target)


def _has_changed(file: Path, seen: os.stat_result) -> bool:
    current = file.stat()
    return (current.st_size, current.st_mtime_ns) != (seen.st_size, seen.st_mtime_ns)
