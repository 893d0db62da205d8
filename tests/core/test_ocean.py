from dataclasses import astuple, replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoalcast.core import known_ocean as ocean_module
from shoalcast.core.field import Period
from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import day_number

GRID = Grid.covering((0, 0, 4, 3), 1)


def timeline(*fields, **options):
    """From (day, known on, value) entries, with True at the end of a forecast's."""
    day, known_on, value, forecast = (np.array(c) for c in zip(*[(*f, False)[:4] for f in fields], strict=True))
    values = np.repeat(value[:, None], GRID.size, axis=1).astype(np.float32)
    return Timeline(np.arange(len(day)), day, day, known_on, forecast, values.__getitem__, **options)


def seen(line, valid, issue, stand_in=False):
    sample = Ocean(GRID, {"x": line}, stand_in=stand_in).sample("x", Rows(*np.array([[5], [valid], [issue]])))
    return sample.value[0], sample.mean_7d[0], sample.mean_30d[0]


def history(days=range(100)):
    return [(day, day + 1, day) for day in days]


def test_unknown_days_take_the_last_known_field_and_means_leave_out_the_day_itself():
    value, week, month = seen(timeline(*history()), valid=53, issue=50)
    assert value == 49
    assert week == pytest.approx(np.mean([46, 47, 48, 49, 49, 49, 49]))
    assert month == pytest.approx(np.mean([*range(23, 50), 49, 49, 49]))


def test_windows_count_calendar_days_and_go_null_when_too_many_are_missing():
    two_gone, three_gone = (history(set(range(50)) - set(gone)) for gone in ([45, 46], [44, 45, 46]))
    assert seen(timeline(*two_gone), 50, 50)[1] == pytest.approx(np.mean([43, 44, 47, 48, 49]))
    assert np.isnan(seen(timeline(*three_gone), 50, 50)[1])


def test_a_field_persists_no_longer_than_its_age_limit():
    line = timeline(*history(range(50)), max_age=3)
    assert seen(line, 55, 52)[0] == 49
    assert np.isnan(seen(line, 55, 53)[0])


def test_a_revision_counts_from_its_arrival():
    line = timeline(*history(range(50)), (49, 52, -1))
    assert (seen(line, 51, 51)[0], seen(line, 52, 52)[0]) == (49, -1)


def test_the_newest_known_forecast_serves_until_the_analysis_comes():
    line = timeline(*history(range(50)), (51, 50, 500, True), (51, 51, 510, True), (51, 52, 51), (51, 53, 530, True))
    assert [seen(line, max(issue, 51), issue)[0] for issue in (49, 50, 51, 52, 53)] == [48, 500, 510, 51, 51]


def test_the_analysis_stands_in_only_when_asked_and_only_for_a_source_that_forecasts():
    forecasting = timeline(*history(), has_forecast=True)
    assert seen(forecasting, 53, 50, stand_in=True)[0] == 53
    assert seen(forecasting, 53, 50)[0] == seen(timeline(*history()), 53, 50, stand_in=True)[0] == 49


def test_a_month_is_unknown_until_it_is_over_and_a_climatology_always_known():
    starts = np.array([day_number(date(2000, month, 1)) for month in (1, 2, 3, 4)])
    months = timeline(*[(starts[n], starts[n + 1], n + 1) for n in range(3)], period=Period.MONTH)
    months = replace(months, last_day=starts[1:] - 1)
    assert seen(months, starts[2] + 28, starts[2] + 27)[0] == 2
    later = day_number(date(2031, 3, 15))
    assert seen(replace(months, period=Period.CLIMATOLOGY), later, later)[0] == 3


def test_slopes_are_per_100_km():
    values = np.broadcast_to(GRID.lats[:, None] * 2, (1, *GRID.shape))
    ocean = Ocean(GRID, {"x": Timeline.of_days(np.array([0]), values)})
    sample = ocean.sample("x", Rows(np.arange(GRID.size), *np.ones((2, GRID.size), int)))
    assert sample.northward == pytest.approx(2 / 1.11195, rel=1e-4)
    assert not sample.eastward.any()


def test_a_whole_map_equals_its_cells_in_any_order_and_plain_means():
    random, grid = np.random.default_rng(0), Grid.covering((0, 0, 37, 31), 1)
    values = np.where(random.random((40, *grid.shape)) < 0.2, np.nan, random.normal(size=(40, *grid.shape)))
    ocean = Ocean(grid, {"x": Timeline.of_days(np.arange(40), values, latency=0)})
    rows = Rows(np.tile(np.arange(grid.size), 2), np.repeat([39, 35], grid.size), np.full(2 * grid.size, 39))
    whole, order = np.array(astuple(ocean.sample("x", rows))), random.permutation(len(rows))
    np.testing.assert_array_equal(whole[:, order], astuple(ocean.sample("x", rows[order])))
    month = values[9:39].reshape(30, -1)
    enough = np.isfinite(month).sum(axis=0) >= 21
    np.testing.assert_allclose(whole[2, : grid.size][enough], np.nanmean(month, axis=0)[enough], atol=1e-6)


@given(seed=st.integers(0, 10**6))
def test_a_row_alone_equals_that_row_in_a_batch(seed):
    random = np.random.default_rng(seed)
    days = np.flatnonzero(random.random(150) < 0.85)
    values = np.where(random.random((len(days), *GRID.shape)) < 0.2, np.nan, random.normal(size=(len(days), 3, 4)))
    ocean, issue = Ocean(GRID, {"x": Timeline.of_days(days, values)}), random.integers(0, 160, 30)
    rows = Rows(random.integers(0, GRID.size, 30), issue + random.integers(0, 10, 30), issue)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ocean_module, "_LOAD_BYTES", 1)
        together = np.array(astuple(ocean.sample("x", rows)))
    alone = np.hstack([astuple(ocean.sample("x", rows[row : row + 1])) for row in range(30)])
    np.testing.assert_array_equal(together, alone)
