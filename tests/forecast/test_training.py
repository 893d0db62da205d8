import json
from dataclasses import replace

import numpy as np
import pytest

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid, wrap_longitude
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.records import Hauls, Records
from shoalcast.core.results import plain
from shoalcast.core.timeline import Timeline
from shoalcast.forecast.target import Target
from shoalcast.forecast.training import Options, train
from shoalcast.learners.scores import auc


@pytest.fixture(scope="module")
def small(fishery):
    """Three hundred records from five weeks."""
    return fishery.records[fishery.records.day > fishery.until - 300][:600:2]


@pytest.fixture(scope="module")
def tested(fishery, model):
    return {lead: fishery.backtest(model, fishery.records, fishery.until + 1, lead) for lead in (1, 5)}


def test_the_model_comes_close_to_the_ocean_driven_truth(fishery, tested):
    truth = auc(tested[1].high, fishery.fleet.ocean_signal[fishery.records.day > fishery.until])
    assert tested[1].report.persistence["auc"] > truth - 0.03


@pytest.mark.parametrize("lead", [1, 5])
def test_the_model_beats_every_baseline_and_is_calibrated(tested, lead):
    report = json.loads(json.dumps(plain(tested[lead].report), allow_nan=False))
    assert report["upper_bound"]
    assert report["scored"] == report["records"] == sum(each["count"] for each in report["reliability"])
    assert report["baselines"].keys() == {"base_rate", "climatology", "recent_catches", "booster", "paper"}
    assert all(report["persistence"]["brier"] < each["scores"]["brier"] for each in report["baselines"].values())
    assert report["scores"]["ece"] < 0.05
    assert report["intervals"]["gain"][0] > 1 == report["baselines"]["base_rate"]["scores"]["gain"]
    assert [name for name, each in report["baselines"].items() if not each["intervals"]["hit_rate"]] == ["base_rate"]
    assert report["summary"].startswith(f"Upper bound: hauls on our advice caught {report['scores']['gain'] - 1:.0%} ")
    assert report["intervals"]["auc"][0] < report["scores"]["auc"] < report["intervals"]["auc"][1]


def test_shuffled_labels_give_no_skill(fishery):
    records = replace(fishery.records, catch=np.random.default_rng(0).permutation(fishery.records.catch))[::2]
    model = train(fishery.ocean, records, Options(fishery.until, learner="lightgbm"))
    scores = fishery.backtest(model, records, fishery.until + 1, 1).report.scores
    assert not model.card.beats_baselines
    assert abs(scores["auc"] - 0.5) < 0.05
    assert abs(scores["brier_skill"]) < 0.02


def test_the_card_gives_skill_by_lead_and_what_is_lost(fishery, model):
    card = model.card
    assert card.baselines_beaten == ["base_rate", "climatology", "recent_catches"]
    assert card.variables == ["chl", "sla", "sst", "u", "v"]
    assert card.learner == min(card.learners_tried, key=card.learners_tried.get)
    first, last = plain([card.by_lead[0], card.by_lead[9]])
    assert first["scores"]["brier_skill"] > last["scores"]["brier_skill"] > last["persistence"]["brier_skill"] > 0
    for lost in (card.skill_lost.without_logbooks, card.skill_lost.without["sst"]):
        assert 0 < lost < first["scores"]["brier_skill"]
    assert "SIM-" not in card.model_dump_json()


def test_a_model_depends_on_neither_import_order_nor_later_records(fishery, small):
    until = int(small.day[-40])
    later = replace(small, catch=np.where(small.day > until, 0, small.catch))
    first, second = (train(fishery.ocean, records, Options(until)) for records in (small, later[::-1]))
    assert first.card == second.card
    for name, array in first.to_arrays().items():
        np.testing.assert_array_equal(array, second.to_arrays()[name], name)


def test_training_sees_the_fleets_measured_delay(fishery, small):
    live = np.arange(len(small)) > 250
    slow = replace(small, known_from=np.where(live, small.day + 60, small.known_from), live=live)
    card = train(fishery.ocean, slow, Options(fishery.until, learner="lightgbm")).card
    assert (card.reporting_delay, card.reporting_delay_measured) == (60, True)
    assert card.skill_lost.without_logbooks == 0


def test_the_papers_recipe_is_a_forest_on_the_catch_as_logged(fishery, small):
    model = train(fishery.ocean, small, Options(fishery.until, recipe="paper", feature_set="E3"))
    assert model.card.learner == "random_forest"
    assert model.card.threshold == np.median(small.catch[small.catch > 0])
    assert len(model.card.features) == 4 * 2 + 2
    probability, reasons = fishery.explained(model, small, fishery.until + 180)
    assert reasons.keys() == {"chl", "sla", "sst", "currents", "season"}
    assert np.ptp(probability) > 0.2


