import numpy as np
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from shoalcast.advice.drawing.outlines import outlines_of
from shoalcast.advice.drawing.patches import find_patches
from shoalcast.core.grid import Grid, distance_km
from shoalcast.core.ranking import LEADING, MOST_GROUNDS, REACH_KM, SCOUTING, rank_cells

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
@given(SEEDS, st.floats(0, 4), st.sampled_from([0.02, 0.1, 0.5]), st.floats(0, 1))
def test_patches_are_connected_and_apart_and_the_proven_come_first(seed, smoothing, resolution, share_proven):
    random, grid = np.random.default_rng(seed), Grid(0, 50, resolution, 20, 30)
    priorities = ndimage.gaussian_filter(random.random((3, *grid.shape)), (0, smoothing, smoothing)).astype("f4")
    priorities[random.random(priorities.shape) < 0.1] = priorities[1] = np.nan
    proven = random.random(priorities.shape) < share_proven
    maps, cells, starts = find_patches(priorities, proven, grid)
    assert set(maps) == {0, 2}
    for number in (0, 2):
        patches = [one for one, of in zip(np.split(cells, starts[1:-1]), maps, strict=True) if of == number]
        held, kinds = np.concatenate(patches), [bool(proven[number].ravel()[patch[0]]) for patch in patches]
        assert len(set(held)) == len(held) and np.isfinite(priorities[number].ravel()[held]).all()
        assert len(patches) <= MOST_GROUNDS and kinds == sorted(kinds, reverse=True)
        assert kinds.count(False) <= max(SCOUTING, LEADING - kinds.count(True))
        assert {ndimage.label(np.isin(np.arange(grid.size), one).reshape(grid.shape))[1] for one in patches} == {1}
        lat, lon = grid.centres(np.array([patch[0] for patch in patches]))
        assert (distance_km(lat[:, None], lon[:, None], lat, lon) + 99 * np.eye(len(lat))).min() > 0.98 * REACH_KM


def test_a_broad_bank_outranks_a_lone_spike_and_scouting_water_comes_last():
    grid, priority = Grid(0, 0, 0.1, 30, 60), np.full((30, 60), 0.01)
    priority[13:18, 8:13], priority[15, 30], priority[13:18, 48:53] = 1, 3, 9
    peaks = rank_cells(grid, priority, np.indices(grid.shape)[1] < 40).peaks.tolist()
    assert peaks[0] == 15 * 60 + 10
    scouting = [peak for peak in peaks if peak % 60 >= 40]
    assert peaks[-len(scouting) :] == scouting and priority.ravel()[scouting[0]] == 9


def test_a_long_ridge_is_cut_into_places_within_thirty_miles_of_a_peak():
    grid, priorities = Grid(0, 0, 0.1, 10, 50), np.zeros((1, 10, 50), "f4")
    priorities[0, 5] = np.linspace(1, 0.5, 50)
    _, cells, starts = find_patches(priorities, priorities > 0, grid)
    on_ridge = [patch for patch in np.split(cells, starts[1:-1]) if patch[0] // 50 == 5]
    assert max(map(len, on_ridge)) <= 9 and sorted(np.concatenate(on_ridge)) == list(range(250, 300))
