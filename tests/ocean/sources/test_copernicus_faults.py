"""Whatever the service does, the source gives right data or says what is wrong."""

# ruff: noqa: F401, F811
import os
import signal
import subprocess
import sys
import threading
import time
from datetime import date
from pathlib import Path

import pytest
from requests.utils import get_environ_proxies

from shoalcast.core.errors import ShoalcastError, SourceError
from shoalcast.ocean.sources.copernicus.source import CopernicusSource, check_credentials
from standin.fixtures import filled, keeper, running, service
from standin.keeper import TODAY, Keeper, day, days
from standin.service import PASSWORD, USERNAME, Faults

REANALYSIS, FORECAST = "cmems_mod_glo_phy_my_0.083deg_P1D-m", "cmems_mod_glo_phy-thetao_anfc_0.083deg_P1D-m"


def fails(keeper, words, today=None):
    with pytest.raises(SourceError, match=words) as caught:
        keeper.fetch(today or day(1))
    assert not keeper.fields
    assert USERNAME not in str(caught.value) and PASSWORD not in str(caught.value)


def recovers(keeper, service):
    service.faults = Faults()
    assert keeper.fetch(day(1)).is_right() and not keeper.problems
    assert keeper.forecasts() == dict.fromkeys(days(1, 10), day(1))


def test_without_the_stand_in_the_real_hosts_lead_to_a_dead_end(dead_end):
    for host in "s3.waw3-1.cloudferro.com", "stac.marine.copernicus.eu", "auth.marine.copernicus.eu":
        assert get_environ_proxies(f"https://{host}/")["https"] == dead_end
    assert "COPERNICUSMARINE_SERVICE_PASSWORD" not in os.environ


def test_no_credentials_fails_before_any_call_and_names_both(service, monkeypatch):
    monkeypatch.delenv("COPERNICUSMARINE_SERVICE_PASSWORD")
    with pytest.raises(ShoalcastError, match="COPERNICUSMARINE_SERVICE_USERNAME and COPERNICUSMARINE_SERVICE_PASSWORD"):
        Keeper().fetch()
    assert not service.requests


def test_the_client_stays_out_of_our_process():
    script = "import sys, shoalcast.ocean.sources.copernicus.source; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"copernicusmarine", "xarray", "pandas", "numba"} & set(modules)


def test_a_short_horizon_gives_its_days_and_names_the_rest(keeper, service):
    service.faults.horizon = 5
    assert keeper.fetch(day(1)).forecasts() == dict.fromkeys(days(1, 6), day(1)) and keeper.is_right()
    assert f"4 days from {day(7)} to {day(10)}" in keeper.problems[0]


def test_a_stamp_that_moves_without_a_new_day_is_not_a_new_run(keeper, service):
    service.faults.horizon = 8
    assert set(keeper.fetch(day(1)).forecasts().values()) == {TODAY}


def test_a_missing_day_is_named_and_never_filled_by_a_neighbour(keeper, service):
    service.faults.missing_days = {day(-60), day(0), day(4)}
    keeper.fetch(day(1), start=day(-61))
    assert keeper.is_right()
    assert {day(-60), day(0), day(4)}.isdisjoint(keeper.fields)
    assert all(str(when) in " ".join(keeper.problems) for when in (day(-60), day(0), day(4)))
    service.faults = Faults()
    assert {day(-60), day(0), day(4)} <= set(keeper.fetch(day(1), start=day(-61)).fields) and not keeper.problems


def test_an_old_day_that_stays_lost_is_reported_without_endless_downloads(keeper, service):
    service.today, service.faults.empty_days = TODAY, {day(-60)}
    for _ in range(4):
        service.requests.clear()
        assert str(day(-60)) in keeper.fetch(start=day(-60), end=day(-60)).problems[0]
    assert not service.requests["chunk"]


@pytest.mark.parametrize("faults", [Faults(store_lag=1), Faults(store_lag=-1), Faults(empty_days={day(10)})])
def test_a_store_out_of_step_with_its_catalogue_is_not_read_as_todays_run(keeper, service, faults):
    service.faults = faults
    fails(keeper, "being updated")
    recovers(keeper, service)


def test_a_layout_that_lags_is_passed_over(keeper, service):
    service.faults.series_lag = 1
    assert keeper.fetch(day(1)).forecasts() == dict.fromkeys(days(1, 10), day(1)) and keeper.is_right()


def test_a_denied_chunk_is_not_taken_for_land(keeper, service):
    service.faults.denied = lambda chunk: chunk.role == "forecast" and chunk.holds(35, 170)
    assert not keeper.fetch(day(1)).fields and "holes" in keeper.problems[0]
    recovers(keeper, service)


@pytest.mark.parametrize(("variable", "name"), [("depth", "deptho"), ("sla", "mdt")])
def test_a_denied_static_chunk_is_not_taken_for_land(service, variable, name):
    service.faults.denied = lambda chunk: chunk.name == name and chunk.holds(35, 175)
    fails(Keeper(variable), "holes", TODAY)


