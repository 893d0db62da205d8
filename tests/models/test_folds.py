import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from shoalcast.core.errors import ShoalcastError
from shoalcast.models.folds import forward_folds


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
    days = np.concatenate([season + 365 * year for year in range(years)]).repeat(3)
    assert [len(test) for _, test in forward_folds(days, 4, 10)] == [len(days) // 5] * 4


@pytest.mark.parametrize("days", [[], [5, 5, 5], [0, 10]])
def test_too_short_a_logbook_is_refused(days):
    with pytest.raises(ShoalcastError, match="Import more records"):
        forward_folds(np.array(days, int), 3, 10)
