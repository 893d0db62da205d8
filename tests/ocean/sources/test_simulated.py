from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Period
from shoalcast.core.grid import KM_PER_DEGREE, Grid, distance_km
from shoalcast.core.times import day_number, month_of
from shoalcast.core.variables import BUILT_IN, variable_named
from shoalcast.ocean.sources.base import Request
from shoalcast.ocean.sources.simulated.fleet import KM_PER_DAY, simulate_fleet
from shoalcast.ocean.sources.simulated.ocean import VARIABLES, SimulatedOcean
from shoalcast.ocean.sources.simulated.source import SimulatedSource

OCEAN = SimulatedOcean()
PACIFIC = Grid.covering((145, 35, 163, 45), 0.5)
SMALL = Grid.covering((150, 39, 153, 42), 1)
YEAR = day_number(date(2020, 1, 1)) + np.arange(366)
TODAY = date(2024, 6, 15)
ANY_DAY = st.integers(day_number(date(1990, 1, 1)), day_number(date(2100, 12, 31)))


def pacific(variable, days=YEAR, issued=None):
    return OCEAN.values(variable, PACIFIC.lats, PACIFIC.lons, days, issued)


def correlation(a, b):
    both = np.isfinite(a + b)
    return np.corrcoef(a[both], b[both])[0, 1]


def auc(score, high):
    return (np.searchsorted(np.sort(score[~high]), score[high]) / (~high).sum()).mean()


@pytest.mark.parametrize("variable", VARIABLES)
@given(
    lats=st.lists(st.floats(-90, 90), min_size=1, max_size=5),
    lons=st.lists(st.floats(-180, 360), min_size=1, max_size=5),
    days=st.lists(ANY_DAY, min_size=1, max_size=5),
    lead=st.none() | st.integers(0, 9),
)
def test_a_value_is_the_same_whatever_else_is_asked(variable, lats, lons, days, lead):
    issued = None if lead is None else days[-1] - lead
    together = OCEAN.values(variable, lats, lons, np.array(days), issued)
    alone = OCEAN.values(variable, lats[-1:], lons[-1:], np.array(days[-1:]), issued)
    assert together.dtype == np.float32
    assert together.shape == (len(days), len(lats), len(lons))
    np.testing.assert_array_equal(together[-1, -1, -1], alone[0, 0, 0])


@pytest.mark.parametrize("variable", VARIABLES)
def test_every_variable_is_in_range_and_missing_only_on_land(variable):
    world = Grid.covering((-180, -90, 180, 90), 6)
    for grid in (world, PACIFIC):
        values = OCEAN.values(variable, grid.lats, grid.lons, YEAR[::30])
        land = np.isnan(OCEAN.values("depth", grid.lats, grid.lons, YEAR[:1]))
        assert (np.isnan(values) == land).all()
        assert BUILT_IN[variable].low < np.nanmin(values) < np.nanmax(values) < BUILT_IN[variable].high


def test_land_is_in_the_north_west_corner():
    lat, lon = PACIFIC.centres(np.flatnonzero(np.isnan(pacific("depth", YEAR[:1]))))
    assert len(lat) > 3
    assert lat.min() > 43
    assert lon.max() < 149


@pytest.mark.parametrize("meridian", [0, 180])
def test_there_is_no_seam_in_longitude(meridian):
    lons = meridian + np.array([-0.001, 0.001, 0.001 - 360])
    west, east, renamed = OCEAN.values("sst", PACIFIC.lats, lons, YEAR[::30]).T
    np.testing.assert_allclose(west, east, atol=0.05)
    np.testing.assert_array_equal(east, renamed)


def test_seeds_and_years_differ():
    sst = pacific("sst", YEAR[:1])
    assert np.nanstd(sst - SimulatedOcean(1).values("sst", PACIFIC.lats, PACIFIC.lons, YEAR[:1])) > 0.5
    assert np.nanstd(sst - pacific("sst", YEAR[:1] + 1461)) > 0.5


def test_seasons_and_water_masses_are_those_of_the_north_west_pacific():
    sst, sss, chl, o2, mld = map(pacific, ("sst", "sss", "chl", "o2", "mld"))
    february, may, august = (month_of(YEAR) == month for month in (2, 5, 8))
    assert 14 < sst[february, 0].mean() < 19
    assert 24 < sst[august, 0].mean() < 29
    assert 0 < np.nanmean(sst[february, -1]) < 6
    assert sss[:, 0].mean() > np.nanmean(sss[:, -1]) + 1
    assert np.nanmean(chl[may]) > 2 * np.nanmean(chl[february])
    assert np.nanmean(mld[february]) > 5 * np.nanmean(mld[august])
    assert correlation(sst, o2) < -0.9


