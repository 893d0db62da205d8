from dataclasses import dataclass
from datetime import date

import numpy as np
import pytest

from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.records import Records, SharedLogbook
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import day_number
from shoalcast.forecast.daily_maps import daily_maps
from shoalcast.forecast.evaluation.backtest import backtest
from shoalcast.forecast.training import Options, train
from shoalcast.ocean.sources.simulated.fleet import Fleet, simulate_fleet
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean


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

    def maps(self, model, issue, records=None, ocean=None):
        logbook = SharedLogbook.open(self.records if records is None else records)
        return next(daily_maps(model, ocean or self.ocean, logbook, [issue]))

    def explained(self, model, records, issue):
        """The map for lead 1, and the pushes on each cell."""
        (outlook, notes, _), rows = self.maps(model, issue, records), self.map_on(issue)
        said, features = (
            {name: maps[1].ravel() for name, maps in outlook.items()},
            model.basis.features(self.ocean, rows),
        )
        return said["probability"], model.recipe.explain(model.basis, self.ocean, rows, features, said, notes)

    def backtest(self, model, records, start, lead):
        return backtest(model, self.ocean, records, SharedLogbook.open(records), start, self.end, lead)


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