@pytest.mark.parametrize("kind", ["changing", "static"])
def test_a_users_own_variable_is_learned_across_the_date_line(kind):
    random, grid, days = np.random.default_rng(0), Grid.covering((176, -4, -176, 4), 0.5), np.arange(18_000, 18_120)
    prey = random.normal(size=grid.shape).astype(np.float32)
    timeline = Timeline.of_days(days, np.tile(prey, (len(days), 1, 1)))
    ocean = (
        Ocean(grid, {"prey": timeline}) if kind == "changing" else Ocean(grid, {}, {"prey": prey, "depth": prey * 0})
    )
    lat, lon = random.uniform(-4, 4, 400), wrap_longitude(random.uniform(176, 184, 400))
    catch = np.exp(prey.ravel()[grid.locate(lat, lon)] + random.normal(0, 0.3, 400))
    hauls = Hauls(random.choice(days[5:40], 400), lat, lon, catch, np.full(400, "", object), np.full(400, np.nan))
    records, issue = Records.in_bulk(hauls), np.full(grid.size, days[45])
    model = train(ocean, records, Options(int(days[40]), learner="xgboost"))
    probability = model.predict(ocean, records, Rows(np.arange(grid.size), issue + 1, issue))["probability"]
    assert auc(prey.ravel() > 0, probability) > 0.95


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda records: records[:19], {}, "Too few records to train on: 19"),
        (lambda records: records[:60], {"recipe": "paper"}, "Too few records to train on: 60"),
        (lambda records: records[:3], {"waiting": 30}, "30 wait to be pooled"),
        (lambda records: records[:0], {}, "Too few records to train on: 0"),
        (lambda records: replace(records, lat=records.lat - 30), {}, "300 lie on land or outside"),
        (
            lambda records: replace(records, day=records.day[:1].repeat(300)),
            {"recipe": "paper"},
            "Too few fishing days",
        ),
        (lambda records: replace(records, catch=records.catch * 0), {}, "Every catch is zero"),
        (lambda records: replace(records, catch=records.catch * 0 + 1), {}, "Too few low catches"),
        (lambda records: Records.in_bulk(Hauls(records.day - 2000, *list(vars(records).values())[1:6])), {}, "Ingest"),
        (lambda records: records, {"threshold": 1e9}, "Too few high catches"),
        (lambda records: records, {"threshold": 5, "per_effort": True}, "no record gives effort"),
        (lambda records: records, {"recipe": "bets"}, "Did you mean 'best'"),
        (lambda records: records, {"recipe": "paper", "feature_set": "E5"}, "no feature set"),
        (lambda records: records, {"quantile": 50}, "between 0 and 1"),
    ],
)
def test_what_cannot_be_trained_on_gets_a_clear_message(fishery, small, spoil, options, message):
    with pytest.raises(ShoalcastError, match=message):
        train(fishery.ocean, spoil(small), Options(fishery.until, **options))


def test_a_backtest_passes_off_nothing_from_training_as_a_test(fishery, small):
    until = int(small.day[200])
    model = train(fishery.ocean, small, Options(until, recipe="paper"))
    with pytest.raises(ShoalcastError, match="is no test"):
        fishery.backtest(model, small, until, 1)
    with pytest.raises(ShoalcastError, match="No record"):
        fishery.backtest(model, small, fishery.end, 1)
    outside = replace(small, lat=np.append(small.lat[:-1], 0))
    result = fishery.backtest(model, outside, until + 1, 5)
    unscored = (result.records.day < until + 5) | (result.records.lat == 0)
    np.testing.assert_array_equal(np.isnan(result.probability), unscored)


def fit_target(hauls, threshold=None, per_effort=None):
    return Target.fit(hauls, quantile=0.5, threshold=threshold, per_effort=per_effort, by_vessel=True)


def even_fleet(count=3000):
    random = np.random.default_rng(1)
    lat, lon = random.uniform(0, 2, (2, count))
    vessel = random.choice(np.array(list("ABCDEF"), object), count)
    return Hauls(np.arange(count) // 20, lat, lon, random.lognormal(5, 0.5, count), vessel, np.full(count, np.nan))


def test_a_strong_vessel_does_not_make_its_catches_high():
    hauls = even_fleet()
    assert not fit_target(hauls).vessels
    strong = hauls.vessel == "A"
    hauls = replace(hauls, catch=hauls.catch * np.where(strong, 3, 1))
    assert fit_target(hauls).is_high(hauls)[strong].mean() == pytest.approx(0.5, abs=0.06)


def test_a_good_year_is_not_taken_for_a_strong_vessel():
    hauls = even_fleet()
    later = hauls.day >= 75
    hauls = replace(
        hauls, catch=hauls.catch * np.where(later, 3, 1), vessel=np.where(later, "new", "old").astype(object)
    )
    assert fit_target(hauls).threshold == np.median(hauls.catch)


def test_catch_is_per_effort_where_logged_and_a_kept_threshold_keeps_its_meaning():
    plain = even_fleet()
    hours = np.resize([1.0, 2.0, 4.0], len(plain))
    hauls = replace(plain, catch=plain.catch * hours, effort=np.append([np.nan, 0], hours[2:]))
    target = fit_target(hauls)
    assert target.per_effort
    assert (target.is_high(hauls) == fit_target(plain).is_high(plain)).mean() > 0.995
    np.testing.assert_array_equal(fit_target(hauls, target.threshold, True).is_high(hauls), target.is_high(hauls))
    np.testing.assert_array_equal(fit_target(hauls, 300).is_high(hauls), hauls.catch >= 300)


def test_the_card_counts_records_that_have_no_fields_and_says_what_to_do(fishery, model, small):
    assert (model.card.records_without_fields, model.card.fields_advice) == (0, None)
    old = np.arange(len(small)) < 40
    records = replace(small, day=small.day - 3652 * old, known_from=small.known_from - 3652 * old)
    card = train(fishery.ocean, records, Options(fishery.until, "paper")).card
    assert (card.records, card.records_without_fields, card.records_without["currents"]) == (300, 40, 40)
    assert card.fields_advice.startswith(f"40 of the 300 records, dated from {card.trained_from} to 2010-")
    assert "shoalcast ingest" in card.fields_advice
