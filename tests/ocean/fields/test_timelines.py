from dataclasses import astuple
from datetime import timedelta

import numpy as np
import pytest

from cases import TODAY, at, project_with
from shoalcast.core.arrivals import Arrivals
from shoalcast.core.field import Field, Period
from shoalcast.core.known_ocean import Rows
from shoalcast.core.times import day_number
from shoalcast.ocean.fields.series import start_series
from shoalcast.ocean.fields.store import store_fields
from shoalcast.ocean.opening import open_ocean

CONFIG = """
[region.sea]
bbox = [0, 0, 1, 1]
resolution = 0.5
variables.sst = { files = "*.nc", forecast = true }
"""


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)], ids=["in order", "backfilled"])
def test_leaving_out_old_fields_changes_no_answer(tmp_path, database_url, order):
    project, random = project_with(tmp_path, CONFIG, database_url), np.random.default_rng(0)
    region = project.settings.region["sea"]
    days = [TODAY - timedelta(back) for back in range(600, 0, -1) if random.random() < 0.8 and not 200 < back < 350]
    fields = [Field(random.random((2, 2), "f4"), "a.nc", "1", Period.DAY, day) for day in days]
    fields += [Field(random.random((2, 2), "f4"), "b.nc", "1", Period.DAY, TODAY + timedelta(1), TODAY)]
    with project.db.write("test") as connection:
        series = start_series(connection, "sea", "sst", region.grid, region.variables["sst"].source, at(TODAY))
        store_fields(connection, series, fields[order], 1, Arrivals(TODAY), at(TODAY))
        whole, today = open_ocean(connection, project, "sea").ocean, day_number(TODAY)
        recent = open_ocean(connection, project, "sea", since=TODAY).ocean
        assert order.step or len(recent.timelines["sst"].ids) < 80
        for issue in range(today, today - 650, -13):
            rows = Rows(np.arange(4), issue + np.array([0, 1, 2, 9]), np.full(4, issue))
            found, expected = (astuple(ocean.reaching(issue).sample("sst", rows)) for ocean in (recent, whole))
            np.testing.assert_array_equal(found, expected)
