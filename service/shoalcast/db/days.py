"""Dates as day numbers, worked out by the database."""

from typing import Any

from sqlalchemy import Integer
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class DayNumber(FunctionElement[int]):
    """Far quicker than making a Python date of each of 70,000 rows."""

    type = Integer()
    inherit_cache = True


@compiles(DayNumber)
def _day_number(element: DayNumber, compiler: SQLCompiler, **options: Any) -> str:
    day = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "postgresql":
        return f"({day} - DATE '1970-01-01')"
    return f"CAST(julianday({day}) - julianday('1970-01-01') AS INTEGER)"
