"""The daemon as a real process."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
import xarray as xr

from cases import fleet_of, project_with, shoalcast
from shoalcast.advice.archive.runs import find_runs
from shoalcast.core.spreadsheet import haul_columns, write_csv
from shoalcast.project import Project
from standin.service import PASSWORD, USERNAME, StandIn


@contextmanager
def daemon(folder, environment):
    """Gives a list that holds the log's entries once the daemon has stopped."""
    command, entries = [sys.executable, "-m", "shoalcast", "daemon"], []
    process = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)
    try:
        yield entries
        process.send_signal(signal.SIGTERM)
        log = process.communicate(timeout=30)[1]
    finally:
        process.kill()
    assert process.returncode == 0, log
    assert USERNAME not in log
    assert PASSWORD not in log
    entries += map(json.loads, log.splitlines())


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def write_logbook(project, fishery, today):
    hauls = fleet_of(project, today - timedelta(60), today - timedelta(1), records=400, fishery=fishery)
    with (project.folder / "logbook.csv").open("w") as stream:
        write_csv(stream, haul_columns(hauls))


@pytest.fixture
def today():
    """Waits out midnight, which would change the day under the test."""
    wait_for(lambda: f"{datetime.now(UTC):%H:%M}" < "23:57")
    return datetime.now(UTC).date()


def test_from_the_preset_to_one_published_forecast_with_two_daemons(tmp_path, postgis_url, today):
    shoalcast(tmp_path, "init", "--preset", "nwp-chub-mackerel")
    config = tmp_path / "shoalcast.toml"
    # All year, so that it passes on any date, and with a short history.
    config.write_text(config.read_text().replace("season =", "#").replace("2014-01-01", str(today - timedelta(95))))
    project = Project.open(config, postgis_url)
    write_logbook(project, "mackerel", today)

    def runs():
        with project.db.read() as connection:
            return find_runs(connection, "mackerel")

    with StandIn(today - timedelta(1), history_days=120) as service:
        environment = service.child_environment() | {"SHOALCAST_DATABASE_URL": postgis_url}
        checks = shoalcast(tmp_path, "doctor", "--json", env=environment, fails=None)["checks"]
        assert {"credentials", "database", "pacific.o2"} <= {check["subject"] for check in checks if check["ok"]}
        shoalcast(tmp_path, "ingest", "pacific", "--to", today - timedelta(2), env=environment)
        shoalcast(tmp_path, "catch", "import", "mackerel", "logbook.csv", env=environment)
        shoalcast(tmp_path, "train", "mackerel", "--learner", "lightgbm", env=environment)
        service.today = today
        with daemon(tmp_path, environment) as first, daemon(tmp_path, environment) as second:
            wait_for(lambda: any("degraded" not in run.flags for run in runs()))
    assert [(run.issue_date, run.kind) for run in runs() if "degraded" not in run.flags] == [(today, "issued")]
    credit = runs()[0].about["credit"]
    assert all(part in credit for part in ("Copernicus Marine", "doi:10.48670/moi-00015", "doi:10.48670/moi-00016"))
    assert "published" in [entry.get("state") for entry in first + second]
    assert first[-1]["action"] == second[-1]["action"] == "stop"


SMALL = """
[region.sea]
bbox = [176, 38, -176, 43]
resolution = 1
history_from = {start}
[region.sea.variables]
sst = {{ copernicus = "global" }}
[fishery.fish]
region = "sea"
"""


def test_a_region_across_180_works_from_fetch_to_export(tmp_path, today):
    write_logbook(project_with(tmp_path, SMALL.format(start=today - timedelta(95))), "fish", today)
    with StandIn(today, history_days=120) as service:
        shoalcast(tmp_path, "ingest", "sea", env=service.child_environment())
    shoalcast(tmp_path, "catch", "import", "fish", "logbook.csv")
    shoalcast(tmp_path, "train", "fish", "--learner", "lightgbm")
    assert shoalcast(tmp_path, "run", "--json")["runs"][0]["state"] == "published"
    shoalcast(tmp_path, "export", "fish", "--format", "netcdf", "--output", "map.nc")
    probability = xr.load_dataset(tmp_path / "map.nc").probability
    assert (probability.lon % 360).values.tolist() == [176.5 + step for step in range(8)]
    assert probability.notnull().all()


def test_it_stops_cleanly_while_a_download_is_stalled(tmp_path, today):
    project_with(tmp_path, SMALL.format(start=today - timedelta(5)))
    with StandIn(today, history_days=120) as service:
        asked = []
        service.faults.stalled = lambda chunk: asked.append(chunk) or True
        with daemon(tmp_path, service.child_environment()) as log:
            wait_for(lambda: asked)
    assert log[-1]["action"] == "stop"


def test_without_credentials_ingest_fails_before_any_request(tmp_path, today):
    shoalcast(tmp_path, "init", "--preset", "nwp-chub-mackerel")
    with StandIn(today) as service:
        environment = {key: value for key, value in service.child_environment().items() if "_SERVICE_" not in key}
        said = shoalcast(tmp_path, "ingest", "pacific", env=environment, fails=True)
    assert said.count("COPERNICUSMARINE_SERVICE_USERNAME") == said.count("COPERNICUSMARINE_SERVICE_PASSWORD") == 1
    assert not service.requests
