"""Keeping a fishery's current advice, output folder and subscribers in step with its rules and runs."""

import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

from sqlalchemy import Connection

from shoalcast.advice.archive.runs import Run, run_covering
from shoalcast.advice.explaining import explainer_of
from shoalcast.advice.formats import FORMATS
from shoalcast.advice.formats.rendering import file_name, render
from shoalcast.advice.publishing import Publisher
from shoalcast.advice.sheets import Sheet
from shoalcast.alerts.announcing import announce
from shoalcast.alerts.delivery import send_now
from shoalcast.config.settings import Settings
from shoalcast.core.errors import NotFoundError
from shoalcast.core.saving import clear_drafts, save
from shoalcast.project import Project, fishery_lock


def revise(
    connection: Connection, settings: Settings, home: Path, fishery: str, now: datetime, reason: str
) -> list[Run]:
    """Brings the current runs under the current rules, and writes their alerts. The caller holds the lock."""
    own, today = settings.fishery_named(fishery), settings.fishing_day(fishery, now)
    publisher = Publisher(connection, fishery, own.season, bool(own.day_starts), now)
    revised = publisher.republish(today, reason, explainer_of)
    announce(connection, settings, fishery, revised, now)
    if revised and own.output:
        # Before the commit, so that a crash leaves no file that advises closed water. A folder that cannot be
        # changed must not hold the rules up: rewriting it reports that.
        folder = home / own.output
        with suppress(OSError, ValueError):
            _delete(folder, _read_index(_index(folder, fishery)))
    return revised


def keep_current(project: Project, fishery: str, now: datetime, *, send: bool = True) -> list[Run]:
    """Gives the revisions that a change of season called for. The daemon, which sends apart, turns `send` off."""
    output, today = project.settings.fishery_named(fishery).output, project.settings.fishing_day(fishery, now)
    with project.db.write(fishery_lock(fishery)) as connection:
        revised = revise(connection, project.settings, project.folder, fishery, now, "season changed")
    try:
        if output:
            # Under the lock, so that a slow writer cannot put older advice over newer.
            with project.db.write(fishery_lock(fishery)) as connection:
                _write_folder(project.folder / output, fishery, _wanted(connection, fishery, today))
    finally:
        if send:
            send_now(project, now)
    return revised


def _wanted(connection: Connection, fishery: str, today: date) -> dict[str, tuple[Sheet, str]]:
    """Today's and tomorrow's files, by name."""
    wanted: dict[str, tuple[Sheet, str]] = {}
    for day in (today, today + timedelta(1)):
        with suppress(NotFoundError):
            run = run_covering(connection, fishery, day)
            sheet = Sheet(connection, run, (day - run.issue_date).days)
            wanted |= {file_name(sheet, form): (sheet, form) for form in FORMATS}
    return wanted


def _write_folder(folder: Path, fishery: str, wanted: dict[str, tuple[Sheet, str]]) -> None:
    """An index names the files that are ours. Stale ones go first, so that a failure leaves none behind."""
    index = _index(folder, fishery)
    written = _read_index(index)
    stamps = {name: f"{sheet.run.id} {sheet.run.published_at}" for name, (sheet, _) in wanted.items()}
    for name in (index.name, *written):
        clear_drafts(folder / name)
    if written != stamps:
        _delete(folder, (name for name in written | stamps if stamps.get(name) != written.get(name)))
        save(index, json.dumps(stamps).encode())
    for name, (sheet, form) in wanted.items():
        if not (folder / name).exists():
            save(folder / name, render(sheet, form).content)


def _index(folder: Path, fishery: str) -> Path:
    return folder / f".{fishery}.json"


def _read_index(index: Path) -> dict[str, str]:
    written = json.loads(index.read_bytes()) if index.exists() else {}
    return {Path(name).name: stamp for name, stamp in written.items()}


def _delete(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)
