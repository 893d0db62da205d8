import os
from datetime import date, timedelta

import numpy as np
import pytest
import xarray as xr
from sqlalchemy import select, text

from cases import TODAY, at, project_with, write_fields
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.known_ocean import Rows
from shoalcast.core.results import plain
from shoalcast.core.times import day_number
from shoalcast.db.rasters import read_rasters
from shoalcast.ledger import entries as ledger
from shoalcast.ocean.field_values import point_values
from shoalcast.ocean.ingest import ingest
from shoalcast.ocean.opening import open_ocean
from shoalcast.ocean.tables import fields, rolling_tiles

CONFIG = """
[region.sea]
bbox = [110, 0, -110, 3]
resolution = 1
[region.sea.variables]
sst = { files = "*.nc" }
[fishery.fish]
region = "sea"
"""
START = date(2024, 1, 1)
DAYS = [START + timedelta(n) for n in range(60)]


@pytest.fixture
def project(tmp_path, database_url):
    """Wider than one tile, and across 180°."""
    return project_with(tmp_path, CONFIG, database_url)


def put(project, days, values=None, file="a.nc"):
    grid = project.settings.region["sea"].grid
    values = np.random.default_rng(1).uniform(5, 25, (len(days), *grid.shape)) if values is None else values
    write_fields(project.folder / file, grid, days, values := np.broadcast_to(values, (len(days), *grid.shape)))
    os.utime(project.folder / file, (stamp := 1e9 + len(list(project.folder.iterdir())) + np.nansum(values), stamp))
    return values


def known_on(project, day):
    with project.db.read() as connection:
        return connection.scalars(select(fields.c.known_on).where(fields.c.day == day).order_by(fields.c.id)).all()


def test_rolling_grids_equal_xarray_with_gaps_and_in_any_order_of_loading(project):
    days = [day for number, day in enumerate(DAYS) if number not in (20, 33, 34, 35)]
    values = put(project, days)
    ingest(project, "sea", at(TODAY), start=DAYS[25])
    assert ingest(project, "sea", at(TODAY))["sst"].counts["stored"] == 24
    daily = xr.DataArray(values, {"time": np.array(days, "datetime64[ns]")}, ("time", "y", "x"))
    past = daily.reindex(time=np.array(DAYS, "datetime64[ns]")).shift(time=1)
    with project.db.read() as connection:
        stored = read_rasters(connection, rolling_tiles.c.day, DAYS, project.settings.region["sea"].grid, bands=2)
    np.testing.assert_allclose(stored[:, 0], past.rolling(time=7, min_periods=5).mean(), atol=1e-4)
    np.testing.assert_allclose(stored[:, 1], past.rolling(time=30, min_periods=21).mean(), atol=1e-4)


@pytest.mark.parametrize("lon", [110.2, 179.9, -179.9, -110.3])
def test_plain_sql_reads_what_the_grid_command_shows(tmp_path, postgis_url, lon):
    project = project_with(tmp_path, CONFIG, postgis_url)
    values = put(project, DAYS)
    ingest(project, "sea", at(TODAY))
    query = """
        SELECT ST_Value(d.rast, p), ST_Value(r.rast, 1, p), ST_Value(r.rast, 2, p)
        FROM daily_grids d JOIN rolling_grids r USING (region, variable, day, tile), ST_Point(:lon, 0.4, 4326) p
        WHERE variable = 'sst' AND day = :day AND ST_Intersects(ST_Envelope(d.rast), p)"""
    with project.db.read() as connection:
        in_sql = connection.execute(text(query), {"lon": lon, "day": DAYS[40]}).one()
    shown = plain(point_values(project, "sea", "sst", DAYS[40], 0.4, lon))
    assert in_sql == pytest.approx((shown["value"], shown["mean_7d"], shown["mean_30d"]))
    assert shown["value"] == pytest.approx(values[40, 0, int(lon % 360) - 110])


def test_loading_twice_changes_nothing_and_a_revision_adds_a_row(project):
    put(project, DAYS, 10.0)
    ingest(project, "sea", at(TODAY))
    assert not ingest(project, "sea", at(TODAY))["sst"].counts["stored"]
    put(project, DAYS, np.where(np.arange(60) == 30, 17.0, 10.0)[:, None, None])
    assert +ingest(project, "sea", at(TODAY))["sst"].counts == {"revised": 1, "unchanged": 59}
    assert known_on(project, DAYS[30]) == [DAYS[31], TODAY]
    assert point_values(project, "sea", "sst", DAYS[31], 1, 120).mean_7d == 11


