from dataclasses import replace

import numpy as np
import pytest

from shoalcast.core.grid import KM_PER_DEGREE, Grid
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.timeline import Timeline
from shoalcast.core.variables import DEPTH_DETAIL
from shoalcast.forecast.features.catalogue import all_features
from shoalcast.forecast.features.normals import Normals
from shoalcast.forecast.features.paper import paper_features

GRID = Grid.covering((178, -2.5, -177, 2.5), 1)
DAYS = np.arange(100)
NORTH, EAST = np.mgrid[-2:3, -2:3]
MIDDLE = Rows(np.array([12]), np.array([60]), np.array([61]))


def timeline(values, latency=1):
    return Timeline.of_days(DAYS, np.broadcast_to(values, (len(DAYS), *GRID.shape)), latency=latency)


@pytest.mark.parametrize(
    ("feature_set", "means"),
    [("E1", {}), ("E2", {"mean_7d": 56, "mean_30d": 44.5}), ("E3", {"mean_7d": 56}), ("E4", {"mean_30d": 44.5})],
)
def test_the_papers_sets_hold_the_day_past_only_means_and_the_month(feature_set, means):
    table = paper_features(Ocean(GRID, {"sst": timeline(DAYS[:, None, None])}), ["sst"], MIDDLE, feature_set)
    expected = {f"sst:{name}": value for name, value in {"value": 60, **means}.items()}
    assert {name: values[0] for name, values in table.items()} == pytest.approx(
        expected | {"season:month_sin": 1, "season:month_cos": 0}
    )


def test_a_current_that_turns_daily_keeps_its_mean_speed():
    turning = (-1.0) ** DAYS[:, None, None]
    ocean = Ocean(GRID, {"u": timeline(3 * turning), "v": timeline(4 * turning)})
    assert paper_features(ocean, "uv", MIDDLE, "E2")["currents:mean_30d"] == pytest.approx(5)


def test_speed_waits_for_the_later_component():
    ocean = Ocean(GRID, {"u": timeline(3 * DAYS[:, None, None]), "v": timeline(4 * DAYS[:, None, None], latency=3)})
    assert paper_features(ocean, "uv", MIDDLE, "E1")["currents:value"] == pytest.approx(5 * 58)


def test_fronts_eddies_and_shear_are_per_100_km():
    per_cell = 100 / KM_PER_DEGREE
    ocean = Ocean(GRID, {"sst": timeline(3 * NORTH + 4 * EAST), "u": timeline(-NORTH), "v": timeline(EAST)})
    eddy = all_features(ocean, ocean.timelines, [], MIDDLE, flow=True)
    assert eddy["sst:front"] == pytest.approx(5 * per_cell)
    assert (eddy["currents:spin"][0], eddy["currents:shear"][0]) == pytest.approx((2 * per_cell, 0))
    strained = all_features(
        replace(ocean, timelines={"u": timeline(NORTH), "v": timeline(EAST)}), "uv", [], MIDDLE, flow=True
    )
    assert (strained["currents:spin"][0], strained["currents:shear"][0]) == pytest.approx((0, 2 * per_cell))


def test_relief_comes_from_the_detailed_depth():
    detail = np.tile(100 + 10 * np.arange(15, dtype=np.float32), (15, 1))
    ocean = Ocean(GRID, {}, {"depth": detail[1::3, 1::3], DEPTH_DETAIL: detail})
    table = all_features(ocean, [], ["depth"], MIDDLE)
    assert [table[f"depth:{name}"][0] for name in ("value", "range", "slope")] == pytest.approx(
        [170, 20, 30 / KM_PER_DEGREE]
    )
    assert table["place:lon"] == 180.5


def test_a_missing_value_takes_what_is_usual_for_the_place_and_season():
    days = np.arange(2000)
    rows = Rows(days * 7 % GRID.size, days, days)
    truth = 20 + NORTH.ravel()[rows.cell] + 5 * np.sin(2 * np.pi * days / 365.25)
    table = {"sst:value": np.where(days % 3, truth, np.nan)}
    filled = Normals.fit(table, GRID, rows).fill(table, GRID, rows)["sst:value"]
    assert filled == pytest.approx(truth, abs=0.1)
