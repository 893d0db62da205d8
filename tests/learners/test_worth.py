"""Gain, hit rate, and the sentence that tells of them."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from shoalcast.learners.worth import Scored, Worth, best_points, within_reach
from shoalcast.learners.worth_words import worth_summary

MONDAY = 20_003
HAULS = st.lists(st.tuples(st.integers(0, 40), st.integers(1, 999), st.integers(0, 4)), min_size=1, max_size=60)


def gain(days, amounts, probability):
    worth = Worth(MONDAY + np.array(days), np.array(amounts, float), np.zeros(len(days), bool), resamples=20)
    return worth.of(np.array(probability, float), None).scores["gain"]


@pytest.mark.parametrize(
    ("days", "amounts", "probability", "expected"),
    [
        pytest.param([0] * 3, [60, 30, 0], [3, 2, 1], 60 / 30, id="the best of three"),
        pytest.param([0] * 4, [80, 40, 0, 0], [4, 3, 2, 1], (80 + 40 / 3) / (4 / 3) / 30, id="a fractional third"),
        pytest.param([0] * 3, [60, 30, 0], [2, 2, 1], 45 / 30, id="a tie at its edge"),
        pytest.param([0] * 3 + [1] * 3, [3, 0, 0, 0, 30, 0], [3, 2, 1] * 2, 9 / 33, id="a ratio of sums"),
        pytest.param([0] * 3 + [1] * 3, [90] * 3 + [1] * 3, [9, 8, 7, 3, 2, 1], 1, id="knowing the good days"),
        pytest.param([0, 3, 6, 7], [60, 30, 0, 500], [3, 2, 1, 9], 60 / 30, id="thin days, Monday to Sunday"),
        pytest.param([0, 7], [60, 30], [2, 1], None, id="nothing to rank"),
        pytest.param([0] * 3, [0, 0, 0], [3, 2, 1], None, id="nothing caught"),
    ],
)
def test_gain_by_hand(days, amounts, probability, expected):
    assert gain(days, amounts, probability) == pytest.approx(expected)


@given(HAULS)
def test_gain_is_what_cutting_each_haul_in_three_gives(hauls):
    days, groups = [day for day, *_ in hauls], {}
    for day, amount, rank in hauls:
        groups.setdefault(day if days.count(day) >= 3 else f"week {day // 7}", []).append((amount, rank))
    best = whole = 0
    for group in (group for group in groups.values() if len(group) > 1):
        tied = {rank: [amount for amount, other in group if other == rank] for _, rank in group}
        thirds = sorted((rank for _, rank in group * 3), reverse=True)[: len(group)]
        best += sum(Fraction(sum(tied[rank]), len(tied[rank])) for rank in thirds)
        whole += sum(amount for amount, _ in group)
    assert gain(*zip(*hauls, strict=True)) == (pytest.approx(float(best / whole)) if whole else None)


@given(HAULS)
def test_a_constant_forecast_gains_exactly_nothing_and_none_beats_the_truth(hauls):
    days, amounts, ranks = np.array(hauls).T
    constant = gain(days, amounts / 7, np.full(len(days), 0.3))
    assert constant in (1, None)
    if constant:
        assert gain(days, amounts, -amounts) - 1e-9 <= gain(days, amounts, ranks) <= gain(days, amounts, amounts) + 1e-9


@pytest.mark.parametrize(("lat", "lon"), [(0, 0), (72, 16), (43, 179.9)])
def test_reach_is_fifteen_miles_from_one_of_the_five_best(lat, lon):
    bearings, miles = np.tile([0, 90, 225], 2), np.repeat([14.99, 15.01], 3)
    east, north, _ = Geod(a=6_371_009, f=0).fwd(np.full(6, lon), np.full(6, lat), bearings, miles * 1852)
    for worse, expected in ((4, miles < 15), (5, [False] * 6)):
        points = best_points([-60] * worse + [lat], [0] * worse + [lon])
        assert within_reach(north, east, np.tile(points, (6, 1, 1))).tolist() == list(expected)
    assert not within_reach(north, east, np.tile(best_points([], []), (6, 1, 1))).any()


def test_hit_rate_counts_high_catches_alone():
    high, near = np.array([[1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 1]], bool)
    days, ones = np.arange(6), np.ones(6)
    assert Worth(days, ones, high).of(ones, near).scores["hit_rate"] == 0.25
    assert Worth(days, ones, high).of(ones, near).intervals == {"gain": None, "hit_rate": None}
    assert Worth(days, ones, high & False).of(ones, near).scores["hit_rate"] is None


def test_intervals_usually_cover_the_truth_when_weeks_differ():
    random, days, covered = np.random.default_rng(0), np.arange(210).repeat(3), []
    good = np.tile([1.0, 0, 0], 210)
    for _ in range(100):
        amounts = random.exponential(1 + good * random.uniform(0, 2, 30).repeat(21))
        near = random.random(630) < random.random(30).repeat(21)
        spans = Worth(days, amounts, np.ones(630, bool), resamples=200).of(good, near).intervals
        covered.append([spans[name][0] < truth < spans[name][1] for name, truth in (("gain", 1.5), ("hit_rate", 0.5))])
    assert all(0.87 <= share < 1 for share in np.mean(covered, axis=0))


def said(gain, span, hit_rate=None, simulated=False, **baselines):
    theirs = {
        name: Scored(scores={"gain": one, "hit_rate": other}, intervals={}) for name, (one, other) in baselines.items()
    }
    ours = Scored(scores={"gain": gain, "hit_rate": hit_rate}, intervals={"gain": span})
    return worth_summary(ours, theirs, "hour", simulated=simulated)


def test_the_sentence_is_plain_and_true():
    assert said(1.24, [1.1, 1.39], 0.85, base_rate=(1, None), paper=(1.241, 0.1)) == (
        "Hauls on our advice caught 24% more per hour than the fleet's average (95%: 10% to 39%), and 85% of high "
        "catches were within 15 nm of our five best grounds."
    )
    assert "caught 12% less per hour than the fleet's average (95%: 3% to 20%)." in said(0.88, [0.8, 0.97])
    assert "no clear difference in catch per hour from the fleet's average (+4%; 95%: -3% to +9%)." in said(
        1.04, [0.97, 1.09]
    )
    assert "24% more per hour than the fleet's average (too few weeks to rule out chance)" in said(1.24, None)
    assert "no clear difference" in said(1.001, None)
    assert said(None, None, simulated=True).startswith("SIMULATED data: there were too few catches")


def test_the_sentence_names_the_best_baseline_that_did_better():
    assert said(1.1, None, 0.5, paper=(1.2, 0.6), recent_catches=(1.3, 0.89)).endswith(
        "; the recent-catches baseline did better on gain (+30%) and hit rate (89%)."
    )
    assert said(1.1, None, 0.0, booster=(1.2, 0.0), climatology=(1.0, 0.3)).endswith(
        "; the booster baseline did better on gain (+20%) and the climatology baseline did better on hit rate (30%)."
    )
