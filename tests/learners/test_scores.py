import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import plain
from shoalcast.learners import scores

records = st.lists(
    st.tuples(st.booleans(), st.sampled_from([0, 0.25, 0.5, 1]) | st.floats(0, 1), st.integers(-2, 2)),
    min_size=2,
    max_size=60,
)


def season(seed, days=140, each=10):
    """A calibrated forecast, in weeks that are good or bad as a whole."""
    random = np.random.default_rng(seed)
    day = np.arange(days).repeat(each)
    probability = 1 / (1 + np.exp(-random.normal(random.normal(size=days)[day // 7])))
    return random.random(len(day)) < probability, probability, np.datetime64("2020-04-01") + day


@given(records)
def test_scores_agree_with_scikit_learn(rows):
    high, probability, days = map(np.array, zip(*rows, strict=True))
    assume(0 < high.mean() < 1)
    found, called = plain(scores.summary(high, probability, days, 0.3)), probability >= 0.5
    brier = metrics.brier_score_loss(high, probability)

    assert found["auc"] == scores.auc(high, probability) == pytest.approx(metrics.roc_auc_score(high, probability))
    assert found["pr_auc"] == scores.pr_auc(high, probability)
    assert found["pr_auc"] == pytest.approx(metrics.average_precision_score(high, probability))
    assert found["brier"] == pytest.approx(brier)
    assert found["brier_skill"] == scores.brier_skill(high, probability, np.full(len(high), 0.3))
    assert found["brier_skill"] == pytest.approx(1 - brier / np.mean((high - 0.3) ** 2))
    assert scores.f1(high, probability) == pytest.approx(metrics.f1_score(high, called))
    assert scores.recall(high, probability) == pytest.approx(metrics.recall_score(high, called))
    assert scores.precision(high, probability) == (metrics.precision_score(high, called) if called.any() else None)


@given(records)
def test_auc_within_a_day_counts_only_that_days_pairs(rows):
    pairs = [(p > q) + (p == q) / 2 for a, p, day in rows for b, q, other in rows if a > b and day == other]
    found = plain(scores.summary(*zip(*rows, strict=True), 0.5))["auc_within_day"]
    assert found == (pytest.approx(np.mean(pairs)) if pairs else None)


def test_reliability_agrees_with_scikit_learn():
    high, probability, _ = season(0)
    observed, forecast = calibration_curve(high, probability**2, n_bins=10, strategy="uniform")
    bins = scores.reliability(high, probability**2)

    assert [each.observed for each in bins] == pytest.approx(observed)
    assert [each.forecast for each in bins] == pytest.approx(forecast)
    counts = [each.count for each in bins]
    assert scores.ece(high, probability**2) == pytest.approx(np.average(abs(observed - forecast), weights=counts))
    assert [each.count for each in scores.reliability([0, 1], [0, 1])] == [1, *[0] * 8, 1]


def test_ties_share_the_top_tenth():
    def lift(high, probability):
        return plain(scores.summary(high, probability, 0, 0.5))["lift"]

    high = np.array([1, 1, 0, 0, 0] + [1] * 3 + [0] * 12)
    probability = np.array([0.9] + [0.8] * 4 + [0.1] * 15)
    assert lift(high, probability) == lift(high[::-1], probability[::-1]) == pytest.approx(1.25 / 2 / 0.25)
    assert lift(high, np.full(20, 0.4)) == pytest.approx(1)


@pytest.mark.parametrize("high", [[], [0], [0] * 50, [1] * 50])
def test_undefined_scores_are_none_and_go_into_json(high):
    arguments = (high, np.full(len(high), 0.5), np.arange(len(high)), high[0] if high else 0.5)
    found, spread = plain(scores.summary(*arguments)), scores.intervals(*arguments, resamples=20)

    assert found["auc"] is found["brier_skill"] is found["auc_within_day"] is spread["auc"] is None
    assert list(found) == list(spread) == list(scores.SUMMARY)
    json.dumps([found, spread, plain(scores.reliability(*arguments[:2]))], allow_nan=False)


@pytest.mark.parametrize(
    ("high", "probability", "days", "message"),
    [
        ([0, 1], [0.5], [0, 0], "shapes"),
        ([0, 1], [0.5, 0.5], [0], "shapes"),
        ([0, 1], [0.5, np.nan], [0, 0], "missing"),
        ([0, 35], [0.5, 0.5], [0, 0], "0 or 1"),
    ],
)
def test_unusable_records_are_refused(high, probability, days, message):
    with pytest.raises(ShoalcastError, match=message):
        scores.summary(high, probability, days, 0.5)


def test_a_resample_scores_as_its_blocks_would_if_written_out():
    high, probability, days = season(1, days=42)
    drawn = np.random.default_rng(5).integers(6, size=6)
    rows = np.arange(len(high)).reshape(6, -1)[drawn].ravel()
    written_out = plain(scores.summary(high[rows], probability[rows], days, 0.5))

    spread = scores.intervals(high, probability, days, 0.5, resamples=1, seed=5)
    assert {name: lower for name, (lower, _) in spread.items()} == pytest.approx(written_out)


def test_intervals_usually_cover_the_true_score():
    truth = scores.auc(*season(99, days=20_000)[:2])
    spreads = [scores.intervals(*season(seed, days=280), 0.5, resamples=100)["auc"] for seed in range(40)]
    assert 33 <= sum(lower < truth < upper for lower, upper in spreads) < 40


def test_repeating_records_does_not_narrow_an_interval():
    once = season(2)
    repeated = [values.repeat(5) for values in once]
    lower, upper = scores.intervals(*once, 0.5)["auc"]
    assert scores.intervals(*repeated, 0.5)["auc"] == pytest.approx((lower, upper))


def test_too_few_weeks_give_no_interval():
    assert set(scores.intervals(*season(3, days=21), 0.5).values()) == {None}


def test_rounding_the_forecasts_hardly_moves_an_interval():
    case = (*season(3, days=280), 0.5)
    exact, rounded = scores.intervals(*case, resamples=50), scores.rounded_intervals(*case, 3, 50)
    assert rounded.keys() == exact.keys() - {"auc_within_day"} and None not in rounded.values()
    for name, span in rounded.items():
        assert span == pytest.approx(exact[name], abs=0.02 if name == "lift" else 0.002)
