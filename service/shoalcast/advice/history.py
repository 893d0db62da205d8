"""What was advised for a place, and what was caught, over a span of days."""

from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from pydantic import Field
from sqlalchemy import Connection

from shoalcast.advice.answers import cell_at
from shoalcast.advice.archive.runs import Kind, Run, standing_runs
from shoalcast.advice.archive.tables import run_tiles, runs
from shoalcast.advice.sheets import check_lead
from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.results import Result
from shoalcast.db.database import Database
from shoalcast.db.rasters import TILE_SIDE, read_cells
from shoalcast.logbooks.current import Catch, count_current, page_of_current
from shoalcast.project import Project

MAX_HISTORY_DAYS = 3700
_VALUES_AT_ONCE = 8_000_000


class PastDay(Result):
    valid_date: date
    issue_date: date
    revision: int
    kind: Kind
    model_version: int
    flags: list[str]
    probability: float | None = Field(description="An area's mean. Null on land and while closed.")


class PastAreaDay(PastDay):
    best: float | None
    open_cells: int


class History(Result):
    fishery: str
    lead: int
    credit: str


class PointHistory(History):
    lat: float
    lon: float
    days: list[PastDay]


class AreaHistory(History):
    bbox: tuple[float, float, float, float]
    days: list[PastAreaDay]


class Catches(Result):
    simulated: bool
    total: int
    catches: list[Catch]
    next: int | None = Field(description="The `offset` of the following page.")


def nested_lists(values: Floats, digits: int = 4) -> Any:
    """With None for NaN."""
    return np.where(np.isnan(values), np.array(None), values.astype(float).round(digits)).tolist()


def point_history(
    project: Project, fishery: str, lat: float, lon: float, start: date, end: date, lead: int = 1
) -> PointHistory:
    """What was advised at one lead, for each valid date that has a run. None on land and while closed."""
    cell_at(project.settings.region_of(fishery).grid, lat, lon)

    def its_cell(grid: Grid) -> Bools:
        return (np.arange(grid.size) == grid.locate(lat, lon)).reshape(grid.shape)

    history, days = _history(project.db, fishery, start, end, lead, its_cell)
    return PointHistory(**vars(history), lat=lat, lon=lon, days=list(days))


def area_history(
    project: Project, fishery: str, bbox: tuple[float, float, float, float], start: date, end: date, lead: int = 1
) -> AreaHistory:
    """Like `point_history`, over the open cells whose centres lie in [west, south, east, north]."""
    if not np.isfinite(bbox).all() or not _centres_in(project.settings.region_of(fishery).grid, bbox).any():
        raise ShoalcastError("The box holds no cell's centre. Give it as west, south, east, north.")
    history, days = _history(project.db, fishery, start, end, lead, partial(_centres_in, bbox=bbox))
    return AreaHistory(**vars(history), bbox=bbox, days=days)


def _centres_in(grid: Grid, bbox: tuple[float, float, float, float]) -> Bools:
    west, south, east, north = bbox
    width = east - west if east >= west else east - west + 360
    return ((grid.lats >= south) & (grid.lats <= north))[:, None] & ((grid.lons - west) % 360 <= width)


def _history(
    db: Database, fishery: str, start: date, end: date, lead: int, cells_of: Callable[[Grid], Bools]
) -> tuple[History, list[PastAreaDay]]:
    _check_span(start, end)
    ahead, days = timedelta(check_lead(lead)), list[PastAreaDay]()
    with db.read() as connection:
        found = standing_runs(connection, fishery, runs.c.issue_date.between(start - ahead, end - ahead))[::-1]
        for grid, alike in groupby(found, attrgetter("grid")):
            days += _days(connection, list(alike), lead, np.flatnonzero(cells_of(grid)))
    credit = " ".join(dict.fromkeys(run.about["credit"] for run in found))
    return History(fishery=fishery, lead=lead, credit=credit), days


def _days(connection: Connection, alike: list[Run], lead: int, cells: Ints) -> Iterator[PastAreaDay]:
    """Over those cells that are open, for runs that share a grid."""
    size = max(1, _VALUES_AT_ONCE // max(len(cells), TILE_SIDE**2))
    for batch in (alike[first : first + size] for first in range(0, len(alike), size)):
        ids = [run.id for run in batch]
        values = read_cells(connection, run_tiles.c.run_id, ids, batch[0].grid, cells, run_tiles.c.lead == lead)[:, 0]
        counts = np.isfinite(values).sum(axis=1)
        means = nested_lists(np.nansum(values, axis=1) / np.where(counts, counts, np.nan))
        bests = nested_lists(np.fmax.reduce(values, axis=1, initial=np.nan))
        for run, mean, best, count in zip(batch, means, bests, counts.tolist(), strict=True):
            origin: dict[str, Any] = vars(run) | run.about | {"flags": list(run.flags)}
            yield PastAreaDay(**origin, valid_date=run.valid_date(lead), probability=mean, best=best, open_cells=count)


def catches_between(project: Project, fishery: str, start: date, end: date, offset: int, limit: int) -> Catches:
    """A page of the current records, oldest first."""
    _check_span(start, end)
    simulated = project.settings.is_simulated(fishery)
    with project.db.read() as connection:
        total, _ = count_current(connection, fishery, start, end)
        page = page_of_current(connection, fishery, start, end, offset, limit)
    following = offset + limit if offset + limit < total else None
    return Catches(simulated=simulated, total=total, catches=page, next=following)


def _check_span(start: date, end: date) -> None:
    if start.year < 1900 or not 0 <= (end - start).days < MAX_HISTORY_DAYS:
        raise ShoalcastError(f"A history runs forward from 1900 or later, over at most {MAX_HISTORY_DAYS:,} days.")
