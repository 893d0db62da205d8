"""What was advised: grounds, a point's outlook and files."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta

from pydantic import Field
from sqlalchemy import Connection

from shoalcast.advice.archive.runs import Run, RunSummary, find_run, run_covering
from shoalcast.advice.explaining import explainer_of
from shoalcast.advice.formats.rendering import File, render
from shoalcast.advice.grounds import AdvisedGround, read_grounds
from shoalcast.advice.points import PointDay, cell_outlook
from shoalcast.advice.reach import Boat, within_reach
from shoalcast.advice.rules.rulebook import newest_rule
from shoalcast.advice.sheets import Sheet, check_lead, why_no_grounds
from shoalcast.config.settings import FisherySettings, Settings, named
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.times import LEADS
from shoalcast.project import Project


@dataclass(frozen=True)
class Asked:
    """Which advice. With nothing given, it is tomorrow's."""

    issued: date | None = None
    lead: int | None = None
    revision: int | None = None
    as_of: datetime | None = None
    """A past moment, with its zone. Only what had been published by then counts, and tomorrow is counted from it."""
    day: date | None = None
    """A fishing day in place of tomorrow, from the newest run that covers it."""

    @property
    def names_a_run(self) -> bool:
        return not (self.issued is None and self.lead is None and self.revision is None)


class Advice(RunSummary):
    age_days: int = Field(description="Since the issue date.")


class DayAdvice(Advice):
    valid_date: date
    lead: int


class Grounds(DayAdvice):
    message: str = Field(description="Why there are none, if so.")
    grounds: list[AdvisedGround]


class Point(Advice):
    lat: float
    lon: float
    days: list[PointDay]


def tomorrow(settings: Settings, fishery: str, now: datetime) -> date:
    return settings.fishing_day(fishery, now) + timedelta(1)


def day_start(settings: Settings, fishery: str, day: date) -> datetime:
    hour = time(settings.fishery_named(fishery).day_starts)
    return datetime.combine(day, hour, settings.zone(fishery))


def choose(connection: Connection, settings: Settings, fishery: str, asked: Asked, now: datetime) -> tuple[Run, int]:
    """The run and the lead."""
    if asked.as_of and (asked.as_of.tzinfo is None or asked.as_of.year < 1900 or asked.as_of > now):
        raise ShoalcastError("Give a past moment with its time zone, such as 2024-10-05T06:00Z.")
    day = asked.day or tomorrow(settings, fishery, asked.as_of or now)
    if not asked.names_a_run:
        run = run_covering(connection, fishery, day, asked.as_of)
        return run, (day - run.issue_date).days
    if asked.day:
        raise ShoalcastError("Ask either for a date, or for a run by its issue date, revision and lead.")
    lead = check_lead(1 if asked.lead is None else asked.lead)
    run = find_run(connection, fishery, asked.issued, asked.revision, now.date(), asked.as_of)
    standing = find_run(connection, fishery, run.issue_date, None, now.date(), asked.as_of) if asked.revision else run
    if standing.revision > run.revision:
        return _superseded(run, f"Replaced by revision {standing.revision}."), lead
    if not asked.as_of and newest_rule(connection, fishery) > run.rules_through:
        return _superseded(run, "The rules changed after this run had expired."), lead
    return run, lead


def _superseded(run: Run, why: str) -> Run:
    return replace(run, flags={"superseded": f"{why} It may show water that has since been closed."} | run.flags)


def boat_at(
    fishery: FisherySettings,
    *,
    port: str | None = None,
    lat: float | None = None,
    lon: float | None = None,
    speed: float | None = None,
    range_nm: float | None = None,
) -> Boat | None:
    if port is not None and lat is None and lon is None:
        return Boat(*named("port", port, fishery.ports), speed, range_nm)
    if port is None and lat is not None and lon is not None:
        return Boat(lat, lon, speed, range_nm)
    if any(given is not None for given in (port, lat, lon, speed, range_nm)):
        raise ShoalcastError("Say where the boat starts: give either a port, or a latitude and a longitude.")
    return None


def grounds(project: Project, fishery: str, now: datetime, asked: Asked, boat: Boat | None = None) -> Grounds:
    """For tomorrow's grounds a boat leaves now. For any other day's, it leaves as that day starts."""
    moment = asked.as_of or now
    with project.db.read() as connection:
        run, lead = choose(connection, project.settings, fishery, asked, now)
        days = read_grounds(connection, run, LEADS[lead:] if boat and boat.speed else [lead])
    if boat is None:
        found = [ground.describe(run) for ground in days[lead]]
    else:
        start = day_start(project.settings, fishery, run.valid_date(lead))
        leaves_now = not asked.names_a_run and run.valid_date(lead) == tomorrow(project.settings, fishery, moment)
        head_start = (start.timestamp() - moment.timestamp()) / 3600 if leaves_now else 0
        found = within_reach(days, run, boat, head_start)
    message = "" if found else "Nothing within reach." if days[lead] else why_no_grounds(run, lead)
    return Grounds(**vars(day_heading(run, lead, moment)), message=message, grounds=found)


def heading(run: Run, now: datetime) -> Advice:
    return Advice(**vars(run.summary()), age_days=max(0, (now - datetime.combine(run.issue_date, time(), UTC)).days))


def day_heading(run: Run, lead: int, now: datetime) -> DayAdvice:
    return DayAdvice(**vars(heading(run, now)), valid_date=run.valid_date(lead), lead=lead)


def not_tomorrows(settings: Settings, fishery: str, file: File, now: datetime) -> str:
    """A warning, if the file has no advice for tomorrow."""
    day, dates = tomorrow(settings, fishery, now), file.about.valid_dates
    if day in dates:
        return ""
    lead = (day - file.about.issue_date).days
    remedy = f"For that, add --lead {lead}." if lead in LEADS else "This run does not reach it."
    return f"The file is for {dates[0]}, but tomorrow is {day}. {remedy}"


def export(project: Project, fishery: str, form: str, now: datetime, asked: Asked) -> File:
    with project.db.read() as connection:
        return render(Sheet(connection, *choose(connection, project.settings, fishery, asked, now)), form)


def cell_at(grid: Grid, lat: float, lon: float) -> int:
    if not (abs(lat) <= 90 and abs(lon) <= 360) or (cell := int(grid.locate(lat, lon))) < 0:
        raise ShoalcastError(f"Latitude {lat:g}, longitude {lon:g} is outside the region, which covers {grid}.")
    return cell


def point_outlook(
    project: Project, fishery: str, lat: float, lon: float, now: datetime, asked: Asked, *, reasons: bool = False
) -> Point:
    """Every lead of one run."""
    with project.db.read() as connection:
        run, _ = choose(connection, project.settings, fishery, asked, now)
        cell = cell_at(run.grid, lat, lon)
        days = cell_outlook(connection, run, cell, explainer_of(connection, run) if reasons else None)
    return Point(**vars(heading(run, asked.as_of or now)), lat=lat, lon=lon, days=days)
