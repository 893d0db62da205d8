import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import distance_km, positions_km
from shoalcast.learners.folds import forward_folds, grouped_folds, space_time_folds, spatial_groups


@given(st.lists(st.integers(0, 90), min_size=2, max_size=200), st.integers(1, 6), st.integers(0, 20))
def test_each_fold_trains_on_all_the_past_but_the_gap_and_tests_whole_days(days, count, gap):
    days = np.array(days)
    assume(np.ptp(days) > gap)
    folds = forward_folds(days, count, gap)

    assert 1 <= len(folds) <= count
    for train, test in folds:
        assert len(train) > 0
        assert np.array_equal(train, np.flatnonzero(days < days[test].min() - gap))
        assert np.array_equal(test, np.flatnonzero((days >= days[test].min()) & (days <= days[test].max())))
    tested = np.concatenate([np.sort(days[test]) for _, test in folds])
    assert np.array_equal(tested, np.sort(days)[-len(tested) :])


@pytest.mark.parametrize("years", [1, 20])
def test_one_season_and_twenty_years_both_give_even_folds(years):
    season = np.arange("2000-09-01", "2000-12-10", dtype="datetime64[D]")
    days = np.concatenate([season + np.timedelta64(365 * year, "D") for year in range(years)]).repeat(3)
    assert [len(test) for _, test in forward_folds(days, 4, 10)] == [len(days) // 5] * 4


@pytest.mark.parametrize("days", [[], [5, 5, 5], [0, 10]])
def test_too_short_a_logbook_is_refused(days):
    with pytest.raises(ShoalcastError, match="Import more records"):
        forward_folds(np.array(days, int), 3, 10)


def test_groups_are_by_kilometres_even_near_the_pole_and_across_180():
    """At 80°N, four degrees of longitude are nearer than one of latitude."""
    groups = spatial_groups([80, 80, 81, 81, 80], [178, -178, 178, -178, 178], 2)
    assert groups[0] == groups[1] == groups[4] != groups[2] == groups[3]


@given(st.lists(st.integers(0, 12), min_size=2, max_size=80), st.integers(2, 6))
def test_grouped_folds_test_every_row_once_and_keep_groups_whole(groups, count):
    assume(len(set(groups)) >= count)
    groups = np.array(groups)
    folds = grouped_folds(groups, count)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(groups)))
    assert len(folds) == count
    assert all(len(test) and not set(groups[train]) & set(groups[test]) for train, test in folds)


@pytest.mark.parametrize("count", [1, 4])
def test_grouped_folds_that_cannot_be_made_are_refused(count):
    with pytest.raises(ShoalcastError, match=f"Cannot make {count} folds from 3 groups"):
        grouped_folds([0, 1, 2, 2], count)


def test_space_time_folds_train_on_nothing_near_in_place_or_in_time():
    random = np.random.default_rng(0)
    lat, lon, days = random.uniform(40, 45, 600), random.uniform(150, 158, 600), random.integers(700, size=600)
    spatial = grouped_folds(spatial_groups(lat, lon, 8), 4)
    folds = space_time_folds(positions_km(lat, lon), days, spatial, 3, 50, 30)

    assert len(folds) == 12
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(600))
    for train, test in folds:
        assert 50 < distance_km(lat[train, None], lon[train, None], lat[test], lon[test]).min() < 100
        assert np.abs(days[train, None] - days[test]).min() > 30
