"""The watched folder: each logbook dropped there moves to `imported` or `held`, with a report beside it."""

import json
import logging
from datetime import datetime
from pathlib import Path

from shoalcast.core.errors import ShoalcastError
from shoalcast.db.database import DatabaseError
from shoalcast.jobs.catches import import_logbook, logbook_bytes, name_of, saved_options
from shoalcast.jobs.project import Project

log = logging.getLogger(__name__)
_SETTLE_SECONDS = 5
_UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart")


def inbox_of(project: Project, fishery: str) -> Path | None:
    inbox = project.settings.fishery_named(fishery).inbox
    return inbox and project.folder / inbox


def held_logbooks(project: Project, fishery: str) -> dict[str, str]:
    """Each held file's name, and why it is held."""
    inbox = inbox_of(project, fishery)
    reports = sorted((inbox / "held").glob("*.report.txt")) if inbox else []
    named = {report.with_name(report.name.removesuffix(".report.txt")): report for report in reports}
    return {name_of(file): report.read_text("utf-8").strip() for file, report in named.items() if file.exists()}


def empty_inbox(project: Project, fishery: str, now: datetime) -> None:
    if (inbox := inbox_of(project, fishery)) is None:
        return
    inbox.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Oldest first, so that the newest workbook has the last word.
    for file in sorted((file for file in inbox.iterdir() if _is_ready(file, now)), key=lambda f: f.stat().st_mtime):
        about = {"fishery": fishery, "file": name_of(file)}
        try:
            content, options = logbook_bytes(file), saved_options(project, fishery)
            result = import_logbook(project, fishery, name_of(file), content, options, now, hold_doubtful=True)
        except DatabaseError:
            raise
        except (ShoalcastError, PermissionError) as error:
            _file_away(file, "held", str(error), now)
            log.warning("Logbook held: %s", error, extra={"action": "logbook_held", **about})
        else:
            _file_away(file, "imported", json.dumps(result, indent=2, ensure_ascii=False), now)
            counts = {key: result[key] for key in ("imported", "duplicates", "corrected", "rejected")}
            log.info("Logbook imported", extra={"action": "logbook_imported", **about, **counts})


def _is_ready(file: Path, now: datetime) -> bool:
    """A file that is still being written could end in the middle of a number."""
    if not file.is_file() or file.name.startswith((".", "~")) or file.suffix in _UNFINISHED:
        return False
    return abs(now.timestamp() - file.stat().st_mtime) >= _SETTLE_SECONDS


def _file_away(file: Path, folder: str, report: str, now: datetime) -> None:
    target = file.parent / folder / f"{now:%Y%m%dT%H%M%S}-{file.name}"
    target.parent.mkdir(mode=0o700, exist_ok=True)
    target.with_name(f"{target.name}.report.txt").write_text(report + "\n", "utf-8")
    file.rename(target)
