"""Connections, transactions and locks."""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, func, make_url, select, text
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError

from shoalcast.core.errors import ShoalcastError
from shoalcast.db.schema import is_current, stored_version, upgrade

URL_VARIABLE = "SHOALCAST_DATABASE_URL"
SQLITE_FILE = "shoalcast.db"
_LOCK_WAIT_SECONDS = 300
# A server whose machine vanishes says nothing. These give it up after a minute, where the system would take hours.
_TCP = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
_ENGINE_OPTIONS: dict[str, Any] = {"json_serializer": partial(json.dumps, allow_nan=False), "hide_parameters": True}
_DISK_FULL = "53100"
_SQLITE_REMEDIES = {
    sqlite3.SQLITE_FULL: "Make room on its disk, then try again.",
    sqlite3.SQLITE_BUSY: "Another command is still writing. Try again when it has ended.",
    sqlite3.SQLITE_CORRUPT: "Restore a backup.",
    sqlite3.SQLITE_NOTADB: "Restore a backup.",
}


class DatabaseError(ShoalcastError):
    """The database is out of reach, out of space or damaged."""


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.is_postgis = engine.dialect.name == "postgresql"

    def __str__(self) -> str:
        url = self.engine.url
        place = f"'{url.database}' on {url.host or 'this machine'}" if self.is_postgis else url.database
        return f"{'PostGIS' if self.is_postgis else 'SQLite'} database {place}"

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One unchanging view of the database."""
        with self._transaction() as connection:
            snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY" if self.is_postgis else "BEGIN"
            connection.exec_driver_sql(snapshot)
            yield connection

    @contextmanager
    def write(self, subject: str) -> Iterator[Connection]:
        """A transaction that waits for every other writer of `subject`. The lock ends with it, or with the process."""
        with self._transaction() as connection:
            if self.is_postgis:
                connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(subject.encode()))))
            else:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            if isinstance(error, OperationalError | InterfaceError) or type(error.orig).__name__ == "DatabaseError":
                said = " ".join(str(error.orig).split()).rstrip(".?")
                raise DatabaseError(f"The {self} failed: {said}. {self._remedy(error.orig)}") from error
            raise

    def _remedy(self, error: BaseException | None) -> str:
        if self.is_postgis:
            if getattr(error, "pgcode", None) == _DISK_FULL:
                return "Make room on the server's disk, then try again."
            return f"Check {URL_VARIABLE}, and that the server is running and has disk space. Then try again."
        return _SQLITE_REMEDIES.get(_sqlite_code(error), "Check its disk's free space and permissions, then try again.")


def _sqlite_code(error: BaseException | None) -> int:
    """Without the detail that an extended code adds."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def open_database(folder: Path, url: str | None) -> Database:
    """The project's database, made or brought up to date if need be. `folder` is where SQLite keeps it."""
    marker = folder / "uses-postgis"
    if url:
        database = Database(_postgis_engine(url))
    elif marker.exists():
        raise DatabaseError(
            f"This project keeps its data in PostGIS, but {URL_VARIABLE} is not set. Set it, or delete {marker} "
            "to use SQLite instead."
        )
    else:
        database = Database(_sqlite_engine(folder))
    with database.read() as connection:
        current = is_current(connection)
    if not current:
        with database.write("schema") as connection:
            upgrade(connection)
    if url and not marker.exists():
        file = folder / SQLITE_FILE
        if file.is_file() and not _is_used(database) and _is_used(Database(file_engine(file, poolclass=NullPool))):
            raise DatabaseError(
                f"This project's data is in SQLite, and the {database} is empty. Run `shoalcast db move`, or move "
                f"{file} aside to start afresh."
            )
        # Where the folder is read-only, SQLite cannot be used by mistake either.
        with suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
            marker.touch()
    return database


def _is_used(database: Database) -> bool:
    with database.read() as connection:
        query = "SELECT 1 FROM series UNION ALL SELECT 1 FROM imports UNION ALL SELECT 1 FROM rules LIMIT 1"
        return bool(stored_version(connection) and connection.scalar(text(query)))


def _sqlite_engine(folder: Path) -> Engine:
    folder.mkdir(mode=0o700, exist_ok=True)
    path = folder / SQLITE_FILE
    if not path.exists():
        path.touch(mode=0o600)
    engine = file_engine(path)
    event.listen(engine, "connect", _set_pragmas)
    return engine


def file_engine(path: Path, **options: Any) -> Engine:
    # With no isolation level the driver opens no transactions of its own, so ours cover reads and DDL too.
    arguments = {"timeout": _LOCK_WAIT_SECONDS, "isolation_level": None}
    return create_engine(URL.create("sqlite", database=str(path)), connect_args=arguments, **_ENGINE_OPTIONS, **options)


def _set_pragmas(connection: sqlite3.Connection, _: object) -> None:
    """A new file's change to WAL does not wait for its lock, so of two first commands one must try again."""
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            connection.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")
            return
        except sqlite3.OperationalError as error:
            if _sqlite_code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _postgis_engine(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql", "postgis"):
        raise DatabaseError(f"{URL_VARIABLE} must look like postgresql://user:password@host/database.")
    if "@" in (url.host or ""):  # Messages name the host, which would then hold the end of the password.
        raise DatabaseError(f"Write each @ in the password of {URL_VARIABLE} as %40.")
    url = url.set(drivername="postgresql+psycopg2")
    # Bulk loads are sent as UTF-8, whatever the database's own encoding.
    connect = partial(create_engine, connect_args=_TCP, pool_pre_ping=True, client_encoding="utf8", **_ENGINE_OPTIONS)
    engine = connect(url)
    try:
        engine.connect().close()
    except OperationalError as error:
        if f'"{url.database}"' in str(error.orig):
            _create(connect(url.set(database="postgres"), isolation_level="AUTOCOMMIT"), str(url.database))
    return engine


def _create(server: Engine, name: str) -> None:
    # If we may not, the first query reports that the database does not exist.
    with suppress(DBAPIError), server.connect() as connection:
        connection.execute(text(f"CREATE DATABASE {server.dialect.identifier_preparer.quote_identifier(name)}"))
    server.dispose()
