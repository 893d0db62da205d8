"""The baselines' five grounds, and the booster."""

from dataclasses import replace

import numpy as np
import pytest

from shoalcast.core.grid import Grid, distance_km
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.records import Hauls, Records
from shoalcast.forecast.booster import Booster
from shoalcast.forecast.evaluation.baseline_grounds import best_of_maps, recent_circles, seasonal_circles
from shoalcast.forecast.evaluation.rivals import Asked
from shoalcast.forecast.examples import Examples
from shoalcast.forecast.packing import StoredNames
from shoalcast.learners.worth import best_points

GRID = Grid.covering((0, 0, 4, 4), 0.1)


def logbook(*rows):
    """From (day, lat, lon) rows, each reported a day later."""
    day, lat, lon = np.array(rows, float).T
    return Records.in_bulk(Hauls(day.astype(int), lat, lon, np.ones(len(day)), np.full(len(day), "", object), lat))


def found(points):
    return points[np.isfinite(points[:, 0])].tolist()


def test_circles_cover_the_most_hauls_and_none_twice_even_across_180():
    records = logbook((99, 0, 179.8), (99, 0, 180), (99, 0, -179.8), (99, 5, 170), (99, 5, 170), (99, 9, 170))
    assert found(recent_circles(records, 100)) == [[0, 180], [5, 170], [9, 170]]


def test_circles_follow_only_what_was_known_and_prefer_the_new():
    records = logbook((60, 1, 1), (60, 1, 1), (98, 2, 2), (100, 3, 3), (99, 4, 4))
    records = replace(records, known_until=np.where(records.lat == 4, 101, records.known_until))
    assert found(recent_circles(records, 100)) == [[4, 4], [2, 2], [1, 1]]
    assert found(recent_circles(records, 101)) == [[3, 3], [2, 2], [1, 1]]
    assert found(recent_circles(records, 60)) == found(recent_circles(records, 200)) == []


def test_seasonal_circles_follow_the_calendar_over_the_new_year():
    records = logbook((360, 1, 1), *[(180, 2, 2)] * 5, (50, 3, 3))
    assert [found(seasonal_circles(records, day))[0] for day in (3, 170)] == [[1, 1], [2, 2]]


def test_a_maps_grounds_are_its_best_cells_thirty_miles_apart():
    chance = np.random.default_rng(0).random((2, GRID.size))
    chance[1, 3:], cells, days = np.nan, np.arange(GRID.size)[::-1], np.arange(2)
    whole, sparse = best_of_maps(GRID, cells, days, days - 1, lambda rows: chance[rows.valid, rows.cell])
    left = chance[0].copy()
    for point in whole:
        assert GRID.locate(*point) == left.argmax()
        left[distance_km(*point, *GRID.centres(np.arange(GRID.size))) < 30 * 1.852] = 0
    assert [GRID.locate(*point) for point in found(sparse)] == [chance[1, :3].argmax()]
    flat = best_of_maps(GRID, np.array([900, 5]), days, days, lambda rows: np.ones(len(rows)))
    assert GRID.locate(*flat[0, 0]) == 900


def test_each_high_catch_is_held_against_the_grounds_of_its_own_day_and_lead():
    hauls = logbook((9, 9, 8), (5, 5, 4), (9, 9, 8), (5, 9, 8), (9, 9, 8))
    rows = Rows(np.zeros(5, int), hauls.day, hauls.day - [1, 1, 3, 1, 1])
    near = Asked(hauls, np.arange(5) < 4, rows).near(
        lambda valid, issue: np.array([best_points([lat], [lon]) for lat, lon in zip(valid, issue, strict=True)])
    )
    assert near.tolist() == [True, True, False, False, False]


@pytest.mark.parametrize("count", [20, 400])
def test_the_booster_learns_a_place_without_fields_and_survives_storage(count):
    random, ocean = np.random.default_rng(0), Ocean(GRID, {})
    records = logbook(*np.column_stack([np.arange(count), random.uniform(0, 4, (count, 2))]))
    examples = Examples.of(records, GRID, np.ones(GRID.shape, bool))
    north, rows = examples.records.lat > 2, examples.at_lead(1)
    booster = Booster.fit(ocean, examples, north, 0)
    chance = booster.predict(ocean, rows)
    assert chance[north].mean() > chance[~north].mean() + 0.1
    names = StoredNames({Booster: "trees"})
    assert (names.unpack(Booster | None, names.pack(booster, "it"), "it").predict(ocean, rows) == chance).all()
    assert Booster.fit(ocean, examples, north & False, 0).predict(ocean, rows).max() < 0.01
