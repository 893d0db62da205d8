"""Inserting many rows at once."""

import io
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Connection, Date, Double, Float, Integer, LargeBinary, Table
from sqlalchemy.exc import DBAPIError

from shoalcast.db.types import Geometry, Moment, Raster


def insert_many(connection: Connection, table: Table, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Rows of numbers, text, dates, moments, bytes and None. Rasters and geometries are WKB, and JSON is text."""
    names = ", ".join(map(connection.dialect.identifier_preparer.quote, columns))
    kinds = [type(table.c[name].type) for name in columns]
    if connection.dialect.name == "postgresql":
        writers = [_WRITERS.get(kind, _text) for kind in kinds]
        _copy(connection, f"COPY {table.name} ({names}) FROM STDIN", writers, rows)
        return
    if not (by_column := list(zip(*rows, strict=True))):
        return
    for place, name in enumerate(columns):
        if kinds[place] in (Date, Moment):
            spell = table.c[name].type.dialect_impl(connection.dialect).bind_processor(connection.dialect)
            by_column[place] = tuple(map(cache(spell or str), by_column[place]))
    marks = ", ".join("?" * len(columns))
    connection.exec_driver_sql(
        f"INSERT INTO {table.name} ({names}) VALUES ({marks})", list(zip(*by_column, strict=True))
    )


def _text(value: Any) -> str:
    return str(value).translate(_ESCAPES)


_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
_WRITERS: dict[type, Callable[[Any], str]] = {
    Raster: bytes.hex,
    Geometry: lambda shape: f"SRID=4326;{shape.hex()}",
    LargeBinary: lambda content: rf"\\x{content.hex()}",
    Integer: str,
    Float: str,
    Double: str,
}


def _copy(
    connection: Connection, statement: str, writers: Sequence[Callable[[Any], str]], rows: Iterable[Sequence[Any]]
) -> None:
    cells = (
        [r"\N" if value is None else write(value) for write, value in zip(writers, row, strict=True)] for row in rows
    )
    lines = io.BytesIO("".join(["\t".join(row) + "\n" for row in cells]).encode())
    driver_error = connection.dialect.loaded_dbapi.Error
    try:
        connection.connection.cursor().copy_expert(statement, lines, size=2**20)
    except driver_error as error:
        raise DBAPIError.instance(statement, None, error, driver_error) from error
