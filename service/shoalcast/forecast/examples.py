"""The training records, and the forecasts that they would have been checked against."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Ints
from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Rows
from shoalcast.core.records import Records
from shoalcast.core.times import LEADS
from shoalcast.forecast.fingerprints import Prints, fingerprints

_FEWEST_LIVE = 20
_LONGEST_DELAY = 90
"""A record that came later than this is an old logbook being caught up, not the fleet's way of reporting."""


@dataclass(frozen=True)
class Examples:
    """Current records at sea, in an order that does not depend on how they were imported."""

    records: Records
    cells: Ints
    prints: Prints

    @classmethod
    def of(cls, records: Records, grid: Grid, sea: Bools) -> Self:
        records = records.current()
        cells = grid.locate_at_sea(records.lat, records.lon, sea)
        prints = record_prints(records)
        order = np.lexsort((records.vessel.astype(str), records.effort, prints, records.day))
        order = order[cells[order] >= 0]
        return cls(records[order], cells[order], prints[order])

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, chosen: Ints | Bools) -> "Examples":
        return Examples(self.records[chosen], self.cells[chosen], self.prints[chosen])

    def at_lead(self, lead: Ints | int) -> Rows:
        return Rows(self.cells, self.records.day, self.records.day - lead)

    def at_mixed_leads(self) -> Rows:
        """Each record has a lead of its own, the same for every model."""
        mixed = fingerprints(self.records.day, self.records.lat, self.records.lon)
        return self.at_lead((mixed % len(LEADS)).astype(np.int64))


def record_prints(records: Records) -> Prints:
    return fingerprints(records.day, records.lat, records.lon, records.catch)


@dataclass(frozen=True)
class Delay:
    """How long catches take to be reported, in days."""

    usual: int
    slow: int
    """Nineteen in twenty have come by then."""
    measured: bool

    @classmethod
    def of(cls, records: Records, configured: int) -> Self:
        delays = (records.known_from - records.day)[records.live]
        delays = delays[delays <= _LONGEST_DELAY].clip(0)
        if len(delays) < _FEWEST_LIVE:
            return cls(configured, configured, measured=False)
        usual, slow = map(math.ceil, np.quantile(delays, [0.5, 0.95]))
        return cls(usual, slow, measured=True)


def delayed(records: Records, days: int) -> Records:
    """History that was loaded in bulk, as if it had been reported like the fleet's own days."""
    known_from = np.where(records.live, records.known_from, np.maximum(records.known_from, records.day + days))
    return replace(records, known_from=known_from)[known_from < records.known_until]
