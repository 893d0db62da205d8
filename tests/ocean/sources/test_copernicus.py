"""The Copernicus source on good days, through the real client."""

# ruff: noqa: F401, F811
import json
import re
from datetime import date

import numpy as np
import pytest

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Period
from shoalcast.core.grid import Grid
from shoalcast.core.times import day_number, to_date
from shoalcast.core.variables import BUILT_IN, DEPTH_DETAIL
from shoalcast.ocean.sources.base import Request
from shoalcast.ocean.sources.copernicus import datasets, window
from shoalcast.ocean.sources.copernicus.listing import ChunkLayout, doi_of
from shoalcast.ocean.sources.copernicus.source import CopernicusSource, check_credentials
from standin import products
from standin.fixtures import filled, keeper, running, service
from standin.keeper import TODAY, Keeper, day, days

REANALYSIS, FORECAST = "cmems_mod_glo_phy_my_0.083deg_P1D-m", "cmems_mod_glo_phy-thetao_anfc_0.083deg_P1D-m"
OLD_SPELLING, NEW_SPELLING = (f"cmems_mod_med_phy-{word}_anfc_4.2km_P1D-m" for word in ("tem", "temp"))
IONIAN = Grid.covering((14.5, 33.5, 20.5, 38.5), 1)


def test_history_and_forecast_are_joined_on_one_scale(filled):
    assert list(filled.fields) == days(-40, 9)
    assert filled.is_right() and not filled.problems
    assert filled.forecasts() == dict.fromkeys(days(0, 9), TODAY)
    old, recent = filled.fields[day(-30)], filled.fields[day(-29)]
    assert (doi_of(old.origin), old.version, old.note) == ("10.48670/moi-00021", "202311", "")
    assert doi_of(recent.origin) == "10.48670/moi-00016" and "shifted by -0.4 degC" in recent.note
    assert doi_of("colour/2024.nc") is None


@pytest.mark.parametrize(("variable", "note"), [("sla", "minus mdt"), ("chl", "scaled by 0.7692")])
def test_sea_level_is_an_anomaly_and_chlorophyll_is_matched_by_ratio(service, variable, note):
    keeper = Keeper(variable, start=day(-32)).fetch()
    assert list(keeper.fields) == days(-32, 9) and keeper.is_right()
    assert note in keeper.fields[day(5)].note


def test_an_unchanged_dataset_costs_no_login_and_no_download(keeper, service):
    service.today = TODAY
    keeper.fetch()
    assert not (keeper.fields or keeper.problems or keeper.notices)
    assert dict(service.requests) == {"catalogue": 10}


def test_a_new_run_brings_forecasts_and_revised_days(keeper, service):
    service.revise(day(-6), 1.0)
    errors = keeper.fetch(day(1)).errors()
    assert keeper.forecasts() == dict.fromkeys(days(1, 10), day(1))
    assert errors.pop(day(-6)) == pytest.approx(1, abs=1e-3) and max(errors.values()) < 1e-3
    assert min(keeper.fields) == day(-15)


def test_a_late_run_or_a_fast_clock_brings_nothing_new(keeper, service):
    service.today = TODAY
    assert not keeper.fetch(day(1)).fields and not keeper.problems
    assert "2024-06-10" in keeper.notices[0]
    assert not keeper.fetch(day(400)).fields
    assert "newest run" in keeper.problems[0]
    assert keeper.fetch(TODAY).forecasts() == dict.fromkeys(days(0, 9), TODAY)


def test_an_old_run_keeps_its_date_and_is_never_an_analysis(keeper, service):
    assert keeper.fetch(day(4)).forecasts() == dict.fromkeys(days(1, 10), day(1))
    service.revise(day(-3), 0)
    assert keeper.fetch(day(5)).forecasts() == dict.fromkeys(days(1, 10), day(1))


def test_no_run_is_dated_after_today_and_latency_is_kept(keeper):
    assert keeper.fetch(TODAY, latency_days=3).forecasts() == dict.fromkeys(days(-2, 9), TODAY)