def test_a_rewrite_between_open_and_load_is_discarded(keeper, service):
    service.faults.before_chunk = lambda chunk: service.revise(day(3), 0)
    fails(keeper, "changed during the download")
    recovers(keeper, service)


def test_a_flagged_forecast_is_left_until_the_update_ends(keeper, service):
    service.faults.updating["forecast"] = day(10)
    fails(keeper, "being updated")
    assert not service.requests["chunk"]
    recovers(keeper, service)


def test_a_flagged_reanalysis_gives_its_earlier_days_and_holds_nothing_up(keeper, service):
    service.faults.updating["history"] = day(-53)
    keeper.fetch(day(1), start=day(-55))
    assert list(keeper.fields) == days(-55, -54) + days(-50, -41) + days(-15, 10) and keeper.is_right()
    assert f"{day(-53)}, {day(-52)}, {day(-51)}: {REANALYSIS} is being updated" in keeper.problems[0]


def test_new_versions_of_both_products_at_once_keep_the_scale(keeper, service):
    for dataset_id, offset in (REANALYSIS, -0.7), (FORECAST, 0.25):
        service.release(dataset_id, "202611", offset=offset)
    service.today = day(30)
    assert keeper.fetch(day(30)).is_right() and not keeper.problems
    assert {field.version for field in keeper.fields.values()} == {"202611"}
    assert "shifted by +0.7" in keeper.fields[day(0)].note and "shifted by -0.65" in keeper.fields[day(1)].note
    assert sum("now comes from" in notice for notice in keeper.notices) == 2


def test_a_pinned_version_is_kept_until_it_retires(keeper, service):
    service.dataset(FORECAST).retires = date(2099, 1, 12)
    old = service.dataset(FORECAST)
    service.release(FORECAST, "202611", offset=5)
    keeper.source = CopernicusSource("global", forecast=(f"{FORECAST}@202406",))
    assert keeper.fetch(day(1)).fields[day(10)].version == "202406" and keeper.is_right()
    assert "retired on 2099-01-12" in keeper.notices[0]
    old.retires = date(2020, 1, 12)
    fails(keeper, "renamed or retired")


def test_a_retired_or_renamed_id_is_named_with_the_remedy(keeper, service):
    service.dataset(FORECAST).retires = date(2020, 1, 12)
    fails(keeper, f"{FORECAST} is not in the catalogue.*set `history_ids`")


def test_a_frozen_id_gives_way_to_the_next_candidate(keeper, service):
    service.release(FORECAST, "202611", offset=1, renamed="successor_anfc")
    service.dataset(FORECAST).frozen_on = day(-1)
    keeper.source = CopernicusSource("global", forecast=("gone", FORECAST, "successor_anfc"))
    assert keeper.fetch(day(1)).fields[day(10)].origin.startswith("successor_anfc") and keeper.is_right()


def test_the_forecast_goes_on_without_the_reanalysis_only_if_its_offset_is_known(keeper, service):
    service.withdraw(REANALYSIS)
    assert day(10) in keeper.fetch(day(1)).fields and keeper.is_right()
    assert REANALYSIS in keeper.notices[0] and not keeper.problems
    fails(Keeper(), "measure their offset")


def test_a_wrong_password_is_final_and_tried_once(keeper, service):
    service.password = "changed"
    with pytest.raises(ShoalcastError, match="refused the account") as caught:
        keeper.fetch(day(1))
    assert not isinstance(caught.value, SourceError) and service.requests["auth"] == 1


@pytest.mark.parametrize(
    ("faults", "words"), [(Faults(auth_status=503), "login service"), (Faults(catalogue_status=503), "Could not read")]
)
def test_an_outage_can_be_tried_again(keeper, service, faults, words):
    service.faults = faults
    fails(keeper, words)
    recovers(keeper, service)


def test_a_stalled_chunk_ends_at_the_deadline(keeper, service):
    service.faults.stalled = lambda chunk: chunk.role == "forecast"
    assert check_credentials().ok  # Starting the client is not to use up the deadline.
    keeper.source = CopernicusSource("global", deadline_seconds=3)
    fails(keeper, "no answer .* within 3 s")
    keeper.source = CopernicusSource("global")
    recovers(keeper, service)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stalled_client_ends_with_its_parent(service, number):
    stalled = threading.Event()
    service.faults.stalled = lambda chunk: stalled.set() or True
    script = """if True:
        import signal
        from shoalcast.ocean.sources.copernicus.client import CHILD
        from standin.keeper import Keeper
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for _ in Keeper().batches():
            print(CHILD._process.pid, flush=True)
    """
    command, tests = [sys.executable, "-c", script], Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=tests, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        child = int(parent.stdout.readline())
        assert stalled.wait(60)
        parent.send_signal(number)
        parent.wait(10)
    assert any(has_ended(child) or time.sleep(0.1) for _ in range(100))


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return state.strip()[:1] in ("", "Z")
