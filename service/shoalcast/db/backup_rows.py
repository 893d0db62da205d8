"""Copying every row from one database into an empty one of either kind, and checking what arrived."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Float,
    LargeBinary,
    Table,
    Text,
    cast,
    func,
    literal,
    select,
)

from shoalcast.core.errors import ShoalcastError
from shoalcast.db.bulk import insert_many
from shoalcast.db.declaring import whole_schema

Batch = Sequence[Sequence[Any]]


def copy_rows(source: Connection, target: Connection) -> dict[str, int]:
    """Rows by table. Both databases are in the current format, and the caller commits."""
    tables = whole_schema().sorted_tables
    _refuse_unless_empty(target, tables)
    return {one.name: _copy_table(source, target, one) for one in tables}


def _refuse_unless_empty(target: Connection, tables: Sequence[Table]) -> None:
    if _is_postgis(target):
        target.exec_driver_sql(f"LOCK TABLE {', '.join(one.name for one in tables)} IN EXCLUSIVE MODE")
    if held := [one.name for one in tables if target.scalar(select(literal(1)).select_from(one).limit(1))]:
        raise ShoalcastError(
            f"The database already holds data ({', '.join(held)}), so nothing was changed. Use an empty one: name a "
            "new database in SHOALCAST_DATABASE_URL or, for SQLite, move the .shoalcast folder aside."
        )


def _copy_table(source: Connection, target: Connection, one: Table) -> int:
    count = sent = 0
    for rows in _batches(source, one):
        insert_many(target, one, one.c.keys(), rows)
        count, sent = count + len(rows), sent + _fingerprint(rows)
    if sum(map(_fingerprint, _batches(target, one))) != sent:
        raise ShoalcastError(f"The copy of '{one.name}' differs from the original, so it was not kept. Check the disk.")
    if _is_postgis(target) and (key := one.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(one.name, key.name)
        target.execute(select(func.setval(sequence, func.coalesce(func.max(key), 0) + 1, False)))
    return count


def _batches(connection: Connection, one: Table) -> Iterator[Batch]:
    columns = [_portable(connection, each) for each in one.c]
    has_bytes = any(isinstance(each.type, LargeBinary) for each in one.c)
    size = 1 if "arrays" in one.c else 32 if has_bytes else 2000
    query = select(*columns).order_by(*one.primary_key).execution_options(yield_per=size)
    with connection.execute(query) as result:
        yield from result.partitions()


def _portable(connection: Connection, column: Column[Any]) -> ColumnElement[Any]:
    """JSON stays text, which keeps a JSON null apart from a missing value. SQLite has no NaN."""
    if isinstance(column.type, Float) and _is_postgis(connection):
        return func.nullif(column, math.nan)
    return cast(column, Text) if isinstance(column.type, JSON) else column


def _fingerprint(rows: Batch) -> int:
    """A sum, because the two databases sort text differently. It holds only within this process."""
    return sum(map(hash, rows))


def _is_postgis(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"
