"""Counting and paging the current records in the database, for readers that need few of them."""

from collections.abc import Sequence
from datetime import date

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, func, select

from shoalcast.core.results import Result
from shoalcast.logbooks.tables import catches, imports


class Catch(Result):
    date: date
    lat: float
    lon: float
    catch: float = Field(description="kg.")
    vessel: str
    effort: float | None


def count_current(
    connection: Connection, fishery: str, first: date = date.min, last: date = date.max
) -> tuple[int, date | None]:
    """How many there are, and the newest one's day."""
    query = select(func.count(), func.max(catches.c.day)).where(_is_current(fishery, first, last))
    count, newest = connection.execute(query).one()
    return count, newest


def page_of_current(
    connection: Connection, fishery: str, first: date, last: date, offset: int, limit: int
) -> list[Catch]:
    """By day, and within a day as they were imported."""
    row = catches.c
    query = select(row.day.label("date"), row.lat, row.lon, row.catch_kg.label("catch"), row.vessel, row.effort)
    query = query.where(_is_current(fishery, first, last)).order_by(row.day, row.id).offset(offset).limit(limit)
    return [Catch(**haul._asdict()) for haul in connection.execute(query)]


def positive_catches(connection: Connection, fishery: str) -> Sequence[float]:
    """In kg, and in no order."""
    query = select(catches.c.catch_kg).where(_is_current(fishery, date.min, date.max), catches.c.catch_kg > 0)
    return connection.scalars(query).all()


def _is_current(fishery: str, first: date, last: date) -> ColumnElement[bool]:
    """Its import stands, and no correction that stands follows it, directly or by way of undone ones."""
    undone = select(imports.c.undoes_id).where(imports.c.undoes_id.is_not(None))
    standing = select(imports.c.id).where(imports.c.fishery == fishery, imports.c.id.not_in(undone))
    # A correction keeps the haul's day, so those of other days need not be followed.
    held = catches.c.import_id.in_(standing) & catches.c.day.between(first, last)
    corrections = select(catches.c.replaces_id).where(catches.c.replaces_id.is_not(None))
    replaced = corrections.where(held).cte(recursive=True)
    replaced = replaced.union(corrections.where(catches.c.id == replaced.c.replaces_id))
    return held & catches.c.id.not_in(select(replaced))
