"""What training settles before any learner is fitted, and a logbook as it looks through that."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import Grid, positions_km
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.records import Records
from shoalcast.core.times import NEVER
from shoalcast.forecast.features.normals import Normals
from shoalcast.forecast.features.table import Table
from shoalcast.forecast.fingerprints import fingerprints
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.target import Target


@dataclass(frozen=True)
class Basis:
    """How cells and catches are turned into numbers."""

    sea: Bools
    target: Target
    inputs: Inputs
    normals: Normals

    def features(self, ocean: Ocean, rows: Rows) -> Table:
        return self.normals.fill(self.inputs.read(ocean, rows), ocean.grid, rows)


def catch_rows(records: Records, cells: Ints) -> Rows:
    """A catch's conditions are those known the day after it, so neither its delay nor a later revision alters them."""
    return Rows(cells, records.day, np.minimum(records.known_from, records.day + 1))


class HaulIndex:
    """Every version of the hauls at sea, by day, in an order that does not depend on how they were imported."""

    def __init__(self, grid: Grid, sea: Bools, target: Target, records: Records) -> None:
        cells, amounts = grid.locate_at_sea(records.lat, records.lon, sea), target.amounts(records)
        grades = target.grades(amounts)
        prints = fingerprints(records.day, records.lat, records.lon, grades, catch_rows(records, cells).issue)
        order = np.lexsort((amounts, prints, records.day))
        order = order[cells[order] >= 0]
        self.grid, self.records, self.cells, self.prints = grid, records[order], cells[order], prints[order]
        self.amounts, self.grades, self.high = amounts[order], grades[order], amounts[order] >= target.threshold
        self.places = positions_km(self.records.lat, self.records.lon)

    def known(self, issue: int, since: int = -NEVER) -> Ints:
        """The places in this index of those fished from `since` on, as the issue date knew them."""
        records = self.records
        first, end = np.searchsorted(records.day, [since, issue + 1])
        return first + np.flatnonzero(
            (records.known_from[first:end] <= issue) & (issue < records.known_until[first:end])
        )

    def fished_by(self, day: int) -> Ints:
        """The cells from which a haul had been reported."""
        cells, first_reported = self._first_reported
        return cells[first_reported <= day]

    def centres(self, cells: Ints) -> Floats:
        return positions_km(*self.grid.centres(cells))

    def by_cell(self, chosen: Ints, values: Floats) -> tuple[Ints, Floats]:
        """The cells of these hauls, and each one's sum of `values`, which are shaped (chosen, columns)."""
        cells, place = np.unique(self.cells[chosen], return_inverse=True)
        return cells, np.column_stack([np.bincount(place, column, len(cells)) for column in values.T])

    @cached_property
    def _first_reported(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.records.known_from, kind="stable")
        cells, first = np.unique(self.cells[order], return_index=True)
        return cells, self.records.known_from[order[first]]
