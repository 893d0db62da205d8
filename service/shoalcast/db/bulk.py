"""Inserting many rows at once."""

import io
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection, Table
from sqlalchemy.exc import DBAPIError


def insert_many(connection: Connection, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Rows of numbers, text, dates, None and raster WKB."""
    names = ", ".join(columns)
    if connection.dialect.name == "postgresql":
        _copy(connection, f"COPY {table.name} ({names}) FROM STDIN", rows)
    elif plain := [tuple(value.isoformat() if type(value) is date else value for value in row) for row in rows]:
        marks = ", ".join("?" * len(columns))
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", plain)


_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def _copy_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.hex()
    return r"\N" if value is None else str(value).translate(_ESCAPES)


def _copy(connection: Connection, statement: str, rows: Iterable[Sequence[Any]]) -> None:
    lines = io.BytesIO("".join("\t".join(map(_copy_text, row)) + "\n" for row in rows).encode())
    driver_error = connection.dialect.loaded_dbapi.Error
    try:
        connection.connection.cursor().copy_expert(statement, lines, size=2**20)
    except driver_error as error:
        raise DBAPIError.instance(statement, None, error, driver_error) from error
