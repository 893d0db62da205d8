"""Copying every row from one database into an empty one of either kind, and checking what arrived."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import JSON, Connection, LargeBinary, Table, Text, cast, column, func, literal, select, table

from shoalcast.core.errors import ShoalcastError
from shoalcast.db.bulk import insert_many
from shoalcast.db.tables import whole_schema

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
        _insert(target, one, rows)
        count, sent = count + len(rows), sent + _fingerprint(rows)
    if sum(map(_fingerprint, _batches(target, one))) != sent:
        raise ShoalcastError(f"The copy of '{one.name}' differs from the original, so it was not kept. Check the disk.")
    if _is_postgis(target) and (key := one.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(one.name, key.name)
        target.execute(select(func.setval(sequence, func.coalesce(func.max(key), 0) + 1, False)))
    return count


def _batches(connection: Connection, one: Table) -> Iterator[Batch]:
    """JSON stays text, which keeps a JSON null apart from a missing value."""
    columns = [cast(each, Text) if isinstance(each.type, JSON) else each for each in one.c]
    has_bytes = any(isinstance(each.type, LargeBinary) for each in one.c)
    size = 1 if "arrays" in one.c else 32 if has_bytes else 2000
    query = select(*columns).order_by(*one.primary_key).execution_options(yield_per=size)
    with connection.execute(query) as result:
        yield from result.partitions()


def _insert(target: Connection, one: Table, rows: Batch) -> None:
    names = one.c.keys()
    if _is_postgis(target):
        insert_many(target, one, names, rows)
    else:
        plain = (column(each.name, Text() if isinstance(each.type, JSON) else each.type) for each in one.c)
        target.execute(table(one.name, *plain).insert(), [dict(zip(names, row, strict=True)) for row in rows])


def _fingerprint(rows: Batch) -> int:
    """A sum, because the two databases sort text differently."""
    return sum(int.from_bytes(hashlib.sha256(repr(list(map(_comparable, row))).encode()).digest()) for row in rows)


def _comparable(value: Any) -> Any:
    if isinstance(value, bytes):
        return hashlib.sha256(value).digest()
    if isinstance(value, float):
        # SQLite has neither NaN nor a negative zero.
        return value + 0.0 if value == value else None
    return value


def _is_postgis(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"
