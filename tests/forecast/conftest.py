from dataclasses import dataclass
from datetime import date

import numpy as np
import pytest

from shoalcast.core.grid import Grid
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.records import Records
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import day_number
from shoalcast.forecast.maps import daily_maps
from shoalcast.forecast.reasons import pushes
from shoalcast.forecast.training import Options, train
from shoalcast.sources.simulated.fleet import Fleet, simulate_fleet
from shoalcast.sources.simulated.ocean import SimulatedOcean


@dataclass(frozen=True)
class Fishery:
    """Two simulated seasons to train on, and a third to test."""

    ocean: Ocean
    fleet: Fleet
    records: Records
    until = day_number(date(2020, 12, 31))
    end = day_number(date(2021, 12, 31))

    def map_on(self, issue, leads=(1,)):
        lead, cell = (axis.ravel() for axis in np.meshgrid(leads, np.arange(self.ocean.grid.size), indexing="ij"))
        return Rows(cell, issue + lead, np.full(len(cell), issue))

    def explained(self, model, records, issue):
        """The map for lead 1, and the pushes on each cell."""
        outlook, memory = next(daily_maps(model, self.ocean, records, [issue]))
        reasons = pushes(model, self.ocean, self.map_on(issue), memory, outlook["uncertainty"][1].ravel())
        return outlook["probability"][1].ravel(), reasons


@pytest.fixture(scope="session")
def fishery():
    grid, simulated = Grid.covering((148, 37, 158, 44), 0.5), SimulatedOcean()
    days = np.arange(day_number(date(2019, 4, 1)), Fishery.end + 1)
    timelines = {
        name: Timeline.of_days(days, simulated.values(name, grid.lats, grid.lons, days), has_forecast=True)
        for name in ("sst", "chl", "sla", "u", "v")
    }
    fleet = simulate_fleet(simulated, grid, date(2019, 1, 1), date(2021, 12, 31), records=6000, season=range(6, 10))
    return Fishery(Ocean(grid, timelines, stand_in=True), fleet, Records.in_bulk(fleet.hauls))


@pytest.fixture(scope="session")
def model(fishery):
    return train(fishery.ocean, fishery.records, Options(fishery.until))
