"""A simulated fishery, from nothing to today's forecast. Running it again carries on from what is there."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from shoalcast import registry
from shoalcast.config.presets import preset_text
from shoalcast.core.errors import ShoalcastError
from shoalcast.jobs.cycle import run_cycle
from shoalcast.jobs.ingest import ingest
from shoalcast.jobs.project import Project, fishery_lock
from shoalcast.jobs.training import train_version
from shoalcast.observations.store import Delivery, newest_import, store_hauls
from shoalcast.products import ledger
from shoalcast.sources.simulated.fleet import simulate_fleet
from shoalcast.sources.simulated.ocean import SimulatedOcean

REGION, FISHERY = "pacific", "mackerel"
ARCHIVE_DAYS = 14
_FLEET_DAYS, _RECORDS = 730, 8000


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
        if newest_import(connection, FISHERY) is None:
            grid, season = project.settings.region_of(FISHERY).grid, project.settings.fishery[FISHERY].season
            fleet = simulate_fleet(SimulatedOcean(), grid, first, today - timedelta(1), records=_RECORDS, season=season)
            arrivals = ledger.arrivals(connection, [FISHERY], today)
            store_hauls(connection, FISHERY, fleet.hauls, Delivery("simulated fleet", "", {}), 1, arrivals, now)
        trained = registry.champion(connection, FISHERY)
    if not trained:
        yield "Training"
        train_version(project, FISHERY, now, "demo", until=today - timedelta(ARCHIVE_DAYS))
    yield "Forecasting"
    if (outcome_today := run_cycle(project, FISHERY, today, now)).run is None:
        raise ShoalcastError(outcome_today.detail)
