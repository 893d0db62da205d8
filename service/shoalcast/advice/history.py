"""Browsing past runs. Results are ready for JSON, dates aside."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from shoalcast.advice.answers import Asked, cell_at, choose
from shoalcast.advice.archive.runs import Run, find_runs, read_inputs, standing_runs
from shoalcast.advice.archive.tables import run_tiles, runs
from shoalcast.advice.sheets import check_lead
from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.db.rasters import TILE_SIDE, read_cells
from shoalcast.logbooks.current import count_current, page_of_current
from shoalcast.project import Project

MAX_PAGE = 400
MAX_HISTORY_DAYS = 3700
_VALUES_AT_ONCE = 8_000_000


def list_runs(project: Project, fishery: str, *, before: date | None = None, limit: int = 30) -> dict[str, Any]:
    """A page of issue dates, newest first. `next` is the `before` of the following page."""
    project.settings.fishery_named(fishery)
    if not 1 <= limit <= MAX_PAGE:
        raise ShoalcastError(f"A page holds 1 to {MAX_PAGE} runs.")
    query = select(runs.c.issue_date).where(runs.c.fishery == fishery, runs.c.issue_date < (before or date.max))
    with project.db.read() as connection:
        dates = connection.scalars(query.distinct().order_by(runs.c.issue_date.desc()).limit(limit + 1)).all()
        found = find_runs(connection, fishery, runs.c.issue_date.in_(dates[:limit]))
    page = [_with_revisions(list(revisions)) for _, revisions in groupby(found, attrgetter("issue_date"))]
    return {"runs": page, "next": dates[limit - 1] if len(dates) > limit else None}


def _with_revisions(revisions: list[Run], shown: Run | None = None) -> dict[str, Any]:
    keys = ("revision", "kind", "reason", "published_at", "rules_through")
    told = [{key: getattr(run, key) for key in keys} for run in sorted(revisions, key=attrgetter("revision"))]
    return (shown or revisions[0]).summary() | {"revisions": told}


def describe_run(project: Project, fishery: str, now: datetime, asked: Asked) -> dict[str, Any]:
    with project.db.read() as connection:
        run, _ = choose(connection, project, fishery, asked, now)
        revisions = find_runs(connection, fishery, runs.c.issue_date == run.issue_date)
        return _with_revisions(revisions, run) | {"inputs": read_inputs(connection, run)}


def listed(values: Floats, digits: int = 4) -> Any:
    """Nested lists, with None for NaN."""
    return np.where(np.isnan(values), np.array(None), values.astype(float).round(digits)).tolist()


def point_history(
    project: Project, fishery: str, lat: float, lon: float, start: date, end: date, lead: int = 1
) -> dict[str, Any]:
    """What was advised at one lead, for each valid date that has a run. None on land and while closed."""
    cell_at(project.settings.region_of(fishery).grid, lat, lon)

    def its_cell(grid: Grid) -> Bools:
        return (np.arange(grid.size) == grid.locate(lat, lon)).reshape(grid.shape)

    return {"lat": lat, "lon": lon} | _history(project, fishery, start, end, lead, its_cell, ["probability"])


def area_history(
    project: Project, fishery: str, bbox: tuple[float, float, float, float], start: date, end: date, lead: int = 1
) -> dict[str, Any]:
    """Like `point_history`, over the open cells whose centres lie in [west, south, east, north]."""
    if not np.isfinite(bbox).all() or not _centres_in(project.settings.region_of(fishery).grid, bbox).any():
        raise ShoalcastError("The box holds no cell's centre. Give it as west, south, east, north.")
    cells, shown = partial(_centres_in, bbox=bbox), ["probability", "best", "open_cells"]
    return {"bbox": list(bbox)} | _history(project, fishery, start, end, lead, cells, shown)


def _centres_in(grid: Grid, bbox: tuple[float, float, float, float]) -> Bools:
    west, south, east, north = bbox
    width = east - west if east >= west else east - west + 360
    return ((grid.lats >= south) & (grid.lats <= north))[:, None] & ((grid.lons - west) % 360 <= width)


def _history(
    project: Project,
    fishery: str,
    start: date,
    end: date,
    lead: int,
    cells_of: Callable[[Grid], Bools],
    shown: list[str],
) -> dict[str, Any]:
    _check_span(start, end)
    ahead, days = timedelta(check_lead(lead)), []
    with project.db.read() as connection:
        found = standing_runs(connection, fishery, runs.c.issue_date.between(start - ahead, end - ahead))[::-1]
        for grid, alike in groupby(found, attrgetter("grid")):
            for run, figures in _figures(connection, list(alike), lead, np.flatnonzero(cells_of(grid))):
                days.append(_day(run, lead) | {key: figures[key] for key in shown})
    credit = " ".join(dict.fromkeys(run.about["credit"] for run in found))
    return {"fishery": fishery, "lead": lead, "credit": credit, "days": days}


def _figures(connection: Connection, alike: list[Run], lead: int, cells: Ints) -> Iterator[tuple[Run, dict[str, Any]]]:
    """Over those cells that are open, for runs that share a grid."""
    size = max(1, _VALUES_AT_ONCE // max(len(cells), TILE_SIDE**2))
    for batch in (alike[first : first + size] for first in range(0, len(alike), size)):
        ids = [run.id for run in batch]
        values = read_cells(connection, run_tiles.c.run_id, ids, batch[0].grid, cells, run_tiles.c.lead == lead)[:, 0]
        counts = np.isfinite(values).sum(axis=1)
        means = listed(np.nansum(values, axis=1) / np.where(counts, counts, np.nan))
        bests = listed(np.fmax.reduce(values, axis=1, initial=np.nan))
        for run, mean, best, count in zip(batch, means, bests, counts.tolist(), strict=True):
            yield run, {"probability": mean, "best": best, "open_cells": count}


def catches_between(project: Project, fishery: str, start: date, end: date, offset: int, limit: int) -> dict[str, Any]:
    """A page of the current records, oldest first. `next` is the `offset` of the following page."""
    _check_span(start, end)
    simulated = project.settings.is_simulated(fishery)
    with project.db.read() as connection:
        total, _ = count_current(connection, fishery, start, end)
        page = page_of_current(connection, fishery, start, end, offset, limit)
    following = offset + limit if offset + limit < total else None
    return {"simulated": simulated, "total": total, "catches": page, "next": following}


def _check_span(start: date, end: date) -> None:
    if start.year < 1900 or not 0 <= (end - start).days < MAX_HISTORY_DAYS:
        raise ShoalcastError(f"A history runs forward from 1900 or later, over at most {MAX_HISTORY_DAYS:,} days.")


def _day(run: Run, lead: int) -> dict[str, Any]:
    origin = {key: getattr(run, key) for key in ("issue_date", "revision", "kind")}
    return {
        "valid_date": run.valid_date(lead),
        **origin,
        "model_version": run.about["model_version"],
        "flags": list(run.flags),
    }
