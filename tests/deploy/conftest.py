import os
import shutil
from datetime import UTC, datetime, timedelta

import pytest
import shapely

from advised import add_area
from cases import add_hauls, at, fleet_of, trained_project
from shoalcast.monitoring.drift.checking import check_drift
from shoalcast.monitoring.steps.timing import timed
from shoalcast.monitoring.track_record.scoring import update_track_record
from shoalcast.operations.amending import Signature
from shoalcast.operations.issuing.cycle import run_cycle


@pytest.fixture(scope="session")
def last_day():
    """Yesterday, because a real server reads the real clock."""
    return datetime.now(UTC).date() - timedelta(1)


@pytest.fixture(scope="session")
def in_service(tmp_path_factory, last_day):
    """A simulated project that has issued, closed, checked and scored a few days' forecasts."""
    folder, now = tmp_path_factory.mktemp("in_service"), at(last_day)
    project = trained_project(folder, today=last_day, bbox=(145, 39, 148, 43), more='timezone = "UTC"', days=760)
    add_hauls(project, fleet_of(project, last_day - timedelta(4), last_day - timedelta(1), records=120), now)
    for day in (last_day - timedelta(back) for back in range(5, -1, -1)):
        with timed(project, "run", "fish", at(day)):
            run_cycle(project, "fish", day, at(day))
    add_area(project, shapely.box(145, 39, 146, 40), Signature("admin", now, "spawning"))
    check_drift(project, "fish", now)
    update_track_record(project, "fish")
    return project


@pytest.fixture(scope="session")
def program():
    """Finds a program that is optional on a laptop and required in CI."""

    def find(name):
        return shutil.which(name) or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")

    return find
