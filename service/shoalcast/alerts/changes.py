"""How the current advice differs from what a subscriber has heard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
from sqlalchemy import Connection

from shoalcast.advice.archive.runs import Kind, Run, find_runs, read_probability
from shoalcast.advice.archive.tables import runs
from shoalcast.advice.drawing.tracking import CHANGED_PROBABILITY, MOVED_MILES
from shoalcast.advice.grounds import EXPECTED, PROVEN, Ground
from shoalcast.advice.sheets import Sheet
from shoalcast.alerts.advice_sent import AdviceSent, Mention
from shoalcast.alerts.subscriptions import Interest
from shoalcast.core.arrays import Floats
from shoalcast.core.shapes import distance_nm
from shoalcast.core.times import LEADS
from shoalcast.forecast.layers import or_blank

MOST_GROUNDS = 5


@dataclass(frozen=True)
class Day:
    """The advice for one fishing day."""

    sheet: Sheet
    chance: Floats
    """By cell. NaN where the water is closed."""

    def wanted(self, interest: Interest) -> list[Ground]:
        near = (ground for ground in self.sheet.grounds if interest.covers(ground.lat, ground.lon))
        return [ground for ground in near if ground.probability >= interest.probability][:MOST_GROUNDS]

    def mention(self, ground: Ground) -> Mention:
        run, place = self.sheet.run, (ground.lat, ground.lon, ground.probability)
        told = Mention(ground.id, self.sheet.valid_date, run.id, run.issue_date, *place, str(run.grid), ground.cells)
        return replace(
            told, expected_per=run.expected_per, **{key: getattr(ground, key) for key in ("kind", *EXPECTED)}
        )

    def cells(self, told: Mention) -> list[int]:
        """The best one first. None if the region has been redrawn without it."""
        grid = self.sheet.run.grid
        return told.cells if told.grid == str(grid) else [c for c in [int(grid.locate(told.lat, told.lon))] if c >= 0]

    def has_lapsed(self, told: Mention) -> bool:
        """Whether they were given a proven point that catches no longer bear out. Its chance need not have fallen."""
        if told.kind != PROVEN:
            return False
        return any(or_blank(self.sheet.layers.values, "proven").flat[cell] == 0 for cell in self.cells(told)[:1])

    def is_beside(self, ground: Ground, told: Mention) -> bool:
        """On a coarse grid, two grounds can be neighbouring cells. To a subscriber they are one place."""
        places = np.divmod([ground.cells[0], *self.cells(told)[:1]], self.sheet.run.grid.columns)
        return bool(np.ptp(places, axis=1).max() == 1)

    def successor(self, told: Mention) -> Ground | None:
        """A ground that drops off the map for a day comes back under a new id."""
        cells, grounds = self.cells(told)[:1], self.sheet.grounds
        same = [ground for ground in grounds if ground.id == told.id]
        return next(iter(same or [ground for ground in grounds if cells and cells[0] in ground.cells]), None)


Advice = Callable[[date], Day | None]


def advice_for(connection: Connection, fishery: str, day: date) -> Day | None:
    """From the newest run that was issued on time."""
    covers = runs.c.issue_date.between(day - timedelta(LEADS[-1]), day)
    for run in find_runs(connection, fishery, covers, runs.c.kind == Kind.ISSUED, limit=1):
        lead = (day - run.issue_date).days
        return Day(Sheet(connection, run, lead), read_probability(connection, run, [lead]).ravel())
    return None


@dataclass(frozen=True)
class Change:
    status: str
    """`cancelled`, `new`, `moved`, `faded`, or `listed` in a bulletin."""
    ground: Mention
    before: Mention | None = None
    reason: str = ""


def compare(interest: Interest, sent: AdviceSent, advice: Advice, today: date) -> tuple[list[Change], AdviceSent]:
    """What to tell, and what the subscriber will have heard by it."""
    tomorrow, followed = today + timedelta(1), sent.followed or []
    # Silence about a followed ground means that it holds, so it is advice for the days since too.
    implied = [replace(one, day=day) for one in followed for day in (today, tomorrow) if day > one.day]
    given = {one.key: one for one in sent.advised}
    changes = []
    for key, told in ({one.key: one for one in implied} | given).items():
        if told.day >= today and not told.cancelled and (day := advice(told.day)):
            revised = key in given and told.issue_date == day.sheet.run.issue_date
            if reason := _why_void(told, day, interest, revised=revised):
                changes.append(Change("cancelled", replace(told, cancelled=True), reason=reason))
    if interest.changes and (day := advice(tomorrow)):
        void = {change.ground.key for change in changes}
        news, followed = _follow([one for one in followed if (one.id, tomorrow, one.run_id) not in void], day, interest)
        changes += news
    return changes, AdviceSent([change.ground for change in changes if change.status != "faded"], followed)


def _why_void(told: Mention, day: Day, interest: Interest, *, revised: bool) -> str:
    if (closed := np.isnan(day.chance[day.cells(told)])).any():
        return _why_closed(day.sheet.run, day.sheet.lead, wholly=bool(closed.all()))
    return "The forecast was revised." if revised and not _holds(told, day, interest) else ""


def _why_closed(run: Run, lead: int, *, wholly: bool) -> str:
    if lead not in run.open_leads:
        return "Out of season."
    rules = " ".join(run.flags[flag] for flag in ("suspended", "no_licence") if flag in run.flags)
    return f"The water is closed. {rules}".strip() if wholly else "Part of the water is closed."


def _holds(told: Mention, day: Day, interest: Interest) -> bool:
    """It takes a clear fall to lose a ground, whether below the subscriber's threshold or off the map."""
    if ground := day.successor(told):
        reachable = interest.covers(ground.lat, ground.lon) or not _has_moved(told, ground, day)
        return reachable and ground.probability >= interest.probability - CHANGED_PROBABILITY
    if day.has_lapsed(told):
        return False
    strong = [cell for cell in day.cells(told)[:1] if day.chance[cell] >= told.probability - CHANGED_PROBABILITY]
    return any(not or_blank(day.sheet.layers.values, "unfamiliar").flat[cell] > 0 for cell in strong)


def _has_moved(told: Mention, ground: Ground, day: Day) -> bool:
    """Not while the point that they were given is about as good as the new best."""
    if distance_nm(told.lat, told.lon, ground.lat, ground.lon) < MOVED_MILES:
        return False
    if ground.kind == PROVEN and day.has_lapsed(told):
        return True
    return not any(day.chance[cell] >= ground.probability - CHANGED_PROBABILITY for cell in day.cells(told)[:1])


def _follow(followed: Sequence[Mention], day: Day, interest: Interest) -> tuple[list[Change], list[Mention]]:
    changes: list[Change] = []
    kept: dict[str, Mention] = {}
    accounted: set[str] = set()
    for told in followed:
        ground = day.successor(told)
        if not _holds(told, day, interest) or (told.doubtful and not ground):
            changes.append(Change("faded", replace(told, day=day.sheet.valid_date)))
        elif ground and ground.id not in accounted and (told.doubtful or _has_moved(told, ground, day)):
            kept[ground.id] = now = day.mention(ground)
            changes.append(Change("new", now) if told.doubtful else Change("moved", now, told))
            accounted.add(ground.id)
        else:
            kept.setdefault(told.id, replace(told, doubtful=False))
            accounted.add(ground.id if ground else told.id)
    for ground in day.wanted(interest):
        if ground.id not in accounted and not any(day.is_beside(ground, told) for told in kept.values()):
            kept[ground.id] = day.mention(ground)
            changes.append(Change("new", kept[ground.id]))
    return changes, list(kept.values())
