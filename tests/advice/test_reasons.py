import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from shoalcast.advice.archive.forecasts import Forecast
from shoalcast.advice.reasons import Explanation, reasons_at
from shoalcast.core.grid import Grid

GRID = Grid(0, 0, 1, 2, 1)


def told(pushes, features=None, *, usual=np.nan, chance=0.8, hauls=0, highs=0, against=False):
    """Of the first of two cells. The second is ordinary."""

    def explain(forecast, leads, cells):
        figures = {name: np.full(len(cells), value) for name, value in (features or {}).items()}
        return Explanation({name: np.where(cells == 0, push, 0) for name, push in pushes.items()}, figures, 0.4)

    outlook = {"probability": np.full((10, 2, 1), chance), "usual": np.full((10, 2, 1), usual)}
    forecast = Forecast(1, GRID, outlook, {}, {}, {}, recent_hauls=np.array([[0, hauls, highs], [1, 50, 50]]))
    return reasons_at(forecast, explain, np.array([1]), np.array([0]), against=against)[0]


def test_reasons_give_the_figures_strongest_first():
    features = {"sst:value": 14.04, "depth:value": 112, "depth:least": 90, "depth:slope": 9, "chl:value": 0.812}
    assert told({"sst": 3, "depth": 2, "chl": 1, "place": 0.5}, features, usual=0.7) == [
        "14.0 °C",
        "at the shelf edge, 110 m",
        "chlorophyll 0.81 mg/m³",
    ]
    assert told({"depth": -1, "catches": 2}, {"depth:value": 2345}, hauls=9, highs=7, against=True) == [
        "7 of 9 hauls nearby were high in the last two weeks",
        "against: 2,300 m deep",
    ]


def test_the_fleets_presence_is_never_cited_without_how_it_did():
    assert told({"catches": 1}, hauls=12, highs=0) == [
        "the fleet fished here in the last two weeks, with 0 of 12 hauls high"
    ]


def test_nothing_is_cited_without_a_figure():
    assert told({"sst": 3, "place": 2, "catches": 1}, {"sst:value": np.nan}, hauls=2, highs=2) == []


@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(0, 1), st.integers(0, 9))
def test_a_reason_never_points_against_its_figure(of_place, of_catches, usual, highs):
    reasons = told({"place": of_place, "catches": of_catches}, usual=usual, hauls=9, highs=highs, against=True)
    expected = [(of_place, usual, "usually"), (of_catches, highs / 9, "hauls nearby")]
    for push, share, words in expected:
        cited = [reason.startswith("against: ") for reason in reasons if re.search(words, reason)]
        if abs(push) > 0.11 and abs(share - 0.4) > 0.01:
            assert cited == ([push < 0] if (push > 0) == (share > 0.4) else [])
