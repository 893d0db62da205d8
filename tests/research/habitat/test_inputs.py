"""Months, basins, gaps and labels."""

from dataclasses import replace
from datetime import date

import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Period
from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import day_number, month_of, year_of
from shoalcast.research.habitat.basin import MEDITERRANEAN
from shoalcast.research.habitat.downscaling import Nesting, nudged
from shoalcast.research.habitat.labels import label_cells
from shoalcast.research.habitat.layers import LayerOptions, gather_layers
from shoalcast.research.habitat.mediterranean import RIVERS
from shoalcast.research.habitat.months import monthly_means

GRID = Grid.covering((170, 0, -175, 10), 0.125)
SEA = np.ones(GRID.shape, bool)


def daily(first, last):
    days = np.arange(day_number(first), day_number(last) + 1)
    return days, np.repeat((year_of(days) - 2000 + month_of(days) / 100)[:, None], 2, axis=1)


def test_days_become_months_of_whole_years_and_holes_take_the_usual_month():
    days, values = daily(date(2000, 11, 1), date(2004, 2, 10))
    values[(year_of(days) == 2001) & (month_of(days) == 3), 1] = np.nan
    found = monthly_means(Timeline.of_days(days, values), np.arange(2), None)
    assert found.years == range(2001, 2004)
    assert found.values[0] == pytest.approx([year + month / 100 for year in (1, 2, 3) for month in range(1, 13)])
    assert found.values[1, 2] == pytest.approx(2.53)
    assert monthly_means(Timeline.of_days(days, values), np.arange(2), range(2002, 2010)).years == range(2002, 2004)
    assert monthly_means(Timeline.of_days(days, values), np.arange(2), range(2008, 2010)) is None


def test_one_year_is_a_climatology_and_less_is_a_mean():
    year, summer = (Timeline.of_days(*daily(date(2000, 7, 1), last)) for last in (date(2001, 6, 30), date(2000, 9, 30)))
    assert monthly_means(year, np.arange(1), None).values[0, [0, 11]] == pytest.approx([1.01, 0.12])
    assert monthly_means(summer, np.arange(1), None).values[0] == pytest.approx([0.08])


def test_revisions_count_and_forecasts_do_not():
    timeline = Timeline.of_days(np.zeros(3, int), np.array([[1.0], [2.0], [9.0]]))
    timeline = replace(timeline, forecast=np.array([False, False, True]), period=Period.MONTH)
    assert monthly_means(timeline, np.arange(1), None).values.tolist() == [[2]]


def test_gaps_are_filled_from_the_basin_alone_and_only_within_reach():
    heat = np.where(GRID.lons < 172, 30, np.where(GRID.lons > 176, 10, np.nan)) * np.ones(GRID.shape)
    ocean = Ocean(GRID, {}, {"depth": 100 * np.ones(GRID.shape), "heat": heat})
    basin = shapely.box(172, 0, 180, 10) | shapely.box(-180, 0, -175, 10)
    stack = gather_layers(ocean, LayerOptions(fill_km=120, basin=basin)).stack
    row = stack.on_grid(stack.layers["heat"].values)[0, :, 0]
    assert np.array_equal(stack.sea[0], GRID.lons > 172)
    assert np.isnan(row[GRID.lons < 175]).all() and (row[GRID.lons > 175] == 10).all()


def test_a_deep_layer_stays_missing_over_the_shelf_and_counts_with_its_predictor():
    depth = np.where(GRID.lons < 172, 50, 900) * np.ones(GRID.shape)
    ocean = Ocean(GRID, {}, {"depth": depth, "o2_deep": np.where(GRID.lons < 172.5, np.nan, 200) * SEA})
    stack = gather_layers(ocean, LayerOptions(fill_km=300, depths={"o2_deep": (100, 300)})).stack
    layer = stack.layers["o2_deep"]
    assert (layer.predictor, layer.level) == ("o2", "100-300 m")
    assert np.array_equal(np.isnan(stack.on_grid(layer.values)[..., 0]), depth == 50)


def test_without_depth_the_finest_layer_draws_the_coast():
    fine = GRID.lons > 172 + 0.4 * np.sin(5 * GRID.lats[:, None])
    layers = {"coarse": np.where(SEA & (GRID.lons > 171), 1.0, np.nan), "fine": np.where(fine, 1.0, np.nan)}
    stack = gather_layers(Ocean(GRID, {}, layers), LayerOptions(fill_km=0, rivers={"Long": (5, 172)})).stack
    assert np.array_equal(stack.sea, fine)
    coast, river = (
        stack.on_grid(stack.layers[name].values)[40, -1, 0] for name in ("coast_distance", "river_distance")
    )
    assert coast == pytest.approx(1395, abs=15) and river == pytest.approx(1433, abs=5)


