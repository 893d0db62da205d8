"""Backing a project's database up, restoring it, and moving it to PostGIS."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import Result, Sparse
from shoalcast.db.backup import UNFINISHED, copy_file, holds_more, restore_backup, write_backup
from shoalcast.db.database import SQLITE_FILE, URL_VARIABLE, Database, open_database
from shoalcast.db.schema import stored_version
from shoalcast.monitoring.steps.timing import timed
from shoalcast.project import Project

_DATED = "shoalcast-????-??-??T??????Z.db"


class Upgraded(Result):
    database: str
    format: str | None


class BackedUp(Result):
    file: str
    bytes: int
    deleted: list[str]
    rows: dict[str, int]


class Filled(Sparse):
    database: str
    left_in_place: str | None = None
    rows: dict[str, int]


def upgrade_database(project: Project) -> Upgraded:
    """Opening a database is what upgrades it."""
    with project.db.read() as connection:
        return Upgraded(database=str(project.db), format=stored_version(connection))


def back_up(project: Project, place: Path, now: datetime, keep_days: int | None = None) -> BackedUp:
    """`place` is a file, or a folder for dated files. A new name with no extension is a folder."""
    is_folder = place.is_dir() or not (place.suffix or place.exists())
    if keep_days and not is_folder:
        raise ShoalcastError(f"--keep-days applies to a folder of backups, and {place} is a file's name.")
    path, database = place / f"shoalcast-{now:%Y-%m-%dT%H%M%SZ}.db" if is_folder else place, project.db
    with timed(project, "backup", "", now):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _clear_unfinished(path.parent, now)
        rows = write_backup(database, path)
    deleted = _rotate(path, rows, keep_days) if keep_days else []
    return BackedUp(file=str(path), bytes=path.stat().st_size, deleted=deleted, rows=rows)


def _clear_unfinished(folder: Path, now: datetime) -> None:
    """What a killed backup left behind."""
    for draft in folder.glob(f"{UNFINISHED}*"):
        if draft.stat().st_mtime < (now - timedelta(hours=12)).timestamp():
            shutil.rmtree(draft)


def _rotate(newest: Path, rows: dict[str, int], keep_days: int) -> list[str]:
    """Counts days that have a backup, so neither a long outage nor many restarts can push the good ones out."""
    days = {path: path.name.partition("T")[0] for path in sorted(newest.parent.glob(_DATED))}
    kept = sorted(set(days.values()))[-keep_days:]
    old = [path for path, day in days.items() if day not in kept and path != newest]
    # After a database is lost, backups of the new one must not push out the last that holds the old data.
    fuller = {path: holds_more(path, rows) for path in old}
    spared = [path for path in old if fuller[path]][-1:]
    old = [path for path in old if fuller[path] is not None and path not in spared]
    for path in old:
        path.unlink()
    return [path.name for path in old]


def restore(project: Project, file: Path) -> Filled:
    with _to_fill(project) as target:
        rows = restore_backup(file, target, project.data_folder)
    return Filled(database=str(project.db), rows=rows)


def move_to_postgis(project: Project) -> Filled:
    """The SQLite file is left in place."""
    file = project.data_folder / SQLITE_FILE
    if not project.database_url:
        raise ShoalcastError(f"Set {URL_VARIABLE} to the PostGIS database to move to.")
    if not file.is_file():
        raise ShoalcastError(f"There is no {file} to move. To load a backup, use `shoalcast db restore`.")
    with _to_fill(project) as target:
        rows = copy_file(file, target)
    return Filled(database=str(project.db), left_in_place=str(file), rows=rows)


@contextmanager
def _to_fill(project: Project) -> Iterator[Database]:
    """The project's folder is marked as using PostGIS only once the rows are there."""
    with TemporaryDirectory() as elsewhere:
        target = open_database(Path(elsewhere), project.database_url) if project.database_url else project.db
    yield target
    target.engine.dispose()
