"""The model between trainings, on invented fleets whose fish are known."""

from dataclasses import replace

import numpy as np
import pytest

from shoalcast.core.grid import Grid, distance_km
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.ranking import rank_cells
from shoalcast.core.records import Hauls, Records, SharedLogbook
from shoalcast.core.results import plain
from shoalcast.forecast.daily_maps import daily_maps
from shoalcast.forecast.evaluation.backtest import backtest
from shoalcast.forecast.training import Options, train

GRID = Grid.covering((0, 50, 8, 56), 0.25)
OCEAN = Ocean(GRID, {}, {"depth": np.full(GRID.shape, 100, np.float32)})
START = 19_000


def logbook(day, lat, lon, kg):
    return Records.in_bulk(Hauls(START + day, lat, lon, kg, np.full(len(day), "", object), np.full(len(day), np.nan)))


def fleet_at(lats, lons, kg=1000, each=12, seed=0):
    """A position for each day."""
    random, day = np.random.default_rng(seed), np.arange(len(lats)).repeat(each)
    lat, lon = np.array([lats, lons])[:, day] + random.normal(0, 0.06, (2, len(day)))
    return logbook(day, lat, lon, np.broadcast_to(kg, len(lats))[day] * random.lognormal(0, 0.6, len(day)))


def trained(records, days):
    return train(OCEAN, records, Options(START + days, learner="lightgbm"))


def tomorrow(model, records, issue):
    """Its layers, and the best points in their order."""
    outlook = next(daily_maps(model, OCEAN, SharedLogbook.open(records), [START + issue], leads=[1])).outlook
    layers = {name: maps.ravel() for name, maps in outlook.items()}
    return layers, rank_cells(
        GRID, np.where(layers["unfamiliar"], np.nan, layers["priority"]), layers["proven"] > 0
    ).peaks


@pytest.fixture(scope="module")
def moved():
    """After 30 days the fleet moves 240 nm, to water that training never saw, and its hauls treble."""
    later = np.arange(60) >= 30
    records = fleet_at(np.where(later, 51, 55), np.where(later, 2, 5), np.where(later, 3000, 1000))
    return trained(records, 29), records


def test_grounds_chance_and_kilograms_follow_a_fleet_that_moves(moved):
    model, records = moved
    there = GRID.locate(51.01, 2.01)
    before, _ = tomorrow(model, records, 29)
    assert before["unfamiliar"][there] and np.isnan(before["usual"][there])
    after, peaks = tomorrow(model, records, 33)
    assert not after["unfamiliar"][there] and after["proven"][peaks[0]]
    assert distance_km(51, 2, *GRID.centres(peaks[0])) < 25
    settled, _ = tomorrow(model, records, 55)
    assert after["probability"][there] > 0.75 and settled["probability"][there] > 0.9
    assert settled["expected"][there] == pytest.approx(3000 * np.exp(0.18), rel=0.15)
    assert (settled["expected_low"] <= settled["expected"]).all() and (
        settled["expected"] <= settled["expected_high"]
    ).all()


def test_hauls_that_waited_past_the_cut_off_bring_knots_too(moved):
    _, records = moved
    waited = replace(records, known_from=np.where(records.lat < 53, START + 70, records.known_from))
    late_model = trained(waited[waited.lat > 53], 60)
    there = GRID.locate(51.01, 2.01)
    assert (
        tomorrow(late_model, waited, 70)[0]["uncertainty"][there]
        < 0.8 * tomorrow(late_model, waited, 69)[0]["uncertainty"][there]
    )


def test_the_forecast_keeps_up_with_its_best_baseline_through_the_move(moved):
    model, records = moved
    report = plain(backtest(model, OCEAN, records, SharedLogbook.open(records), START + 30, START + 59, 1).report)
    best = max(each["scores"]["brier_skill"] for each in report["baselines"].values())
    assert best > 0.6 and report["scores"]["brier_skill"] > best - 0.05 and report["scores"]["hit_rate"] > 0.9


def test_grounds_lead_a_school_that_keeps_moving():
    records = fleet_at(50.3 + 0.13 * np.arange(42), np.full(42, 4.0))
    model = trained(records, 28)
    assert model.card.fleet_weight > 0.5 and model.card.fleet_habits["moving_school"] > 0.4
    ahead = [
        GRID.centres(tomorrow(model, records, issue)[1][0])[0] - (50.3 + 0.13 * (issue - 1)) for issue in range(30, 40)
    ]
    assert np.mean(ahead) > 0.05


def test_a_survey_says_nothing_by_where_it_goes():
    random, day = np.random.default_rng(0), np.arange(100).repeat(3)
    lat, lon = random.uniform([50, 0], [56, 8], (300, 2)).T
    model = trained(records := logbook(day, lat, lon, np.exp(lon / 2 + random.normal(0, 0.5, 300))), 99)
    assert model.card.fleet_weight == 0
    assert GRID.centres(tomorrow(model, records, 100)[1][:5])[1].min() > 5.5


def test_a_new_fishery_has_grounds_from_its_twentieth_haul_even_on_one_day():
    records = fleet_at([53.0], [4.0], each=20)
    model = trained(records, 0)
    assert model.card.learning and not model.card.beats_baselines and model.card.scores["auc"] is None
    layers, peaks = tomorrow(model, records, 1)
    assert distance_km(53, 4, *GRID.centres(peaks[0])) < 25 and 500 < layers["expected"][peaks[0]] < 2500


def test_a_fleet_whose_new_hauls_all_wait_still_gets_grounds(moved):
    model, records = moved
    logbook, issue = SharedLogbook.open(records), START + 200
    for reported_on, has_grounds in ((issue - 8, False), (issue - 7, True)):
        maps = next(daily_maps(model, OCEAN, replace(logbook, reported_on=np.array([reported_on])), [issue]))
        assert (maps.outlook["unfamiliar"] == 0).any(axis=(1, 2)).tolist() == [has_grounds] * 10


def test_usual_is_smooth_through_the_year_and_blank_without_records(fishery, model):
    usual = fishery.maps(model, fishery.until + 205).outlook["usual"]
    assert np.nanmax(np.abs(np.diff(usual, axis=0))) < 0.06 and np.nanstd(usual) > 0.1
    records = fishery.records[fishery.records.day <= fishery.until + 205]
    for cell in np.flatnonzero(np.isfinite(usual[0]))[::7]:
        assert distance_km(*model.grid.centres(cell), records.lat, records.lon).min() < 100
    assert np.isnan(fishery.maps(model, fishery.until + 40).outlook["usual"]).all()


def test_the_range_holds_four_catches_in_five(fishery, model):
    hauls = fishery.records[fishery.records.day > fishery.until]
    said = model.predict(
        fishery.ocean, fishery.records, Rows(model.grid.locate(hauls.lat, hauls.lon), hauls.day, hauls.day - 1)
    )
    caught = model.basis.target.amounts(hauls)
    assert 0.75 < ((said["expected_low"] <= caught) & (caught <= said["expected_high"])).mean() < 0.86
    assert said["expected"].mean() == pytest.approx(caught.mean(), rel=0.1)