def test_the_outline_holds_the_gfcm_areas_of_the_mediterranean_and_none_of_the_black_sea(real_data):
    areas = shapely.make_valid(shapely.from_wkb(pyogrio.raw.read(real_data / "areas/GSAs_simplified.shp")[2]))
    beyond = shapely.box(26.7, 40.2, 42, 48)
    assert 0 < shapely.contains(beyond, shapely.centroid(areas)).sum() < len(areas)
    for area in areas:
        inside = (area & MEDITERRANEAN).area / area.area
        assert inside < 0.02 if beyond.contains(area.centroid) else inside > 0.995
    coast = shapely.union_all(areas).boundary
    assert max(coast.distance(shapely.Point(lon, lat)) for lat, lon in RIVERS.values()) < 0.15


@given(st.sampled_from([0.25, 1 / 3, 0.5, 1.0]), st.sampled_from([0, 0.5]), st.integers(0, 99))
def test_any_lattice_is_recognised_and_its_unlisted_cells_are_zero(size, offset, seed):
    lattice, random = Grid(176 + offset * size, 1 + offset * size, size, 8, 8), np.random.default_rng(seed)
    lat, lon = lattice.centres(np.sort(random.permutation(64)[:50]))
    value = random.uniform(0.1, 1, 50)
    labels = label_cells(lat.round(2), ((lon + 180) % 360 - 180).round(2), value, GRID, SEA, None, None)
    assert labels.grid.resolution == size and labels.absences == "zero"
    assert np.allclose(labels.grid.centres(labels.cells[labels.listed]), (lat, lon), atol=0.011)
    assert labels.value[labels.listed] == pytest.approx(value) and not labels.value[~labels.listed].any()


def test_unknown_absences_land_and_scattered_points_are_never_zero():
    random, sea = np.random.default_rng(0), SEA & (GRID.lons > 170.4)
    lat, lon = Grid(175, 2, 0.5, 8, 8).centres(np.arange(64))
    zeros = label_cells(lat, lon, random.random(64), GRID, sea, None, None)
    assert len(zeros.cells) == 20 * 29
    assert label_cells(lat, lon, random.random(64), GRID, sea, None, "unknown").listed.all()
    for digits in (2, 6):
        lat, lon = random.uniform((0, 171), (10, 180), (200, 2)).round(digits).T
        scattered = label_cells(lat, lon, random.random(200), GRID, sea, None, None)
        assert scattered.grid.resolution == 0.5 and scattered.listed.all()


@pytest.mark.parametrize(("digits", "count", "corner"), [(1, 400, (5, 176)), (0, 36, (10, 184))])
def test_rounded_positions_are_not_taken_for_a_lattice_with_zeros_between(digits, count, corner):
    random, grid = np.random.default_rng(0), Grid.covering((170, -10, -175, 10), 0.0625)
    lat, lon = random.uniform((1 if digits else -9, 171), corner, (count, 2)).round(digits).T
    assert label_cells(lat, lon, random.random(count), grid, np.ones(grid.shape, bool), None, None).listed.all()


def test_half_degree_cells_that_stand_apart_are_still_a_lattice():
    lat, lon = Grid(170, 0, 0.5, 20, 30).centres(np.random.default_rng(0).permutation(600)[:40])
    assert len(label_cells(lat, lon, np.ones(40), GRID, SEA, None, None).cells) == 600


@pytest.mark.parametrize("resolution", [0.125, 0.25, 0.3, 0.4, 0.5])
def test_nudging_brings_a_map_of_any_resolution_nearer_to_its_labels(resolution):
    grid, chance = Grid.covering((0, 0, 6, 6), resolution), np.random.default_rng(0).uniform(0.2, 0.8, 144)
    lat, lon = Grid(0, 0, 0.5, 12, 12).centres(np.arange(144))
    labels, cells = label_cells(lat, lon, chance, grid, np.ones(grid.shape, bool), None, None), np.arange(grid.size)
    nesting = Nesting(grid, cells, labels, labels.holding(grid, cells))
    values = nudged(np.full(grid.size, 0.5), labels.value, nesting, (0.04, 0.04))
    assert max(nesting.errors(values, labels.value)) <= 0.04


def test_labels_that_cannot_teach_are_refused():
    lat, lon = Grid(175, 2, 0.5, 8, 8).centres(np.arange(64))
    with pytest.raises(ShoalcastError, match="in 0 cells of the basin"):
        label_cells(lat + 40, lon, np.ones(64), GRID, SEA, None, None)
    with pytest.raises(ShoalcastError, match="nothing to learn"):
        label_cells(lat, lon, np.ones(64), GRID, SEA, None, "unknown")
