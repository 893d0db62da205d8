"""Browsing past runs. Results are ready for JSON, dates aside."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.db.rasters import read_cell, read_rasters
from shoalcast.db.tables.archive import run_tiles, runs
from shoalcast.jobs.advice import Asked, cell_at, choose, heading
from shoalcast.jobs.project import Project
from shoalcast.observations.current import count_current, page_of_current
from shoalcast.products.runs import Run, find_runs, read_inputs, standing_runs
from shoalcast.products.sheets import check_lead, read_layers

MAX_PAGE = 400
MAX_HISTORY_DAYS = 3700
_VALUES_AT_ONCE = 8_000_000

Figures = Callable[[Connection, Grid, list[int]], list[dict[str, Any]]]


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


def layers(project: Project, fishery: str, now: datetime, asked: Asked) -> dict[str, Any]:
    """One day's maps, as rows from south to north, with None on land and in closed water."""
    with project.db.read() as connection:
        run, lead = choose(connection, project, fishery, asked, now)
        found = read_layers(connection, run, [lead])
    return heading(run, asked.as_of or now) | {
        "valid_date": run.valid_date(lead),
        "lead": lead,
        "rules_through": run.rules_through,
        "grid": dict(vars(run.grid)),
        "layers": {name: listed(values[0], 3) for name, values in found.values.items()},
        "closed": found.closed[0].astype(int).tolist(),
    }


def listed(values: Floats, digits: int = 4) -> Any:
    """Nested lists, with None for NaN."""
    return np.where(np.isnan(values), np.array(None), values.astype(float).round(digits)).tolist()


def point_history(
    project: Project, fishery: str, lat: float, lon: float, start: date, end: date, lead: int = 1
) -> dict[str, Any]:
    """What was advised at one lead, for each valid date that has a run. None on land and while closed."""
    cell_at(project.settings.region_of(fishery).grid, lat, lon)

    def figures(connection: Connection, grid: Grid, ids: list[int]) -> list[dict[str, Any]]:
        if (cell := int(grid.locate(lat, lon))) < 0:
            return [{"probability": None}] * len(ids)
        values = read_cell(connection, run_tiles.c.run_id, ids, grid, cell, run_tiles.c.lead == lead)
        return [{"probability": value} for value in listed(values[:, 0])]

    return {"lat": lat, "lon": lon} | _history(project, fishery, start, end, lead, figures)


def area_history(
    project: Project, fishery: str, bbox: tuple[float, float, float, float], start: date, end: date, lead: int = 1
) -> dict[str, Any]:
    """Like `point_history`, over the open cells whose centres lie in [west, south, east, north]."""
    if not np.isfinite(bbox).all() or not _centres_in(project.settings.region_of(fishery).grid, bbox).any():
        raise ShoalcastError("The box holds no cell's centre. Give it as west, south, east, north.")

    def figures(connection: Connection, grid: Grid, ids: list[int]) -> list[dict[str, Any]]:
        values = read_rasters(connection, run_tiles.c.run_id, ids, grid, run_tiles.c.lead == lead)
        values = values[:, 0, _centres_in(grid, bbox)]
        counts = np.isfinite(values).sum(axis=1)
        means = np.nansum(values, axis=1) / np.where(counts, counts, np.nan)
        columns = (listed(means), listed(np.fmax.reduce(values, axis=1, initial=np.nan)), counts.tolist())
        return [{"probability": mean, "best": best, "open_cells": n} for mean, best, n in zip(*columns, strict=True)]

    return {"bbox": list(bbox)} | _history(project, fishery, start, end, lead, figures)


def _centres_in(grid: Grid, bbox: tuple[float, float, float, float]) -> Any:
    west, south, east, north = bbox
    width = east - west if east >= west else east - west + 360
    return ((grid.lats >= south) & (grid.lats <= north))[:, None] & ((grid.lons - west) % 360 <= width)


def _history(project: Project, fishery: str, start: date, end: date, lead: int, figures: Figures) -> dict[str, Any]:
    _check_span(start, end)
    ahead, days = timedelta(check_lead(lead)), []
    with project.db.read() as connection:
        found = standing_runs(connection, fishery, runs.c.issue_date.between(start - ahead, end - ahead))[::-1]
        for grid, group in groupby(found, attrgetter("grid")):
            alike, size = list(group), max(1, _VALUES_AT_ONCE // grid.size)
            for batch in (alike[first : first + size] for first in range(0, len(alike), size)):
                values = figures(connection, grid, [run.id for run in batch])
                days += [_day(run, lead) | entry for run, entry in zip(batch, values, strict=True)]
    credit = " ".join(dict.fromkeys(run.about["credit"] for run in found))
    return {"fishery": fishery, "lead": lead, "credit": credit, "days": days}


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
