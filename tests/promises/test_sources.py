"""What goes wrong at a source ends in a flag or an alert, and never in a wrong field."""

# ruff: noqa: F401, F811
import threading
from datetime import date

import numpy as np
import pytest
from sqlalchemy import select

from alerts.conftest import office
from alerts.receivers import DESTINATIONS
from cases import at, project_with, write_fields
from shoalcast.alerts.delivery import deliver
from shoalcast.alerts.troubles import review_region
from shoalcast.core.known_ocean import Rows
from shoalcast.core.times import day_number
from shoalcast.ocean.ingest import ingest
from shoalcast.ocean.opening import open_ocean
from shoalcast.ocean.sources.copernicus.catalogue import describe
from shoalcast.ocean.sources.copernicus.client import CHILD, UpdatingError, credentials
from shoalcast.ocean.sources.copernicus.listing import id_of
from shoalcast.ocean.sources.copernicus.source import check_credentials
from shoalcast.ocean.tables import fields
from shoalcast.operations.daemon_steps import fetch_fields
from standin.fixtures import running, service
from standin.keeper import TODAY, day

FORECAST = "cmems_mod_glo_phy-thetao_anfc_0.083deg_P1D-m"
REGION = """
[region.sea]
bbox = [150, 36, 152, 38]
resolution = 1
history_from = 2024-06-01
[region.sea.variables]
sst = {{ {source} }}
[fishery.fish]
region = "sea"
"""


def told(project, office, now):
    deliver(project, "office", now)
    return [f"{post['subject']}: {post['text']}" for post in office.take()]


@pytest.mark.parametrize("hour", [0, 12])
def test_yesterday_is_yesterday_whatever_hour_its_mean_is_stamped(tmp_path, hour):
    project, numbers = project_with(tmp_path, REGION.format(source='files = "sst.nc"')), np.arange(1, 11)
    stamps = [f"2024-06-{number:02}T{hour:02}:00" for number in numbers]
    write_fields(
        tmp_path / "sst.nc", project.settings.region["sea"].grid, stamps, np.ones((2, 2)) * numbers[:, None, None]
    )
    ingest(project, "sea", at(day(5)))
    today = np.array([day_number(date(2024, 6, 10))])
    with project.db.read() as connection:
        seen = open_ocean(connection, project, "sea").ocean.sample("sst", Rows(np.array([0]), today, today))
    assert (seen.value, seen.mean_7d) == (9, np.mean(range(3, 10)))


def test_an_update_that_begins_after_the_catalogue_was_read_stops_the_download(service):
    listing = describe(FORECAST, "thetao", 60)
    service.faults.updating["forecast"] = day(-3)
    with pytest.raises(UpdatingError):
        CHILD.call("open", listing, listing.layouts[0].service, *credentials(), subject=FORECAST, deadline=60)


def test_a_renamed_dataset_is_configured_and_recorded_and_its_retirement_told_once(service, office, tmp_path):
    renamed = FORECAST.replace("thetao", "temp")
    source = f'copernicus = "global", forecast_ids = ["{renamed}"]'
    project = project_with(tmp_path, REGION.format(source=source) + DESTINATIONS)
    service.release(FORECAST, "202611", renamed=renamed)
    service.dataset(renamed).retires = date(2099, 1, 12)
    for hour in (9, 10):
        fetch_fields(project, "sea", at(TODAY, hour))
    (message,) = told(project, office, at(TODAY, 10))
    assert f"{renamed}@202611 will be retired on 2099-01-12" in message
    with project.db.read() as connection:
        stored = connection.execute(select(fields.c.origin, fields.c.version)).all()
    assert {(id_of(origin), version) for origin, version in stored} == {(renamed, "202611")}


def test_a_login_service_that_never_answers_ends_the_fetch_and_operators_hear(service, office, tmp_path, monkeypatch):
    source = f'copernicus = "global", name = "thetao", forecast_ids = ["{FORECAST}"]'
    project = project_with(tmp_path, f"{REGION.format(source=source)}{DESTINATIONS}[daemon]\nfetch_minutes = 0.05")
    assert check_credentials().ok  # Starting the client is not to use up the deadline.
    over = threading.Event()
    monkeypatch.setattr(service, "_login", lambda *_: over.wait(60) and (503, b""))
    fetch_fields(project, "sea", at(TODAY, 9))
    over.set()
    review_region(project, "sea", {}, at(TODAY, 10))
    (message,) = told(project, office, at(TODAY, 10))
    assert "sst is not arriving" in message and "no answer" in message and "within 3 s" in message