def test_currents_balance_the_slope_of_the_sea():
    lats, lons, days = 38 + 0.05 * np.arange(40), 152 + 0.05 * np.arange(40), np.array([18000, 18200])
    # The difference between two days drops the mean current, which is not in the anomaly.
    sla, u, v = (np.diff(OCEAN.values(name, lats, lons, days), axis=0)[0] for name in ("sla", "u", "v"))
    northward, eastward = np.gradient(sla, 50 * KM_PER_DEGREE)
    latitude = np.radians(lats)[:, None]
    factor, inner = 9.81 / (2 * 7.292e-5 * np.sin(latitude)), np.s_[1:-1, 1:-1]
    assert np.abs(u).max() > 0.1
    np.testing.assert_allclose(u[inner], (-factor * northward)[inner], rtol=0.03, atol=0.002)
    np.testing.assert_allclose(v[inner], (factor * eastward / np.cos(latitude))[inner], rtol=0.03, atol=0.002)


def test_eddies_drift_west():
    sla = pacific("sla")[:, 6:12]
    before, after = sla[:-30], sla[30:]
    assert correlation(before[..., 2:], after[..., :-2]) > correlation(before[..., :-2], after[..., 2:]) + 0.2


@pytest.mark.parametrize("variable", [name for name in VARIABLES if name != "depth"])
def test_forecast_error_grows_with_lead_and_stays_below_that_of_persistence(variable):
    windows = [issued + np.arange(-1, 10) for issued in YEAR[::30]]
    truth = np.array([pacific(variable, days) for days in windows])
    forecast = np.array([pacific(variable, days, int(days[1])) for days in windows])
    error, persistence = (np.nanmean(np.abs(guess - truth), axis=(0, 2, 3)) for guess in (forecast, truth[:, :1]))
    assert error[0] == 0
    assert (np.diff(error) > 0).all()
    assert (error[1:] < persistence[1:]).all()


def fetch(variable="sst", **options):
    batches = list(SimulatedSource().fetch(Request(variable_named(variable), SMALL, **{"today": TODAY, **options})))
    fields = [field for batch in batches for field in batch.fields]
    return [f for f in fields if not f.issued], [f for f in fields if f.issued], batches[-1].memo if batches else None


def offsets(fields):
    return [(field.day - TODAY).days for field in fields]


def test_the_source_gives_three_years_and_a_forecast_labelled_as_simulated():
    history, forecast, _ = fetch(latency_days=2)
    assert offsets(history) == list(range(-1096, -1))
    assert offsets(forecast) == list(range(-1, 10))
    assert {field.origin for field in history + forecast} == {"simulated"}
    assert {field.issued for field in forecast} == {TODAY}
    assert "Simulated" in SimulatedSource().credit
    for field, issued in ((history[-1], None), (forecast[-1], day_number(TODAY))):
        expected = OCEAN.values("sst", SMALL.lats, SMALL.lons, np.array([day_number(field.day)]), issued)
        np.testing.assert_array_equal(field.values, expected[0])


def test_the_source_fills_gaps_and_repeats_nothing():
    held = {TODAY - timedelta(back): ("simulated", "seed 0") for back in (5, 4, 2)}
    history, _, memo = fetch(held=held)
    assert offsets(history) == [-3, -1]
    held |= {field.day: (field.origin, field.version) for field in history}
    assert fetch(held=held, memo=memo) == ([], [], None)
    history, forecast, _ = fetch(held=held, memo=memo, today=TODAY + timedelta(1))
    assert (offsets(history), offsets(forecast)) == ([0], list(range(1, 11)))


def test_an_end_date_limits_the_forecast_and_the_rest_comes_later():
    history, forecast, _ = fetch(start=TODAY - timedelta(3), end=TODAY - timedelta(2))
    assert (offsets(history), forecast) == ([-3, -2], [])
    _, forecast, memo = fetch(start=TODAY, end=TODAY + timedelta(2))
    assert offsets(forecast) == [0, 1, 2]
    assert offsets(fetch(start=TODAY, memo=memo)[1]) == list(range(3, 10))


def test_depth_is_static_and_comes_once():
    (depth,), forecast, _ = fetch("depth")
    assert (depth.period, forecast) == (Period.STATIC, [])
    assert fetch("depth", held={depth.day: (depth.origin, depth.version)}) == ([], [], None)


def test_what_is_not_simulated_is_refused():
    with pytest.raises(ShoalcastError, match="no variable 'waves'"):
        fetch("waves")
    with pytest.raises(ShoalcastError, match="only a surface"):
        fetch(depths=(0, 50))
    with pytest.raises(ShoalcastError, match="in season"):
        simulate_fleet(OCEAN, SMALL, date(2020, 1, 1), date(2020, 3, 31), records=10)
    with pytest.raises(ShoalcastError, match="no sea"):
        simulate_fleet(OCEAN, Grid(143, 43.3, 0.2, 2, 2), TODAY, TODAY, records=10)


