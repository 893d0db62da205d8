import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoalcast.core.grid import Grid, distance_km, wrap_longitude


def test_cell_edges_start_at_the_south_west_corner():
    grid = Grid.covering((145, 35, 163, 45), 0.5)
    assert (grid.shape, grid.lats[0], grid.lons[0]) == ((20, 36), 35.25, 145.25)
    assert grid.locate([35, 35.5, 45, 45.01, np.nan], [145, 145.49, 163, 150, 150]).tolist() == [0, 36, 719, -1, -1]


@pytest.mark.parametrize(("south", "resolution", "north"), [(88.6, 0.5, 89.6), (88.5, 0.5, 90), (87, 0.1, 90)])
def test_no_cell_lies_past_the_pole(south, resolution, north):
    assert Grid.covering((10, south, 12, 90), resolution).north == pytest.approx(north)


@pytest.mark.parametrize("resolution", [0.083, 0.0833, 0.08333333, 1 / 12])
def test_a_twelfth_of_a_degree_may_be_typed_short(resolution):
    assert Grid.covering((-77, 35, -65, 45), resolution) == Grid(-77, 35, 1 / 12, 120, 144)


@given(west=st.integers(-180, 359), width=st.integers(1, 359), turns=st.integers(-1, 1))
def test_a_centre_lies_in_its_own_cell_however_longitude_is_written(west, width, turns):
    grid = Grid.covering((west, -1, float(wrap_longitude(west + width)), 1), 1)
    lat, lon = grid.centres(np.arange(grid.size))
    assert grid.columns == width
    assert grid.locate(lat, lon + 360 * turns).tolist() == list(range(grid.size))


def test_a_coastal_position_takes_the_nearest_sea_cell_and_an_inland_one_none():
    grid, sea = Grid.covering((0, 0, 6, 1), 1), np.array([[True, False, False, False, False, False]])
    assert grid.locate_at_sea(np.full(3, 0.5), np.array([0.5, 1.1, 5.5]), sea).tolist() == [0, 0, -1]


def test_a_degree_across_the_date_line_is_sixty_miles():
    assert distance_km(0, 179.5, 0, -179.5) / 1.852 == pytest.approx(60, abs=0.1)
