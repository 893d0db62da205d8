import math

import numpy as np
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from shoalcast.core.grid import Grid
from shoalcast.products.drawing.outlines import outlines_of
from shoalcast.products.drawing.patches import MOST_GROUNDS, find_patches

SEEDS = st.integers(0, 2**32)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(SEEDS, st.floats(0.3, 1), st.sampled_from([10, 178]))
def test_an_outline_is_valid_and_is_exactly_the_water_of_its_cells(seed, wetness, west):
    random, grid = np.random.default_rng(seed), Grid(west, 40, 0.75, 5, 6)
    water, owner = random.random((15, 18)) < wetness, random.integers(2, size=grid.shape)
    water[1::3, 1::3], owner[0, :2] = True, (0, 1)
    cells = np.argsort(owner.ravel(), kind="stable")
    outlines = outlines_of(cells, np.array([0, (owner == 0).sum(), grid.size]), grid, water)
    for patch, outline in enumerate(shapely.from_wkb(outlines)):
        row, column = np.nonzero(water & (owner == patch).repeat(3, 0).repeat(3, 1))
        x, y = (west + column / 4 + 180) % 360 - 180, 40 + row / 4
        assert outline.is_valid and outline.equals(shapely.union_all(shapely.box(x, y, x + 0.25, y + 0.25)))
        assert all(part.exterior.is_ccw and not any(hole.is_ccw for hole in part.interiors) for part in outline.geoms)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(SEEDS, st.floats(0, 4), st.sampled_from([0.1, 0.5]))
def test_patches_are_connected_ranked_and_share_out_the_best_tenth(seed, smoothing, resolution):
    random, grid = np.random.default_rng(seed), Grid(0, 50, resolution, 20, 30)
    chances = ndimage.gaussian_filter(random.random((3, *grid.shape)), (0, smoothing, smoothing)).astype("f4")
    chances[random.random(chances.shape) < 0.1] = chances[1] = np.nan
    maps, cells, starts = find_patches(chances, grid)
    assert set(maps) == {0, 2}
    for number in (0, 2):
        patches = [one for one, of in zip(np.split(cells, starts[1:-1]), maps, strict=True) if of == number]
        chance = chances[number].ravel()
        best = np.argsort(-chance, kind="stable")[: math.ceil(np.isfinite(chance).sum() / 10)]
        assert len(patches) < MOST_GROUNDS and sorted(np.concatenate(patches)) == sorted(best)
        tops = [chance[patch[0]] for patch in patches]
        assert tops == sorted(tops, reverse=True) == [chance[patch].max() for patch in patches]
        assert {ndimage.label(np.isin(np.arange(grid.size), one).reshape(grid.shape))[1] for one in patches} == {1}


def test_a_long_ridge_is_cut_into_places_within_thirty_miles_of_a_peak():
    grid, chances = Grid(0, 0, 0.1, 10, 50), np.zeros((1, 10, 50), "f4")
    chances[0, 5] = np.linspace(1, 0.5, 50)
    _, cells, starts = find_patches(chances, grid)
    assert len(starts) - 1 == 10 and np.diff(starts).max() <= 9 and sorted(cells) == list(range(250, 300))
