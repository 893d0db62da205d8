"""A simulated fishery, from nothing to today's forecast. Running it again carries on from what is there."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from shoalcast.access import granting
from shoalcast.access.tokens import Role
from shoalcast.advice.past_runs import list_runs
from shoalcast.advice.rules.listing import list_rules
from shoalcast.config.presets import preset_text
from shoalcast.core.arrivals import Arrivals
from shoalcast.core.errors import NotFoundError, ShoalcastError
from shoalcast.core.times import to_date
from shoalcast.forecast.registry import store as registry
from shoalcast.logbooks.store import Delivery, read_records, store_hauls
from shoalcast.monitoring.watching import watch
from shoalcast.ocean.ingest import ingest
from shoalcast.ocean.sources.simulated.fleet import simulate_fleet
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean
from shoalcast.operations.amending import Signature, import_areas
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.issuing.hindcast import hindcast
from shoalcast.operations.training import train_version
from shoalcast.project import Project, fishery_lock

REGION, FISHERY = "pacific", "mackerel"
_FLEET_DAYS, _HAULS_A_DAY = 730, 11
_RECORD_DAYS, _DAILY_DAYS, _EVERY_DAYS = 140, 7, 5
"""The track record spans months, so that it means something. To be quick, only its last week has a run every day."""
_NAME = "demo"
_CLOSURE = [(147.6, 41.6), (149.4, 41.6), (149.4, 42.9), (148.2, 42.9), (147.6, 42.3), (147.6, 41.6)]


def demo_project(folder: Path) -> Project:
    """Always on SQLite, so that simulated records cannot reach a production database."""
    config = folder / "shoalcast.toml"
    if not config.exists():
        folder.mkdir(parents=True, exist_ok=True)
        config.write_text(preset_text("demo"), "utf-8")
    project = Project.open(config)
    if FISHERY not in project.settings.fishery or not project.settings.is_simulated(FISHERY):
        raise ShoalcastError(f"{folder} holds another project. Name an empty folder with --folder.")
    return project


def build_demo(project: Project, now: datetime) -> Iterator[str]:
    """Says what it is about to do before each step."""
    today = now.date()
    first = today - timedelta(_FLEET_DAYS)
    yield "Simulating the ocean"
    for outcome in ingest(project, REGION, now, start=first - timedelta(31)).values():
        if outcome.problems:
            raise ShoalcastError(outcome.problems[0])
    yield "Simulating the fleet"
    with project.db.write(fishery_lock(FISHERY)) as connection:
        logged = read_records(connection, FISHERY).day
        start = to_date(logged.max() + 1) if len(logged) else first
        if start < today:
            grid, season = project.settings.region_of(FISHERY).grid, project.settings.fishery[FISHERY].season
            hauls = _HAULS_A_DAY * (today - start).days
            fleet = simulate_fleet(SimulatedOcean(), grid, start, today - timedelta(1), records=hauls, season=season)
            delivery, arrivals = Delivery("simulated fleet", str(today), {}), Arrivals(today)
            store_hauls(connection, FISHERY, fleet.hauls, delivery, 1, arrivals, now)
        trained = registry.champion(connection, FISHERY)
    if not trained:
        yield "Training"
        train_version(project, FISHERY, now, _NAME, until=today - timedelta(_RECORD_DAYS))
    yield "Forecasting"
    _close_a_box(project, now)
    _fill_archive(project, now)
    if (outcome_today := run_cycle(project, FISHERY, today, now)).run is None:
        raise ShoalcastError(outcome_today.detail)
    yield "Scoring the hindcasts"
    watch(project, FISHERY, now)


def _close_a_box(project: Project, now: datetime) -> None:
    if not list_rules(project, FISHERY).log:
        path = project.folder / "Simulated spawning closure.geojson"
        path.write_text(json.dumps({"type": "Polygon", "coordinates": [_CLOSURE]}), "utf-8")
        import_areas(project, FISHERY, path, Signature(_NAME, now, "An example, not a real closure"))


def _fill_archive(project: Project, now: datetime) -> None:
    """Hindcasts, where there is no run yet."""
    held = {run.issue_date for run in list_runs(project, FISHERY, limit=_RECORD_DAYS + 1).runs}
    days = [now.date() - timedelta(back) for back in range(_RECORD_DAYS, 0, -1)]
    wanted = {*days[-_DAILY_DAYS:], *(day for day in days if day.toordinal() % _EVERY_DAYS == 0)}
    list(hindcast(project, FISHERY, sorted(wanted - held), now))


def demo_token(project: Project, now: datetime) -> str:
    """A manager's. A secret cannot be had again, so it replaces the last one."""
    with suppress(NotFoundError):
        granting.revoke(project, _NAME, now)
    return granting.grant(project, _NAME, Role.MANAGER, [FISHERY], _NAME, now).token
