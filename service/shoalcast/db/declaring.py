"""Shorthand for declaring tables. Columns are not null unless they say so."""

from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ForeignKey,
    Integer,
    MetaData,
    Table,
)

from shoalcast.db.types import Raster

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
    }
)
# SQLite numbers rows by itself only in a column declared INTEGER, which is 64 bits there anyway.
Id = BigInteger().with_variant(Integer(), "sqlite")


def row_id() -> Column[int]:
    return Column("id", Id, primary_key=True)


def whole_schema() -> MetaData:
    """Each room declares its tables in a `tables.py`. After a change to one, run `make migration`."""
    package = Path(__file__).parents[1]
    for path in sorted(package.rglob("tables.py")):
        import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))
    return metadata


def column(name: str, *definition: Any, **options: Any) -> Column[Any]:
    return Column(name, *definition, **{"nullable": False, **options})


def link(name: str, table: str, **options: Any) -> Column[int]:
    return column(name, Id, ForeignKey(f"{table}.id"), **options)


def tiles(name: str, *keys: Column[Any]) -> Table:
    return Table(name, metadata, *keys, column("tile", Integer, primary_key=True), column("rast", Raster))
