"""Column types that are spatial in PostGIS and plain bytes in SQLite."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import DateTime, Dialect, LargeBinary, TypeDecorator
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.elements import ColumnElement
from sqlalchemy.sql.functions import FunctionElement


class Moment(TypeDecorator[datetime]):
    """An aware time. SQLite drops the zone, so it is stored in UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class _AsBinary(FunctionElement[bytes]):
    type = LargeBinary()
    inherit_cache = True


class Raster(LargeBinary):
    """A tile as raster WKB. Written only by `db.rasters`."""

    def column_expression(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        return _AsBinary(column)


@compiles(Raster, "postgresql")
def _raster_type(*_: Any, **__: Any) -> str:
    return "raster"


@compiles(_AsBinary)
def _as_binary(element: _AsBinary, compiler: SQLCompiler, **options: Any) -> str:
    column = compiler.process(element.clauses, **options)
    return f"ST_AsBinary({column})" if compiler.dialect.name == "postgresql" else column


class _FromBinary(FunctionElement[bytes]):
    type = LargeBinary()
    inherit_cache = True


class Geometry(LargeBinary):
    """A multipolygon as WKB, in longitudes of -180..180 and latitudes."""

    def bind_expression(self, value: ColumnElement[Any]) -> ColumnElement[Any]:
        return _FromBinary(value)

    def column_expression(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        return _AsBinary(column)


@compiles(Geometry, "postgresql")
def _geometry_type(*_: Any, **__: Any) -> str:
    return "geometry(MultiPolygon, 4326)"


@compiles(_FromBinary)
def _from_binary(element: _FromBinary, compiler: SQLCompiler, **options: Any) -> str:
    value = compiler.process(element.clauses, **options)
    return f"ST_GeomFromWKB({value}, 4326)" if compiler.dialect.name == "postgresql" else value
