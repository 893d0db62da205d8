"""Small projects for tests, and the command line."""

import json
import shutil
import subprocess
import sys
import uuid
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import xarray as xr

from shoalcast.core.records import Hauls
from shoalcast.core.results import plain
from shoalcast.core.times import day_number
from shoalcast.ledger import entries as ledger
from shoalcast.logbooks.store import Delivery, store_hauls
from shoalcast.ocean.ingest import ingest
from shoalcast.ocean.sources.simulated.fleet import simulate_fleet
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean
from shoalcast.project import Project, fishery_lock

TODAY = date(2024, 9, 10)
SIMULATED = """
[region.sea]
bbox = {bbox}
resolution = 0.5

[region.sea.variables]
sst = {{ simulated = true }}
chl = {{ simulated = true }}
depth = {{ simulated = true }}

[fishery.fish]
region = "sea"
{more}
"""


def at(day, hour=9):
    return datetime.combine(day, time(hour), UTC)


def after(days):
    return TODAY + timedelta(days)


def copy_of(project, folder):
    """Of a project on SQLite."""
    project.db.engine.dispose()
    return Project.open(shutil.copytree(project.folder, folder / "copy") / "shoalcast.toml")


def project_with(folder, config, url=None):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "shoalcast.toml").write_text(config, "utf-8")
    return Project.open(folder / "shoalcast.toml", url)


def hauls_of(*rows):
    """From (date, lat, lon, catch, vessel) rows, each with or without an effort at its end."""
    days, lat, lon, catch, vessel, effort = zip(*[(*row, np.nan)[:6] for row in rows], strict=True)
    numbers = (np.array(column, float) for column in (lat, lon, catch))
    return Hauls(np.array([day_number(day) for day in days]), *numbers, np.array(vessel, object), np.array(effort))


def add_hauls(project, hauls, now, fishery="fish", file=None):
    with project.db.write(fishery_lock(fishery)) as connection:
        delivery = Delivery("log.csv", file or uuid.uuid4().hex, {})
        return plain(
            store_hauls(
                connection, fishery, hauls, delivery, 1, ledger.arrivals(connection, [fishery], now.date()), now
            )
        )


def fleet_of(project, first, last, records=900, fishery="fish"):
    grid = project.settings.region_of(fishery).grid
    return simulate_fleet(SimulatedOcean(), grid, first, last, records=records, season=range(1, 13)).hauls


def trained_project(folder, url=None, *, today=TODAY, bbox=(145, 39, 151, 44), more="", days=200):
    """Fishery `fish` in region `sea`, with fields up to `today` and a model trained to 20 days before it."""
    from shoalcast.operations.training import train_version

    project = project_with(folder, SIMULATED.format(bbox=list(bbox), more=more), url)
    ingest(project, "sea", at(today), start=today - timedelta(days + 31))
    add_hauls(project, fleet_of(project, today - timedelta(days), today - timedelta(1)), at(today))
    train_version(project, "fish", at(today), "test", until=today - timedelta(20), learner="lightgbm")
    return project


def write_fields(path, grid, days, values, name="sst", units="degC"):
    coordinates = {"time": np.array(days, "datetime64[ns]"), "lat": grid.lats, "lon": grid.lons}
    field = xr.DataArray(values, coordinates, tuple(coordinates), attrs={"units": units})
    field.to_dataset(name=name).to_netcdf(path)


def shoalcast(folder, *arguments, env=None, fails=False):
    """The real command's output, parsed if it is JSON, or its error if it `fails`. With None, it may or may not."""
    command = [sys.executable, "-m", "shoalcast", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=600, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    assert fails in (None, bool(done.returncode)), done.stdout + done.stderr
    if fails:
        return done.stderr or done.stdout
    return json.loads(done.stdout) if "--json" in arguments else done.stdout


class Serial:
    """An executor that does one task after another, here."""

    def map(self, label, work, shared, tasks, *, costs=None):
        return [work(shared, task) for task in tasks]
