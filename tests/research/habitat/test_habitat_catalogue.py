import numpy as np
import pytest
from scipy import ndimage

from shoalcast.core.grid import Grid, distance_km
from shoalcast.research.habitat.features.catalogue import Layer, LayerStack, catalogue, compute

GRID, COARSE = Grid(178, 40, 0.125, 24, 32), Grid(178, 40, 0.5, 6, 8)


@pytest.fixture(scope="module")
def stack():
    random = np.random.default_rng(1)
    sea = np.ones(GRID.shape, bool)
    sea[:6, :7] = False
    relief = np.where(np.kron(sea, np.ones((3, 3))), random.uniform(1, 1500, GRID.refined(3).shape), np.nan)
    layers = {
        "heat": Layer("heat", "100-300 m", random.normal(15, 2, (sea.sum(), 24)).astype(np.float32), range(2001, 2003)),
        "depth": Layer("depth", "static", random.uniform(1, 1500, (sea.sum(), 1)).astype(np.float32)),
    }
    return LayerStack(GRID, sea, sea, layers, relief.astype(np.float32))


def table(stack, sites, cells):
    features = catalogue(stack)
    return dict(
        zip((one.name for one in features), compute(stack, features, sites, np.array(cells), 0.5).T, strict=True)
    )


def test_names_are_unique_and_tagged(stack):
    features = {feature.name: feature for feature in catalogue(stack)}
    assert len(features) == len(catalogue(stack))
    assert (features["heat.apr_mean"].predictor, features["heat.apr_mean"].categories) == (
        "heat",
        ("100-300 m", "month", "mean"),
    )


def test_a_label_cell_is_described_by_the_sea_inside_it(stack):
    found = {name: values[0] for name, values in table(stack, COARSE, [9]).items()}
    heat, relief = stack.on_grid(stack.layers["heat"].values)[4:8, 4:8], stack.relief[12:24, 12:24]
    expected = {
        "heat.apr_mean": np.nanmean(heat[..., 3::12]),
        "heat.all_max": np.nanmean(heat, axis=(0, 1)).max(),
        "heat.cell_std": np.nanstd(heat.mean(axis=2)),
        "heat.centre": np.nanmean(heat[1:3, 1:3]),
        "depth.cell_min": np.nanmin(relief),
        "depth.cell_max": np.nanmax(relief),
        "depth.cell_mean": np.nanmean(relief),
        "depth.wider_min": np.nanmin(stack.relief[9:27, 9:27]),
        "depth.above_200": (relief <= 200).sum() / np.isfinite(relief).sum(),
        "longitude": 178.75,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_on_the_map_the_same_window_slides_over_the_fine_cells(stack):
    cell, weights = 14 * 32 + 20, np.outer(*[[0.5, 1, 1, 1, 0.5]] * 2) / 16
    slid = ndimage.correlate(stack.on_grid(stack.layers["heat"].values.mean(axis=1)), weights)
    assert table(stack, GRID, [cell])["heat.all_mean"][0] == pytest.approx(slid.flat[cell], rel=1e-5)


@pytest.mark.parametrize(("sites", "cell"), [(COARSE, 28), (GRID, 14 * 32 + 20)])
def test_neighbours_lie_50_km_away_whatever_the_spacing_of_the_sites(stack, sites, cell):
    km = distance_km(*GRID.centres(np.flatnonzero(stack.sea)), *sites.centres(cell))
    ranged = LayerStack(GRID, stack.sea, stack.sea, {"km": Layer("km", "static", km[:, None])})
    found = {
        statistic: table(ranged, sites, [cell])[f"km.neighbours_{statistic}"][0]
        for statistic in ("min", "mean", "max", "std")
    }
    assert 41 < found["min"] < found["mean"] < found["max"] < 59 and 0 < found["std"] < 6


def test_a_cell_alone_gives_what_it_gives_in_a_batch(stack):
    cells = np.flatnonzero(stack.sea)
    together = table(stack, GRID, cells)
    assert np.isfinite(together["heat.all_mean"]).all()
    for place in (0, 150, len(cells) - 1):
        for name, alone in table(stack, GRID, cells[[place]]).items():
            assert np.array_equal(alone, together[name][[place]], equal_nan=True), name
