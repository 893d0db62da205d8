"""A backup is a SQLite file in Shoalcast's own format, whichever database it came from."""

import os
import shutil
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, NullPool, func, select, table

from shoalcast.core.errors import ShoalcastError
from shoalcast.db.backup_rows import copy_rows
from shoalcast.db.database import Database, DatabaseError, file_engine
from shoalcast.db.schema import is_current, upgrade

UNFINISHED = ".shoalcast-unfinished-"
_KEPT = ("catches", "fields", "models", "rules")
_HEADER_BYTES = 100
# SQLite's header has two fields for an application's own use. Ours hold a checksum of the rest, and a mark.
_SEAL, _SEAL_AT, _MARK = struct.Struct(">I4x4s"), 60, b"Shoa"


def write_backup(database: Database, path: Path) -> dict[str, int]:
    """One moment's rows, counted by table. The file appears only once it is whole and has been read back."""
    if path.exists():
        raise ShoalcastError(f"{path} exists. Choose another name, or name a folder.")
    with TemporaryDirectory(prefix=UNFINISHED, dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        with _upgraded(draft) as target, database.read() as source:
            counts = copy_rows(source, target)
        with draft.open("r+b") as file:
            file.seek(_SEAL_AT)
            file.write(_SEAL.pack(_checksum(draft), _MARK))
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)
    return counts


def restore_backup(path: Path, database: Database, scratch: Path) -> dict[str, int]:
    """All of it or none. A backup in an earlier format is upgraded in a copy under `scratch`."""
    check_backup(path)
    with _file_database(path).read() as source:
        if is_current(source):
            return _fill(database, source)
    scratch.mkdir(mode=0o700, exist_ok=True)
    with TemporaryDirectory(prefix=UNFINISHED, dir=scratch) as folder:
        return copy_file(Path(shutil.copyfile(path, Path(folder, path.name))), database)


def copy_file(path: Path, database: Database) -> dict[str, int]:
    """From a SQLite database, whose writers wait meanwhile."""
    with _upgraded(path) as source:
        return _fill(database, source)


def check_backup(path: Path) -> None:
    with path.open("rb") as file:
        checksum, mark = _SEAL.unpack_from(file.read(_HEADER_BYTES).ljust(_HEADER_BYTES), _SEAL_AT)
    if mark != _MARK:
        raise ShoalcastError(f"{path} was not written by `shoalcast db backup`. Name a file that was.")
    if checksum != _checksum(path):
        raise ShoalcastError(f"{path} is damaged, cut short or edited. Use another copy, or an earlier backup.")


def holds_more(path: Path, counts: Mapping[str, int]) -> bool | None:
    """Whether a backup has more rows than `counts` in a table that is only ever added to. None if it cannot be read."""
    with suppress(DatabaseError), _file_database(path).read() as connection:
        held = {name: connection.scalars(select(func.count()).select_from(table(name))).one() for name in _KEPT}
        return any(held[name] > counts[name] for name in _KEPT)
    return None


def _fill(database: Database, source: Connection) -> dict[str, int]:
    with database.write("schema") as target:
        return copy_rows(source, target)


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        file.seek(_HEADER_BYTES)
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


@contextmanager
def _upgraded(path: Path) -> Iterator[Connection]:
    with _file_database(path).write("schema") as connection:
        if not is_current(connection):
            upgrade(connection)
        yield connection


def _file_database(path: Path) -> Database:
    return Database(file_engine(path, poolclass=NullPool))
