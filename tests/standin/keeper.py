"""The least that a store does for a source, for tests of the source alone."""

import json
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np

from shoalcast.core.grid import Grid
from shoalcast.core.times import day_number
from shoalcast.core.variables import variable_named
from shoalcast.ocean.sources.base import Request
from shoalcast.ocean.sources.copernicus.source import CopernicusSource
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean

TODAY = date(2024, 6, 10)
PACIFIC = Grid.covering((150.5, 30.5, 176.5, 38.5), 1)
"""Cells centred on the stand-in's points, so that values can be compared exactly."""


def day(offset):
    return TODAY + timedelta(offset)


def days(first, last):
    return [day(offset) for offset in range(first, last + 1)]


@dataclass
class Keeper:
    variable: str = "sst"
    source: CopernicusSource = field(default_factory=lambda: CopernicusSource("global"))
    grid: Grid = PACIFIC
    start: date | None = field(default_factory=lambda: day(-40))
    held: dict = field(default_factory=dict)
    memo: dict = field(default_factory=dict)

    def batches(self, today=TODAY, **options):
        """`fields`, `problems` and `notices` are those of the latest fetch."""
        self.fields, self.problems, self.notices = {}, [], []
        options = {"start": self.start, "held": dict(self.held), "memo": self.memo} | options
        for batch in self.source.fetch(Request(variable_named(self.variable), self.grid, today, **options)):
            self.fields |= {each.day: each for each in batch.fields}
            self.held |= {each.day: (each.origin, each.version) for each in batch.fields if not each.issued}
            self.problems += batch.problems
            self.notices += batch.notices
            self.memo = self.memo if batch.memo is None else json.loads(json.dumps(batch.memo))
            yield batch

    def fetch(self, today=TODAY, **options):
        list(self.batches(today, **options))
        return self

    def forecasts(self):
        return {each.day: each.issued for each in self.fields.values() if each.issued}

    def errors(self, simulated=None, scale=1, shift=0):
        """Each field's largest difference from the simulated ocean. Land must match too."""
        found = {}
        for each in self.fields.values():
            place = simulated or self.variable, self.grid.lats, self.grid.lons, [day_number(each.day)]
            truth = SimulatedOcean().values(*place, each.issued and day_number(each.issued))[0] * scale + shift
            assert np.array_equal(np.isnan(each.values), np.isnan(truth))
            found[each.day] = np.nanmax(np.abs(each.values - truth))
        return found

    def is_right(self, *arguments, **options):
        return max(self.errors(*arguments, **options).values()) < 2e-3