def test_the_reanalysis_replaces_days_when_it_catches_up(keeper, service):
    service.today = day(30)
    keeper.fetch(day(30))
    assert list(keeper.fields) == days(-29, 39) and keeper.is_right()
    assert [when for when, (origin, _) in keeper.held.items() if REANALYSIS in origin] == days(-40, 0)
    assert not keeper.fetch(day(30)).fields


def test_a_backfill_is_estimated_reads_each_chunk_once_and_resumes(service, monkeypatch):
    monkeypatch.setattr(window, "TILE_BYTES", 200_000)
    keeper, seen = Keeper(start=day(-420)), []
    service.faults.before_chunk = lambda chunk: chunk.role == "history" and seen.append(chunk)
    batches = keeper.batches(end=day(-100))
    estimate = next(batches)
    assert not seen and "321 days" in estimate.notices[0]
    assert 0 < next(batches).progress < 1
    batches.close()
    first = set(keeper.fields)
    assert keeper.is_right() and keeper.fetch(end=day(-100)).is_right()
    assert sorted([*first, *keeper.fields]) == days(-420, -100)
    assert len({(chunk.days[0], chunk.lats[0], chunk.lons[0]) for chunk in seen}) == len(seen)
    assert 0.8 <= len(seen) / int(re.search(r"(\d+) chunks", estimate.notices[0])[1]) <= 1


def test_nine_years_of_the_real_reanalysis_are_split_at_its_chunks():
    request = Request(BUILT_IN["sst"], Grid.covering((145, 35, 163, 45), 0.5), TODAY)
    box = window.Window("", np.arange(-960, 1081) / 12, np.arange(-2160, 2160) / 12, None, request)
    start = day_number(date(1993, 1, 1))
    layouts = ChunkLayout("maps", 1, 1, 512, 2048, start), ChunkLayout("series", 2081, 1, 16, 16, start)
    wanted = range(day_number(date(2014, 1, 1)), day_number(date(2023, 1, 1)))
    plan = box.plan(wanted, layouts)
    assert [str(to_date(piece[0])) for piece in plan.pieces] == ["2014-01-01", "2015-10-17", "2021-06-28"]
    assert plan.chunks <= 720 and box.plan(wanted[:10], layouts).layout.service == "maps"
    times_read = np.zeros((box.rows.size, box.columns.size))
    for when, y, x in box.tiles(plan.pieces[1], plan.layout):
        times_read[y, x] += 1
        assert 4 * plan.pieces[1][when].size * times_read[y, x].size <= window.TILE_BYTES
    assert (times_read == 1).all()


def test_the_default_span_is_ten_years_even_if_its_start_was_lost(service):
    keeper = Keeper(start=None)
    assert "3,624 days" in next(keeper.batches()).notices[0]
    keeper.held = {day(-31): (REANALYSIS, "202311")}
    assert "3,623 days" in next(keeper.batches()).notices[0]


def test_days_before_a_dataset_begins_are_a_problem(service):
    keeper = Keeper(start=day(-4002)).fetch(end=day(-3999))
    assert list(keeper.fields) == days(-4000, -3999)
    assert f"No sst for {day(-4002)}, {day(-4001)}" in keeper.problems[0]


def test_depth_is_fetched_once_on_any_grid(service):
    coast = Grid.covering((139.5, 38.5, 150.5, 46.5), 1)
    keeper = Keeper("depth", grid=coast).fetch()
    (field,) = keeper.fields.values()
    assert field.period is Period.STATIC and np.isnan(field.values).any() and keeper.is_right()
    (detail,) = Keeper(DEPTH_DETAIL, grid=coast.refined(3)).fetch().fields.values()
    assert np.allclose(detail.values[1::3, 1::3], field.values, rtol=1e-3, equal_nan=True)
    service.requests.clear()
    assert not keeper.fetch().fields and not service.requests


def test_a_range_of_depths_is_a_mean_weighted_by_thickness(service):
    keeper = Keeper("temperature", start=day(-35)).fetch(end=day(-33), depths=(50, 300))
    middle = np.average([50, 100, 200, 300], weights=[25, 75, 100, 50])
    assert keeper.is_right("sst", shift=-products.COOLING * (middle - products.LEVELS[0]))
    assert keeper.fields[day(-34)].note == "mean over 50 to 300 m"


