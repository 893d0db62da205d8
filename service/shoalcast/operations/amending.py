"""Changing a fishery's rules. Each change revises the current advice in its own transaction, and then the files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from shoalcast.advice.rules.listing import NumberedRule, numbered
from shoalcast.advice.rules.rulebook import Action, Rulebook, read_rulebook
from shoalcast.advice.tables import rules
from shoalcast.core.errors import NotFoundError, ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.results import Result
from shoalcast.core.shapes import TURNS
from shoalcast.operations.output_folder import keep_current, revise
from shoalcast.project import Project, fishery_lock

MAX_REASON = 200
_BLANK = {"name": "", "first_day": None, "last_day": None, "outline": None, "removes_id": None}


@dataclass(frozen=True)
class Signature:
    author: str
    now: datetime
    reason: str = ""


class RevisedRun(Result):
    issue_date: date
    revision: int


class Amendment(Result):
    fishery: str
    rules: list[NumberedRule]
    revised: list[RevisedRun]


class AreasImported(Amendment):
    duplicates: int
    outside_region: int


class Suspension(Amendment):
    suspended: bool


def import_areas(
    project: Project,
    fishery: str,
    path: Path,
    signed: Signature,
    *,
    licence: bool = False,
    first_day: date | None = None,
    last_day: date | None = None,
    where: Sequence[str] = (),
    name_from: str | None = None,
) -> AreasImported:
    """An area that is already there, with the same name and dates, is not added again."""
    from shoalcast.advice.rules.areas.polygons import read_areas

    grid = project.settings.region_of(fishery).grid
    if first_day and last_day and first_day > last_day:
        raise ShoalcastError(f"--from ({first_day}) is after --to ({last_day}).")
    areas = read_areas(path, where, name_from)
    outlines = [area.outline for area in areas]
    in_region = _count_in(grid, outlines)
    if not in_region and _count_in(grid, shapely.transform(outlines, np.fliplr)):
        raise ShoalcastError(
            f"The areas in {path.name} miss the region: latitude and longitude look swapped. Swap them back."
        )
    terms = {"action": Action.LICENCE if licence else Action.CLOSED, "first_day": first_day, "last_day": last_day}

    def entries(rulebook: Rulebook) -> list[dict[str, Any]]:
        alike = (area for area in rulebook.areas if all(getattr(area, key) == value for key, value in terms.items()))
        held = {(area.name, area.outline) for area in alike}
        given = dict.fromkeys((area.name, area.outline.wkb) for area in areas)
        return [terms | {"name": name, "outline": outline} for name, outline in given if (name, outline) not in held]

    result = _amend(project, fishery, signed, "areas added", entries)
    return AreasImported(
        **vars(result), duplicates=len(areas) - len(result.rules), outside_region=len(areas) - in_region
    )


def _count_in(grid: Grid, outlines: Any) -> int:
    frames = [shapely.box(grid.west + turn, grid.south, grid.east + turn, grid.north) for turn in TURNS]
    return int(np.any([shapely.intersects(frame, outlines) for frame in frames], axis=0).sum())


def remove_areas(project: Project, fishery: str, ids: Sequence[int], signed: Signature) -> Amendment:
    def entries(rulebook: Rulebook) -> list[dict[str, Any]]:
        names = {area.id: area.name for area in rulebook.areas}
        if unknown := set(ids) - names.keys():
            raise NotFoundError(f"'{fishery}' has no area {min(unknown)}. See `shoalcast closure list {fishery}`.")
        return [{"action": Action.REMOVE, "name": names[one], "removes_id": one} for one in dict.fromkeys(ids)]

    return _amend(project, fishery, signed, "areas removed", entries)


def set_suspended(project: Project, fishery: str, suspended: bool, signed: Signature) -> Suspension:
    """From the current fishing day on. If it is so already, nothing changes."""
    today = project.settings.fishing_day(fishery, signed.now)
    if suspended and not signed.reason.strip():
        raise ShoalcastError("Give a reason for the suspension. The fleet will read it.")

    def entries(rulebook: Rulebook) -> list[dict[str, Any]]:
        switch = {"action": Action.SUSPEND if suspended else Action.RESUME, "first_day": today}
        return [] if bool(rulebook.suspension(date.max)) == suspended else [switch]

    result = _amend(project, fishery, signed, "suspended" if suspended else "resumed", entries)
    return Suspension(**vars(result), suspended=suspended)


def _amend(
    project: Project, fishery: str, signed: Signature, what: str, entries: Callable[[Rulebook], list[dict[str, Any]]]
) -> Amendment:
    project.settings.fishery_named(fishery)
    if len(signed.reason) > MAX_REASON or not signed.reason.isprintable():
        raise ShoalcastError(f"A reason is one line of at most {MAX_REASON} characters.")
    stamp = {"fishery": fishery, "author": signed.author, "reason": signed.reason, "recorded_at": signed.now}
    with project.db.write(fishery_lock(fishery)) as connection:
        before = read_rulebook(connection, fishery)
        if rows := [_BLANK | stamp | entry for entry in entries(before)]:
            connection.execute(rules.insert(), rows)
        added = read_rulebook(connection, fishery).log[len(before.log) :]
        revised = revise(connection, project.settings, project.folder, fishery, signed.now, what)
    try:
        keep_current(project, fishery, signed.now)
    except OSError as error:
        raise ShoalcastError(
            f"The change is in force, but the output folder could not be rewritten: {error}"
        ) from error
    revisions = [RevisedRun(**vars(run)) for run in revised]
    return Amendment(fishery=fishery, rules=[numbered(rule) for rule in added], revised=revisions)
