import numpy as np
import pytest

from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Rows
from shoalcast.core.records import Hauls, Records
from shoalcast.forecast.baselines import Climatology, recent_catches

GRID = Grid.covering((0, 0, 8, 8), 1)


def test_climatology_follows_cell_and_month_and_falls_back_to_the_base_rate():
    cells, january, july = np.repeat([0, 63], 100), np.full(200, 10), np.full(3, 190)
    climatology = Climatology.fit(GRID, cells, january, cells == 0)
    asked = np.array([0, 1, 63])
    good, beside, poor = climatology.predict(GRID, Rows(asked, january[:3] + 365, january[:3]))
    assert good > beside > 0.9 > 0.1 > poor
    assert climatology.predict(GRID, Rows(asked, july, july)) == pytest.approx(0.5)


def test_recent_catches_count_once_reported_and_fade_with_age_and_distance():
    at = np.full(5, 0.5)
    records = Records.in_bulk(Hauls(np.full(5, 100), at, at, at, np.full(5, "", object), at), delay_days=3)
    issue = np.array([102, 103, 113, 103])
    rows = Rows(np.array([0, 0, 0, 63]), issue + 1, issue)
    unreported, fresh, stale, far = recent_catches(GRID, records, np.ones(5, bool), rows, 0.2)
    assert fresh > stale > 0.3
    assert (unreported, far) == pytest.approx((0.2, 0.2))
