"""Which day, month or climatology each step stands for."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from ocean.sources.ocean_files import Store, june, load, means, ocean, save
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Period


def periods(fields):
    return [(field.period, field.day) for field in fields]


def with_times(values, units, **attrs):
    return ocean(june(1, len(values))).assign_coords(time=("time", values, {"units": units, **attrs}))


def test_noon_and_midnight_are_one_day_and_missing_days_stay_missing(tmp_path):
    save(ocean(["2024-06-01T12:00", "2024-06-04T12:00"], [1, 4]), tmp_path / "noon.nc")
    save(ocean("2024-06-04", 4), tmp_path / "midnight.nc")
    store = Store(tmp_path)
    assert means(store.ingest()) == {date(2024, 6, 1): 1, date(2024, 6, 4): 4}
    assert store.notices == []


def test_the_newest_file_with_data_wins_a_repeated_day(tmp_path):
    save(ocean("2024-06-01T12:00", 10), tmp_path / "b.nc", modified=1000)
    save(ocean(value=20), tmp_path / "a.nc", modified=2000)
    save(ocean(value=np.nan), tmp_path / "empty.nc", modified=3000)
    store = Store(tmp_path)
    (field,) = store.ingest()
    assert (field.origin, field.values[0, 0]) == ("a.nc", 20)
    assert "different values for 2024-06-01" in store.notices[0]
    (tmp_path / "a.nc").unlink()
    assert store.ingest()[0].values[0, 0] == 10


@pytest.mark.parametrize("steps_a_file", [1, 3, 8])
def test_steps_within_a_day_are_averaged_across_files(tmp_path, steps_a_file):
    data = ocean(pd.date_range("2024-06-01", periods=8, freq="6h"), np.arange(8))
    for first in range(0, 8, steps_a_file):
        save(data.isel(time=slice(first, first + steps_a_file)), tmp_path / f"{first}.nc")
    assert means(load(tmp_path)) == {date(2024, 6, 1): 1.5, date(2024, 6, 2): 5.5}


@pytest.mark.parametrize(
    ("values", "units", "calendar", "days"),
    [
        ([58, 59], "days since 2024-01-01", "noleap", ["2024-02-28", "2024-03-01"]),
        ([58, 59, 60], "days since 2024-01-01", "360_day", ["2024-02-29", "2024-03-01"]),
        ([0], "hours since 2024-06-02 03:00:00 +09:00", "standard", ["2024-06-01"]),
        (np.array([1717286400], "f4"), "seconds since 1970-01-01", "Gregorian", ["2024-06-02"]),
        (np.array([1717372800], "f4"), "seconds since 1970-01-01 00:00:01", "standard", ["2024-06-03"]),
        ([768.5, 769.5], "months since 1960-01-01", "360", ["2024-01-01", "2024-02-01"]),
    ],
)
def test_calendars_and_time_units(tmp_path, values, units, calendar, days):
    save(with_times(values, units, calendar=calendar), tmp_path / "a.nc")
    assert [str(field.day) for field in load(tmp_path)] == days


@pytest.mark.parametrize("day", [1, 16])
@pytest.mark.parametrize("months_a_file", [1, 3])
def test_months_are_recognised_by_their_spacing(tmp_path, day, months_a_file):
    data = ocean([date(2023, month, day) for month in (1, 2, 4)])
    for first in range(0, 3, months_a_file):
        save(data.isel(time=slice(first, first + months_a_file)), tmp_path / f"{first}.nc")
    assert periods(load(tmp_path)) == [(Period.MONTH, date(2023, month, 1)) for month in (1, 2, 4)]


@pytest.mark.parametrize(
    ("name", "attrs", "period"),
    [
        ("a.nc", {}, Period.DAY),
        ("a.nc", {"time_coverage_resolution": "P1M"}, Period.MONTH),
        ("cmems_P1M-m.nc", {}, Period.MONTH),
    ],
)
def test_a_lone_step_on_the_first_is_a_month_only_if_the_file_says_so(tmp_path, name, attrs, period):
    save(ocean().assign_attrs(attrs), tmp_path / name)
    assert periods(load(tmp_path)) == [(period, date(2024, 6, 1))]


@pytest.mark.parametrize(
    ("stamp", "span", "period", "day"), [(1, 1, Period.DAY, 1), (30, 30, Period.MONTH, 1), (0, 8, Period.DAY, 8)]
)
def test_time_bounds_date_a_mean_and_a_composite_waits_for_its_last_day(tmp_path, stamp, span, period, day):
    data = with_times([stamp], "days since 2024-06-01", bounds="span").assign(span=(("time", "nv"), [[0, span]]))
    save(data, tmp_path / "a.nc")
    assert periods(load(tmp_path)) == [(period, date(2024, 6, day))]


@pytest.mark.parametrize("shape", [lambda data: data.drop_vars("time"), lambda data: data.isel(time=0, drop=True)])
@pytest.mark.parametrize(
    ("name", "covered", "period", "day"),
    [
        ("sst_20240603_20240606.nc", ("2023-11-23T12:00:00Z", "2023-11-24T12:00:00Z"), Period.DAY, 3),
        ("sst.nc", ("2024-06-02T12:00:00Z", "2024-06-03T12:00:00Z"), Period.DAY, 3),
        ("sst_2024-06.nc", ("", ""), Period.MONTH, 1),
    ],
)
def test_without_a_time_coordinate_the_name_or_attributes_give_the_date(tmp_path, shape, name, covered, period, day):
    save(shape(ocean()).assign_attrs(time_coverage_start=covered[0], time_coverage_end=covered[1]), tmp_path / name)
    assert periods(load(tmp_path)) == [(period, date(2024, 6, day))]


def test_an_undated_map_is_static_and_does_not_mix_with_days(tmp_path):
    save(ocean().isel(time=0, drop=True), tmp_path / "mean.nc")
    assert load(tmp_path)[0].period is Period.STATIC
    save(ocean(), tmp_path / "day.nc")
    store = Store(tmp_path)
    assert [field.origin for field in store.ingest()] == ["day.nc"]
    assert store.problems[0].startswith("mean.nc")


def year_of_months(year):
    return ocean([date(year, month, 15) for month in range(1, 13)], np.arange(1, 13))


@pytest.mark.parametrize(
    ("data", "declared"),
    [
        (year_of_months(2015), True),
        (year_of_months(2015).drop_vars("time"), True),
        (year_of_months(2000), False),
        (year_of_months(2015).groupby("time.month").mean(), False),
        (
            year_of_months(2015).assign_coords(time=("time", np.arange(12) + 0.5, {"units": "months since 0-1-1"})),
            False,
        ),
        (
            year_of_months(2015).assign_coords(
                time=("time", 366 + 730.5 * np.arange(12), {"units": "hours since 0-1-1"})
            ),
            False,
        ),
    ],
)
def test_twelve_months_of_no_particular_year_are_a_climatology(tmp_path, data, declared):
    save(data, tmp_path / "a.nc")
    fields = Store(tmp_path, climatology=declared).ingest(start=date(2024, 1, 1))
    assert {field.period for field in fields} == {Period.CLIMATOLOGY}
    assert means(fields) == {date(2000, month, 1): month for month in range(1, 13)}


def test_a_real_year_is_no_climatology_and_days_cannot_be_declared_one(tmp_path):
    save(year_of_months(2015), tmp_path / "year.nc")
    assert {field.period for field in load(tmp_path)} == {Period.MONTH}
    save(ocean(june(1, 12)), tmp_path / "days.nc")
    with pytest.raises(ShoalcastError, match="each of the 12 months"):
        load(tmp_path, "days.nc", climatology=True)