@pytest.fixture(scope="module")
def fleet():
    return simulate_fleet(OCEAN, PACIFIC, date(2019, 1, 1), date(2021, 12, 31), records=15_000)


@given(
    grid=st.sampled_from([SMALL, Grid(150, 40, 1, 1, 1), Grid(178, -20, 1, 4, 4), Grid(145, 43, 0.25, 8, 8)]),
    start=st.dates(date(1990, 1, 1), date(2100, 1, 1)),
    span=st.integers(0, 40),
    records=st.integers(1, 400),
    seed=st.integers(0, 99),
)
def test_any_fleet_logs_the_records_asked_for_at_sea(grid, start, span, records, seed):
    end = start + timedelta(span)
    fleet = simulate_fleet(OCEAN, grid, start, end, records=records, season=range(1, 13), seed=seed)
    hauls, cells = fleet.hauls, grid.locate(fleet.hauls.lat, fleet.hauls.lon)
    assert len(set(zip(hauls.day, hauls.vessel, strict=True))) == len(hauls) == len(fleet.truth) == records
    assert day_number(start) <= hauls.day.min() <= hauls.day.max() <= day_number(end)
    assert (cells >= 0).all()
    assert np.isfinite(OCEAN.values("depth", grid.lats, grid.lons, YEAR[:1]).ravel()[cells]).all()
    assert np.isfinite(fleet.truth + fleet.ocean_signal + hauls.catch).all()
    assert np.abs(hauls.lon).max() <= 180


def test_a_seed_fixes_the_logbook_with_or_without_effort():
    def logbook(**options):
        return simulate_fleet(OCEAN, SMALL, TODAY, TODAY + timedelta(20), records=100, **options).hauls

    timed = logbook(effort=True)
    assert (timed.effort > 0).all()
    np.testing.assert_equal(vars(logbook()), vars(replace(timed, effort=np.full(100, np.nan))))
    assert (logbook(seed=1).catch != timed.catch).any()


def test_the_logbook_reads_like_a_real_one(fleet):
    hauls = fleet.hauls
    assert set(month_of(hauls.day)) == set(range(4, 13))
    assert all(name.startswith("SIM-") for name in hauls.vessel)
    assert 0.02 < (hauls.catch == 0).mean() < 0.15
    assert hauls.catch.mean() > 1.3 * np.median(hauls.catch)
    assert (hauls.catch % 100 == 0).all()
    assert hauls.lat[month_of(hauls.day) == 9].mean() > hauls.lat[month_of(hauls.day) == 4].mean() + 2


def test_vessels_keep_to_their_speed_and_stay_where_they_caught(fleet):
    hauls = fleet.hauls[np.lexsort((fleet.hauls.day, fleet.hauls.vessel))]
    next_night = np.flatnonzero((np.diff(hauls.day) == 1) & (hauls.vessel[1:] == hauls.vessel[:-1]))
    before, after = hauls[next_night], hauls[next_night + 1]
    km, high = distance_km(before.lat, before.lon, after.lat, after.lon), before.catch > np.median(before.catch)
    assert km.max() < 1.02 * KM_PER_DAY
    assert np.median(km[high]) < 0.5 * np.median(km[~high])


def test_the_ocean_explains_part_of_the_catch_and_the_truth_more(fleet):
    high = fleet.hauls.catch >= np.median(fleet.hauls.catch[fleet.hauls.catch > 0])
    assert 0.68 < auc(fleet.ocean_signal, high) < auc(fleet.truth, high) - 0.05 < 0.85


def test_vessels_differ_in_power_and_schools_last_for_days(fleet):
    hauls, rest = fleet.hauls, fleet.truth - fleet.ocean_signal
    vessel = np.unique(hauls.vessel, return_inverse=True)[1]
    power = np.bincount(vessel, rest) / np.bincount(vessel)
    assert power.std() > 0.15
    schools = dict(
        zip(hauls.day * PACIFIC.size + PACIFIC.locate(hauls.lat, hauls.lon), rest - power[vessel], strict=True)
    )

    def persistence(days):
        later = [schools.get(key + days * PACIFIC.size, np.nan) for key in schools]
        return correlation(np.array(list(schools.values())), np.array(later))

    assert persistence(1) > 0.8 > persistence(5) > 0.3 > persistence(25)


def test_the_signal_follows_the_chlorophyll_of_two_weeks_before(fleet):
    hauls = fleet.hauls
    days = np.arange(hauls.day.min() - 30, hauls.day.max() + 1)
    chl, cells = np.log(pacific("chl", days)).reshape(len(days), -1), PACIFIC.locate(hauls.lat, hauls.lon)
    by_lag = [correlation(chl[hauls.day - lag - days[0], cells], fleet.ocean_signal) for lag in range(31)]
    assert 11 <= np.argmax(by_lag) <= 17
