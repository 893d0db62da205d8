import numpy as np
import pytest

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.levels import choose_levels


@pytest.mark.parametrize(
    ("depths", "index", "note"),
    [([0.49, 10], 0, ""), ([200, 50, 5], 2, "from 5 m"), ([-186, -0.5], 1, ""), (15, 0, "from 15 m")],
)
def test_the_surface_is_the_shallowest_level_in_any_order(depths, index, note):
    levels = choose_levels(depths)
    assert (levels.indices.tolist(), levels.note) == ([index], note)


@pytest.mark.parametrize("depths", [186.1, [-186.1], [500, 186.1]])
def test_deep_water_is_not_the_surface(depths):
    with pytest.raises(ShoalcastError, match="186 m, so it is not a surface field"):
        choose_levels(depths)


@pytest.mark.parametrize("order", [1, -1])
def test_a_range_is_weighted_by_thickness_down_to_the_seabed(order):
    columns = np.array([[20, 20, np.nan], [10, 10, np.nan], [4, np.nan, np.nan], [0, np.nan, np.nan]])[::order]
    levels = choose_levels([0, 20, 100, 500][::order], (0, 100))
    expected = [(20 * 10 + 10 * 50 + 4 * 40) / 100, (20 * 10 + 10 * 50) / 60, np.nan]
    np.testing.assert_allclose(levels.mean(columns[levels.indices], axis=0), expected, rtol=1e-6)


@pytest.mark.parametrize(("depths", "span"), [([186.1], (150, 200)), ([0, 186.1, 300], (186, 186))])
def test_one_deep_level_can_be_asked_for(depths, span):
    assert [depths[index] for index in choose_levels(depths, span).indices] == [186.1]


@pytest.mark.parametrize("depths", [[0.5], [5, 10, 20], [186]])
def test_levels_that_miss_much_of_the_range_are_refused(depths):
    with pytest.raises(ShoalcastError, match="does not cover 0 to 200 m"):
        choose_levels(depths, (0, 200))
