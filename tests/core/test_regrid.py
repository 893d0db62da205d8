import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.regrid import Regridder


def noise(*shape, seed=0, land=0.3):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(shape) < land, np.nan, rng.uniform(5, 25, shape)).astype(np.float32)


@pytest.mark.parametrize("resolution", [0.01, 1 / 12, 0.25])
def test_the_same_lattice_is_copied_exactly_despite_float32_coordinates(resolution):
    grid = Grid(-30, 60, resolution, 30, 40)
    values = noise(3, *grid.shape)
    result = Regridder(grid.lats.astype("f4"), (grid.lons + 360).astype("f4"), grid)(values)
    assert result.dtype == np.float32
    np.testing.assert_array_equal(result, values)


def test_a_spit_one_cell_wide_survives_as_a_coastline_on_a_lattice_offset_by_half_a_cell():
    grid, values = Grid(0, 0, 1, 3, 5), np.ones((4, 6))
    values[:, 2] = np.nan
    usual, coast = (Regridder(range(4), range(6), grid, whole_cells=whole)(values) for whole in (False, True))
    assert not np.isnan(usual).any()
    assert np.isnan(coast).tolist() == [[False, True, True, False, False]] * 3


def test_coarsening_is_the_area_weighted_mean_over_sea():
    grid = Grid(0, 60, 4, 3, 2)
    fine = grid.refined(4)
    values = noise(*fine.shape)
    values[:4, :4] = np.nan
    area = np.cos(np.radians(fine.lats))[:, None] * np.isfinite(values)
    with np.errstate(invalid="ignore"):
        expected = np.nansum((values * area).reshape(3, 4, 2, 4), (1, 3)) / area.reshape(3, 4, 2, 4).sum((1, 3))
    np.testing.assert_allclose(Regridder(fine.lats, fine.lons, grid)(values), expected, rtol=1e-6)


def test_cells_that_straddle_an_edge_count_by_their_share():
    values = np.tile([8.0, 0, 0, 0, 0], (5, 1))
    assert Regridder(np.arange(5) / 4, np.arange(5) / 4, Grid(0, 0, 1, 1, 1))(values) == pytest.approx(1)


def test_a_lattice_offset_by_half_a_cell_gives_the_mean_of_its_sea_corners():
    result = Regridder([-0.5, 0.5], [0, 1], Grid(0, -0.5, 1, 1, 1))([[1, 2], [6, np.nan]])
    assert result == pytest.approx(3)


def test_refining_recovers_a_plane():
    coarse, grid = Grid(-1, 39, 1, 6, 6), Grid(0, 40, 0.125, 32, 32)
    result = Regridder(coarse.lats, coarse.lons, grid)(coarse.lats[:, None] - 2 * coarse.lons)
    np.testing.assert_allclose(result, grid.lats[:, None] - 2 * grid.lons, atol=1e-4)


@given(st.integers(0, 999), st.integers(2, 7))
def test_refining_keeps_the_coast_and_pulls_nothing_from_land(seed, factor):
    coarse = Grid(178, -2, 0.5, 6, 8)
    values = noise(*coarse.shape, seed=seed) * 0 + 7
    result = Regridder(coarse.lats, coarse.lons, coarse.refined(factor))(values)
    np.testing.assert_allclose(result, values.repeat(factor, 0).repeat(factor, 1), rtol=1e-6)


@given(
    st.sampled_from([-180, -4, 10, 176, 179]),
    st.sampled_from([0.25, 1, 2]),
    st.sampled_from([-180, 0, 20, 335]),
    st.booleans(),
    st.booleans(),
)
def test_a_marked_cell_keeps_its_place_in_any_convention(west, resolution, first_lon, flip_rows, flip_columns):
    grid = Grid.covering((west, 30, west + 8, 38), resolution)
    lats, lons = np.arange(-89.5, 90)[:: -1 if flip_rows else 1], (first_lon + np.arange(0.5, 360))
    lons = lons[:: -1 if flip_columns else 1]
    values = np.outer(lats == 32.5, (lons - west) % 360 == 4.5)
    result = Regridder(lats, lons, grid)(values)
    assert np.isfinite(result).all()
    assert result.flat[grid.locate(32.5, west + 4.5)] == pytest.approx(result.max())
    assert result.sum() * resolution**2 == pytest.approx(1, abs=0.01)


def test_only_the_needed_window_is_read_across_a_seam():
    lats, lons = np.arange(89.5, -90, -1), np.arange(0.5, 360)
    regrid = Regridder(lats, lons, Grid(-2, 0, 2, 1, 2))
    assert (regrid.rows.tolist(), regrid.columns.tolist()) == ([88, 89], [0, 1, 358, 359])
    values = noise(180, 360)
    np.testing.assert_array_equal(regrid(values[regrid.rows][:, regrid.columns]), regrid(values))


def test_a_repeated_seam_column_counts_once_and_interpolation_crosses_it():
    lons = np.arange(-180, 181, 10)
    values = np.tile(np.where(np.abs(lons) == 180, 10.0, 0), (2, 1))
    result = Regridder([0, 10], lons, Grid(170, 0, 5, 1, 4))(values)
    np.testing.assert_allclose(result[0], [2.5, 7.5, 7.5, 2.5], atol=1e-5)


@pytest.mark.parametrize("resolution", [0.5, 1, 2])
def test_outside_the_source_is_missing(resolution):
    grid = Grid.covering((174, -4, -174, 4), resolution)
    result = Regridder([-1.5, -0.5, 0.5, 1.5], [-179.5, -178.5, 178.5, 179.5], grid)(np.ones((4, 4)))
    np.testing.assert_array_equal(np.isfinite(result), np.outer(np.abs(grid.lats) < 2, np.abs(grid.lons - 180) < 2))


def test_a_source_elsewhere_does_not_overlap():
    regrid = Regridder([0, 1], [0, 1], Grid(50, 0, 0.5, 2, 2))
    assert not regrid.overlaps
    assert np.isnan(regrid(np.ones((2, 2)))).all()


def test_projected_coordinates_are_refused():
    with pytest.raises(ShoalcastError, match="degrees"):
        Regridder([4e6, 4.1e6], [0, 1e5], Grid(0, 0, 1, 1, 1))
