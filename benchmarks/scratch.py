"""Folders and databases that last as long as a benchmark."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import create_engine, make_url

from shoalcast.db.database import URL_VARIABLE


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@contextmanager
def scratch_database() -> Iterator[str | None]:
    """A new database on the server that SHOALCAST_DATABASE_URL names, or None for SQLite."""
    if not (url := os.environ.get(URL_VARIABLE)):
        yield None
        return
    address, name = make_url(url), f"shoalcast_bench_{uuid.uuid4().hex}"
    if address.get_backend_name() not in ("postgres", "postgresql", "postgis"):
        raise ValueError(f"{URL_VARIABLE} must look like postgresql://user:password@host/database, or be unset.")
    server = create_engine(address.set("postgresql+psycopg2", database="postgres"), isolation_level="AUTOCOMMIT")
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        try:
            yield address.set("postgresql", database=name).render_as_string(hide_password=False)
        finally:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    server.dispose()


def database_kind() -> str:
    return "PostGIS" if os.environ.get(URL_VARIABLE) else "SQLite"
