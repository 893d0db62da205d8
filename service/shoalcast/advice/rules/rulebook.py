"""Where and when a fishery may fish. Rules are a log: nothing in it is changed or deleted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from sqlalchemy import Connection, Row, func, select

from shoalcast.advice.tables import rules
from shoalcast.core.arrays import Bools
from shoalcast.core.grid import Grid
from shoalcast.core.shapes import TURNS, shifted
from shoalcast.core.times import LEADS

# Degrees. Rounding must neither open a cell that touches closed water nor close one that just fits its licence.
_CLOSED_MARGIN, _LICENCE_MARGIN = 1e-6, -1e-9


class Action(StrEnum):
    CLOSED = "closed"
    LICENCE = "licence"
    REMOVE = "remove"
    SUSPEND = "suspend"
    RESUME = "resume"


@dataclass(frozen=True)
class Rulebook:
    log: Sequence[Row[Any]]
    nights: bool
    """Whether a fishing day reaches into the next date. Areas' dates are the calendar's."""

    @property
    def through(self) -> int:
        return self.log[-1].id if self.log else 0

    @property
    def areas(self) -> list[Row[Any]]:
        """All that have not been removed, whatever their dates."""
        removed = {rule.removes_id for rule in self.log}
        return [rule for rule in self.log if rule.outline is not None and rule.id not in removed]

    def suspension(self, day: date) -> Row[Any] | None:
        switches = [rule for rule in self.log if rule.action in (Action.SUSPEND, Action.RESUME)]
        last = next((rule for rule in reversed(switches) if rule.first_day <= day), None)
        return last if last and last.action == Action.SUSPEND else None

    def open_water(self, grid: Grid, issue_date: date, leads: Collection[int]) -> Bools:
        """Shaped (leads, rows, columns). `leads` are those in season."""
        is_open, areas = np.zeros((len(LEADS), *grid.shape), bool), self.areas
        for lead in leads:
            if not self.suspension(day := issue_date + timedelta(lead)):
                is_open[lead] = True
                for one in dates_of(day, self.nights):
                    is_open[lead] &= ~_cells(grid, _outlines(areas, Action.CLOSED, one), wholly=False)
                    if any(area.action == Action.LICENCE for area in areas):
                        is_open[lead] &= _cells(grid, _outlines(areas, Action.LICENCE, one), wholly=True)
        return is_open

    def flags(self, grid: Grid, issue_date: date, leads: Collection[int]) -> dict[str, str]:
        days, flags = [issue_date + timedelta(lead) for lead in LEADS], {}
        if suspended := [(day, rule) for day in days if (rule := self.suspension(day))]:
            span = _spans([day for day, _ in suspended])
            flags["suspended"] = f"The fishery is suspended {span}: {suspended[-1][1].reason}"
        if closed := [day for lead, day in enumerate(days) if lead not in leads]:
            flags["out_of_season"] = f"Out of season {_spans(closed)}; those days have no forecast."
        licences = [area for area in self.areas if area.action == Action.LICENCE]
        lapsed = [
            day
            for day in days
            if not all(_outlines(licences, Action.LICENCE, one) for one in dates_of(day, self.nights))
        ]
        if licences and lapsed:
            flags["no_licence"] = f"No licence area is in force {_spans(lapsed)}, so all water is closed."
        if not licences and not _cells(grid, tuple(area.outline for area in self.areas), wholly=False).any():
            flags["limits_not_checked"] = "Legal limits were not checked: no closed or licence area is loaded here."
        return flags


def read_rulebook(
    connection: Connection, fishery: str, through: int | None = None, *, nights: bool = False
) -> Rulebook:
    """As it stood when the rule with id `through` was the newest."""
    query = select(rules).where(rules.c.fishery == fishery, *([] if through is None else [rules.c.id <= through]))
    return Rulebook(connection.execute(query.order_by(rules.c.id)).all(), nights)


def newest_rule(connection: Connection, fishery: str) -> int:
    return connection.scalar(select(func.max(rules.c.id)).where(rules.c.fishery == fishery)) or 0


def dates_of(fishing_day: date, nights: bool) -> list[date]:
    return [fishing_day, fishing_day + timedelta(1)] if nights else [fishing_day]


def in_force(area: Row[Any], day: date) -> bool:
    return (area.first_day or day) <= day <= (area.last_day or day)


def _outlines(areas: Sequence[Row[Any]], action: Action, day: date) -> tuple[bytes, ...]:
    return tuple(area.outline for area in areas if area.action == action and in_force(area, day))


def _spans(days: Sequence[date]) -> str:
    firsts, lasts = ([day for day in days if day + timedelta(step) not in days] for step in (-1, 1))
    pairs = zip(firsts, lasts, strict=True)
    return " and ".join(f"on {first}" if first == last else f"from {first} to {last}" for first, last in pairs)


@lru_cache(maxsize=16)
def _cells(grid: Grid, outlines: tuple[bytes, ...], *, wholly: bool) -> Bools:
    """Those that lie wholly within the areas taken together, or else those that touch any."""
    found = np.zeros(grid.shape, bool)
    reach = grid.resolution / 2 + (_LICENCE_MARGIN if wholly else _CLOSED_MARGIN)
    lons, lats = grid.lons, grid.lats
    frame = shapely.box(lons[0] - reach, lats[0] - reach, lons[-1] + reach, lats[-1] + reach)
    areas = shapely.from_wkb(np.array(outlines, object))
    near = [area for turn in TURNS for area in shifted(areas[shapely.intersects(areas, shifted(frame, -turn))], turn)]
    for shape in [shapely.union_all(shapely.make_valid(near))] if wholly and near else near:
        west, south, east, north = shape.bounds
        columns = np.flatnonzero((lons + reach >= west) & (lons - reach <= east))
        shapely.prepare(shape)
        for row in np.flatnonzero((lats + reach >= south) & (lats - reach <= north)):
            boxes = shapely.box(lons[columns] - reach, lats[row] - reach, lons[columns] + reach, lats[row] + reach)
            found[row, columns] |= (shapely.covers if wholly else shapely.intersects)(shape, boxes)
    return found