@pytest.mark.parametrize(
    ("bad", "said"),
    [(np.nan, "no values"), (288.0, "Check its units"), (np.r_[[9] * 14, [np.nan] * 126], "covers 10%")],
)
def test_a_broken_day_is_refused_and_never_enters_a_mean(project, bad, said):
    values = np.full((10, 3, 140), 10.0)
    values[5] = bad
    put(project, DAYS[:10], values)
    for _ in range(2):
        (problem,) = ingest(project, "sea", at(TODAY))["sst"].problems
        assert said in problem
        assert "2024-01-06" in problem
    assert point_values(project, "sea", "sst", DAYS[5], 1, 112).value is None
    assert point_values(project, "sea", "sst", DAYS[8], 1, 112).mean_7d == 10


def test_a_field_that_a_forecast_went_without_counts_from_its_arrival(project):
    put(project, DAYS[:10])
    ingest(project, "sea", at(DAYS[10]))
    with project.db.write("x") as connection:
        for day in DAYS[10:13]:
            ledger.record(connection, "fish", day, ledger.State.DEGRADED, "", at(day))
    put(project, DAYS[10:20], file="b.nc")
    ingest(project, "sea", at(DAYS[20]))
    assert [known_on(project, DAYS[n])[0] for n in (9, 10, 11, 12)] == [DAYS[10], DAYS[20], DAYS[20], DAYS[13]]


def test_what_arrived_while_the_clock_ran_ahead_is_loaded_again(project):
    put(project, DAYS[:10], 10.0)
    ingest(project, "sea", at(DAYS[10]))
    put(project, DAYS[:10], 12.0)
    ingest(project, "sea", at(date(2090, 1, 1)))
    ingest(project, "sea", at(DAYS[11]))
    assert known_on(project, DAYS[9]) == [DAYS[10], date(2090, 1, 1), DAYS[11]]


def test_a_changed_grid_or_source_is_explained_and_never_mixed(project):
    put(project, DAYS[:10], 10.0)
    ingest(project, "sea", at(TODAY))
    coarser = project_with(project.folder, CONFIG.replace("resolution = 1", "resolution = 2"), project.database_url)
    with pytest.raises(ShoalcastError, match=r"resolution .* has changed.*--replace"):
        ingest(coarser, "sea", at(TODAY), on_change="same data")
    put(project, DAYS[8:10], 20.0, "b.nc")
    other = project_with(project.folder, CONFIG.replace("*.nc", "b.nc"), project.database_url)
    with pytest.raises(ShoalcastError, match="--same-data"):
        point_values(other, "sea", "sst", DAYS[9], 1, 120)
    ingest(other, "sea", at(TODAY), on_change="replace")
    shown = plain(point_values(other, "sea", "sst", DAYS[9], 1, 120))
    assert (shown["value"], shown["mean_7d"]) == (20, None)


def test_means_are_stored_when_their_day_comes_though_the_feed_has_stopped(project):
    put(project, DAYS[:40], 10.0)
    ingest(project, "sea", at(DAYS[40]))
    for today in (42, 59):
        ingest(project, "sea", at(DAYS[today]))
        assert point_values(project, "sea", "sst", DAYS[42], 1, 120).mean_7d == 10
    assert [point_values(project, "sea", "sst", DAYS[day], 1, 120).mean_30d for day in (49, 50)] == [10, None]


def test_only_a_revision_of_old_days_is_pointed_out(project):
    def revise(values):
        put(project, DAYS, values[:, None, None])
        return ingest(project, "sea", at(DAYS[-1] + timedelta(1), hour=int(values.max())))["sst"].notices

    numbers = np.arange(60)
    assert revise(np.full(60, 10.0)) == revise(np.where(numbers > 40, 11.0, 10.0)) == []
    (notice,) = revise(np.where(numbers > 9, 12.0, 10.0))
    assert notice.startswith("Revised 19 old fields, dated 2024-01-11 to 2024-01-29.")
    assert "`shoalcast ingest sea --afresh sst`" in notice


def test_afresh_makes_corrected_history_the_past_but_only_once_it_loads(project):
    def seen():
        with project.db.read() as connection:
            rows = Rows(np.zeros(2, int), *[day_number(DAYS[5]) + np.array([0, -5])] * 2)
            return open_ocean(connection, project, "sea").ocean.sample("sst", rows).value

    put(project, DAYS[:10], 10.0)
    ingest(project, "sea", at(TODAY))
    put(project, DAYS[:10], 999.0)
    assert "the old ones stay in use" in ingest(project, "sea", at(TODAY), afresh=["sst"])["sst"].problems[-1]
    put(project, DAYS[:10], np.arange(20.0, 30)[:, None, None])
    ingest(project, "sea", at(TODAY))
    np.testing.assert_array_equal(seen(), [10, np.nan])
    assert +ingest(project, "sea", at(TODAY), afresh=["sst"])["sst"].counts == {"stored": 10}
    np.testing.assert_array_equal(seen(), [24, np.nan])
    assert not +ingest(project, "sea", at(TODAY))["sst"].counts
    with pytest.raises(ShoalcastError, match="Did you mean 'sst'"):
        ingest(project, "sea", at(TODAY), afresh=["sts"])
