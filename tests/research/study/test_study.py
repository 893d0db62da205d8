"""The study on simulated fisheries whose answers are known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

from cases import Serial
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import year_of
from shoalcast.ocean.sources.simulated.noise import Pattern
from shoalcast.research.study.analysis import run_study
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.design import FORWARD, FULL, GRIDS, PROTOCOLS, PUBLISHED, Design
from shoalcast.research.study.fits import candidates_of
from shoalcast.research.study.lags import Lags
from shoalcast.research.study.report.findings import findings
from shoalcast.research.study.results import Difference
from shoalcast.research.study.splits import Splits
from shoalcast.research.study.verdicts import verdict
from studies import DAYS, GRID, TINY, field, fleet, ocean_of, shuffled


def dataset(records=None, variables=("sst", "chl", "useless"), **choices):
    return Dataset.of(ocean_of(*variables), fleet() if records is None else records, Design(**{"plan": TINY} | choices))


@cache
def planted():
    return run_study(dataset(), Serial())


def by(key, rows):
    return {getattr(row, key): row for row in rows}


def at_records(data, values, lag=0):
    return values.reshape(len(DAYS), -1)[data.days - DAYS[0] - lag, data.examples.cells]


def test_it_finds_the_fleet_s_lag_and_ranks_the_useless_variable_last():
    study = planted()
    lags = by("variable", study.results.lags_strict)
    assert lags["chl"].significant
    assert abs(lags["chl"].lag - 14) <= 2
    assert 0 < lags["chl"].lag_low <= 14 <= lags["chl"].lag_high
    assert not lags["useless"].significant
    assert study.results.variable_ranking == ["chl", "sst", "useless"]
    assert by("claim", study.results.verdicts)["better_than_chance"].verdict == "survives"
    assert f"chlorophyll {lags['chl'].lag} days earlier" in " ".join(findings(study.results))


def test_a_sharp_lag_is_found_to_the_day_even_under_cloud():
    data, random = dataset(), np.random.default_rng(0)
    food = Pattern("food", degrees=1, days=2).at(0, GRID.lats, GRID.lons, DAYS)
    records = replace(data.examples.records, catch=np.exp(random.normal(at_records(data, food, 14))))
    seen = Timeline.of_days(DAYS, np.where(random.random((len(DAYS), 1, 1)) < 0.2, np.nan, food))
    lags = Lags.of(Dataset.of(Ocean(GRID, {"food": seen}), records, Design(TINY)))
    assert [(row.lag, row.significant) for row in lags.published + lags.strict] == [(14, True)] * 2


def test_shuffled_labels_show_no_gain_and_no_lag():
    study = run_study(dataset(shuffled(fleet(2000))), Serial())
    assert {row.verdict for row in study.results.verdicts} == {"not confirmed"}
    assert [row.significant for row in study.results.lags_strict] == [False] * 3
    said = " ".join(findings(study.results))
    assert said.count("Not shown by the strict tests.") == 6 and "Yes" not in said


def test_patchy_catches_fool_the_published_lag_test_but_not_the_strict_one():
    data, published, strict = dataset(), [], []
    for seed in range(3):
        patches = Pattern("unrelated", degrees=1.5, days=10).at(seed, GRID.lats, GRID.lons, DAYS)
        lags = Lags.of(replace(data, high=at_records(data, patches) > 0))
        published += [row.significant for row in lags.published]
        strict += [row.significant for row in lags.strict]
    assert sum(published) >= 5
    assert strict == [False] * 9


def test_published_lags_are_spearman_by_calendar_day_in_the_record_s_cell():
    data, curves = planted().data, planted().results.lag_curves
    (row,) = [row for row in curves if (row.variable, row.lag) == ("sst", 9)]
    assert len(curves) == 3 * 31
    assert (row.rho, row.p) == pytest.approx(tuple(stats.spearmanr(at_records(data, field("sst"), 9), data.high)))
    assert row.rho_low < row.rho < row.rho_high
    assert row.fdr_p >= row.p


def test_every_learner_s_attributions_add_up_to_its_held_out_predictions():
    assert len(planted().explanations) == 20
    for each in planted().explanations:
        total = each.base + each.values.sum(axis=1)
        assert (1 / (1 + np.exp(-total)) if each.logistic else total) == pytest.approx(each.probability, abs=1e-9)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_cascade_is_no_worse_than_a_random_forest_within_their_interval(protocol):
    rows = planted().results.differences
    (row,) = [r for r in rows if (r.protocol, r.first, r.second) == (protocol, "deep_forest", "random_forest")]
    assert row.difference_high >= 0


def test_the_full_protocol_is_the_paper_s_6120_fits():
    data = dataset(plan=FULL)
    splits = Splits.of(data)
    inner = [len(splits.inner(split, FULL.inner)) for split in splits.of_protocol(PUBLISHED).values()]
    fits = [folds * len(candidates_of(name, data.design)) + 1 for folds in inner for name in GRIDS for _ in data.sets]
    assert sum(fits) == 6120


def test_strict_tests_see_neither_the_day_s_fields_nor_later_catches():
    data = planted().data
    sst = data.names.index("sst:value")
    assert np.array_equal(data.same_day[:, sst], at_records(data, field("sst")))
    assert np.array_equal(data.day_before[:, sst], at_records(data, field("sst"), 2))
    catch = data.examples.records.catch
    forward = planted().splits.of_protocol(FORWARD)
    assert len(forward) == TINY.forward
    for split in forward.values():
        assert data.days[split.train].max() < data.days[split.test].min() - 30
        assert np.array_equal(split.high, catch >= np.median(catch[split.train][catch[split.train] > 0]))


def test_variance_inflation_is_the_diagonal_of_the_inverse_correlations():
    data = planted().data
    expected = np.diag(np.linalg.inv(np.corrcoef(data.same_day[:, data.columns("E1")].T)))
    assert len(expected) == 5
    assert [row.vif for row in planted().results.vif] == pytest.approx(expected)


def test_further_sets_have_other_windows_subsurface_fields_or_a_variable_less():
    choices = {"windows": (14,), "deep_variables": ("o2",), "subsurface": True, "leave_one_out": True}
    data = dataset(variables=("sst", "u", "v", "o2"), **choices)
    sets = {name: {feature for feature in names if "season" not in feature} for name, names in data.sets.items()}

    assert sets["E3"] == {"sst:value", "sst:mean_7d", "currents:value", "currents:mean_7d"}
    assert sets["E1 + 14 days"] - sets["E1"] == {"sst:mean_14d", "currents:mean_14d"}
    assert sets["E2 + subsurface"] - sets["E2"] == {"o2:value", "o2:mean_7d", "o2:mean_30d"}
    assert sets["E2 without sst"] == {"currents:value", "currents:mean_7d", "currents:mean_30d"}
    assert list(data.lagged) == ["o2", "sst", "u", "v", "currents"]
    past = [at_records(data, field("sst"), lag) for lag in range(1, 15)]
    column = data.names.index("sst:mean_14d")
    assert data.same_day[:, column] == pytest.approx(np.mean(past, axis=0), abs=1e-4)
    assert data.day_before[:, column] == pytest.approx(np.mean([past[1], *past[1:]], axis=0), abs=1e-4)


def test_leaving_out_the_only_variable_that_matters_hurts():
    data = dataset(fleet(600), ("useless",))
    catch = np.exp(np.random.default_rng(0).normal(at_records(data, field("useless"), 2)))
    data = dataset(replace(data.examples.records, catch=catch), ("useless",), leave_one_out=True, yearly_threshold=True)
    *_, variable, season = findings(run_study(data, Serial()).results)
    assert variable.startswith("Does it hurt to leave out useless? Yes")
    assert season.startswith("Does it hurt to leave out season? Not shown")


def test_labels_follow_the_chosen_threshold():
    growing = replace(fleet(), catch=(1 + fleet().catch) * 4.0 ** (year_of(fleet().day) - 2020))
    overall, yearly = (dataset(growing, yearly_threshold=each, quantile=0.75) for each in (False, True))
    first = year_of(yearly.days) == 2020
    assert overall.high[first].mean() < 0.05
    assert yearly.high[first].mean() == pytest.approx(0.25, abs=0.02)

    data = dataset(per_effort=True)
    rates = data.examples.records.catch / data.examples.records.effort
    assert np.array_equal(data.high, rates >= np.median(rates[rates > 0]))
    assert 0.02 < (dataset(by_vessel=True).high != dataset().high).mean() < 0.3


@pytest.mark.parametrize(
    ("change", "choices", "message"),
    [
        ({"lat": 10.0}, {}, "Another 4000 are not at sea"),
        ({"catch": 0.0}, {}, "0 of 4000 records are high"),
        ({"catch": 5.0}, {}, "4000 of 4000 records are high"),
        ({"lat": 40.1, "lon": 152.1}, {}, "too few for 2 spatial folds"),
        ({"day": 100}, {}, "too few ocean fields"),
        ({"day": DAYS[200]}, {}, "on 1 fishing day"),
        ({"effort": np.nan}, {"per_effort": True}, "--effort-column"),
        ({}, {"subsurface": True}, "depths = "),
        ({}, {"windows": (500,)}, "2 to 120 days"),
    ],
)
def test_what_cannot_be_studied_is_refused_with_the_reason(change, choices, message):
    records = replace(fleet(), **{name: np.full(len(fleet()), value) for name, value in change.items()})
    with pytest.raises(ShoalcastError, match=message):
        Splits.of(dataset(records, **choices))


def test_a_region_of_static_fields_is_told_to_add_one_that_changes():
    with pytest.raises(ShoalcastError, match="a variable that changes"):
        Dataset.of(Ocean(GRID, {}, {"depth": np.ones(GRID.shape)}), fleet(), Design(TINY))


@pytest.mark.parametrize(
    ("space_time", "forward", "expected"),
    [
        ((0.01, 0.05), (0.02, 0.04), "survives"),
        ((0.01, 0.05), (-0.01, 0.04), "not confirmed"),
        ((-0.05, -0.01), (0.01, 0.04), "not confirmed"),
        ((-0.05, -0.01), (-0.04, -0.01), "reversed"),
        ((0.01, 0.05), (None, None), "not tested"),
    ],
)
def test_a_conclusion_needs_both_strict_tests(space_time, forward, expected):
    ends = zip(PROTOCOLS, ((0.1, 0.2), space_time, forward), strict=True)
    rows = [Difference(protocol, "sets", "E2", "E1", "all learners", None, *span) for protocol, span in ends]
    assert verdict(rows) == expected