@pytest.mark.parametrize("bbox", [(170.5, 30.5, -170.5, 36.5), (-8.5, -20.5, 0.5, -15.5)])
def test_a_box_may_cross_a_seam(service, bbox):
    keeper = Keeper(grid=Grid.covering(bbox, 1), start=day(-35)).fetch(end=day(-33))
    assert list(keeper.fields) == days(-35, -33) and keeper.is_right()


def test_both_mediterranean_spellings_serve_the_same_quantity(service):
    keeper = Keeper(source=CopernicusSource("mediterranean"), grid=IONIAN, start=day(-3)).fetch()
    assert OLD_SPELLING in keeper.fields[day(9)].origin and keeper.is_right()
    service.release(OLD_SPELLING, "202611", offset=0.3, renamed=NEW_SPELLING)
    service.withdraw(OLD_SPELLING)
    service.today = day(1)
    assert NEW_SPELLING in keeper.fetch(day(1)).fields[day(10)].origin and keeper.is_right()
    assert f"now comes from {NEW_SPELLING}@202611" in keeper.notices[0] and not keeper.problems


def test_a_region_outside_the_area_is_refused(service):
    with pytest.raises(ShoalcastError, match="misses the region"):
        Keeper(source=CopernicusSource("mediterranean")).fetch()


def test_a_variable_of_the_users_own_needs_a_name_and_an_id(service):
    with pytest.raises(ShoalcastError, match="Set `name`"):
        Keeper("warmth").fetch()
    source = CopernicusSource("global", history=(REANALYSIS,), name="thetao")
    keeper = Keeper("warmth", source, start=day(-32)).fetch()
    assert list(keeper.fields) == days(-32, -30) and keeper.is_right("sst")
    assert not (source.has_forecast or keeper.problems)


def test_doctor_checks_ids_variables_units_and_retirement(service):
    def failures(**options):
        findings = CopernicusSource("global", **options).check(BUILT_IN["sst"], TODAY)
        assert findings
        return " ".join(finding.message for finding in findings if not finding.ok)

    assert not failures()
    assert "no_such_id is not in the catalogue" in failures(history=("no_such_id",))
    assert "has no gridded variable 'temp'" in failures(name="temp")
    assert f"{FORECAST}@199901 is not among" in failures(forecast=(f"{FORECAST}@199901",))
    assert "late, short or frozen" in failures(forecast=(REANALYSIS,))
    service.faults.units["thetao"], service.dataset(FORECAST).retires = "m", date(2099, 1, 12)
    assert "in 'm', not degC" in failures() and "retired on 2099-01-12" in failures()
    assert not service.requests["auth"]


def test_doctor_can_try_the_account(service):
    assert check_credentials().ok
    service.password = "changed"
    assert not check_credentials().ok


def built_in_ids():
    tables = [table for area in datasets.BUILT_IN.values() for table in area.values()]
    ids = {(each, table.name) for table in tables for each in table.history + table.forecast if each != NEW_SPELLING}
    assert {(REANALYSIS, "thetao"), (OLD_SPELLING, "thetao")} <= ids
    return ids


def test_the_stand_in_offers_every_built_in_dataset():
    assert built_in_ids() <= {(dataset.id, name) for dataset in products.catalogue() for name in dataset.names}


def test_built_in_datasets_are_in_the_real_catalogue(real_data):
    listed = json.loads((real_data / "copernicus-catalogue/describe-summary-2026-05-14.json").read_text())
    assert built_in_ids() <= {(entry["dataset_id"], name) for entry in listed for name in entry["variables"]}
    assert set(datasets.STATIC_OF_PRODUCT.items()) <= {(entry["product_id"], entry["dataset_id"]) for entry in listed}


def test_days_are_utc_days_in_tokyo_and_with_noon_stamps(keeper, service, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    service.noon_stamps = True
    keeper.fetch(day(1), start=day(-42))
    assert list(keeper.fields) == days(-42, -41) + days(-15, 10) and keeper.is_right()
    assert keeper.forecasts() == dict.fromkeys(days(1, 10), day(1))
