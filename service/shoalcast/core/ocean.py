"""A region's ocean as it was known on any issue date. Every model input is read through `Ocean.sample`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import KM_PER_DEGREE, Grid
from shoalcast.core.timeline import Timeline
from shoalcast.core.windows import LONG, window_values

_LOAD_BYTES = 128 * 2**20
_NEIGHBOURS = np.array([(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column])


@dataclass(frozen=True)
class Rows:
    """Questions for a model: this cell, on this valid date, as seen from this issue date. Dates are day numbers."""

    cell: Ints
    valid: Ints
    issue: Ints

    def __len__(self) -> int:
        return len(self.cell)

    def __getitem__(self, chosen: Ints | Bools | slice) -> "Rows":
        return Rows(self.cell[chosen], self.valid[chosen], self.issue[chosen])

    @cached_property
    def by_dates(self) -> tuple[Ints, Ints]:
        """An order that groups rows by valid and issue date, and where each group starts and the last one ends."""
        order = np.lexsort((self.issue, self.valid))
        changes = (np.diff(self.valid[order]) != 0) | (np.diff(self.issue[order]) != 0)
        return order, np.unique(np.concatenate([[0], np.flatnonzero(changes) + 1, [len(order)]]))


@dataclass(frozen=True)
class Sample:
    """One variable at some rows. Missing is NaN."""

    value: Floats
    mean_7d: Floats
    mean_30d: Floats
    eastward: Floats
    """The value's change per 100 km."""
    northward: Floats


@dataclass(frozen=True)
class Ocean:
    grid: Grid
    timelines: Mapping[str, Timeline]
    static: Mapping[str, Floats] = field(default_factory=dict)
    """Shaped like the grid, except for `DEPTH_DETAIL`, which is `DETAIL_FACTOR` times finer."""
    stand_in: bool = False
    """Whether a source's later analysis stands in for forecasts that were not kept. Its scores are upper bounds."""

    def sea(self, known_on: int) -> Bools:
        """The cells with a depth or, in a region without one, with a value in the newest known fields."""
        if "depth" in self.static:
            return np.isfinite(self.static["depth"])
        sea = np.zeros(self.grid.size, dtype=bool)
        for name in ["sst"] if "sst" in self.timelines else self.timelines:
            timeline = self.timelines[name]
            known = np.flatnonzero(timeline.known_on <= known_on)
            # Spread over the record, so that neither cloud nor winter ice is taken for land.
            for place in known[:: max(1, len(known) // LONG)]:
                sea |= np.isfinite(timeline.load(timeline.ids[[place]])[0])
        return sea.reshape(self.grid.shape)

    def sample(self, variable: str, rows: Rows) -> Sample:
        """A row's result depends on that row alone. A variable that the region lacks is all missing."""
        found = np.full((5, len(rows)), np.nan, np.float32)
        if (timeline := self.timelines.get(variable)) is None:
            return Sample(*found)
        order, starts = rows.by_dates
        firsts = order[starts[:-1]]
        windows = timeline.windows(rows.valid[firsts], rows.issue[firsts], stand_in=self.stand_in)
        for batch in self._batches(rows.valid[firsts]):
            places = np.unique(windows[batch])
            if len(places := places[places >= 0]):
                layers = np.where(windows[batch] < 0, -1, np.searchsorted(places, windows[batch]))
                edges = starts[batch.start : batch.stop + 1]
                chosen = order[edges[0] : edges[-1]]
                stack = timeline.load(timeline.ids[places])
                found[:, chosen] = self._gather(stack, layers, edges - edges[0], rows.cell[chosen])
        return Sample(*found)

    def _batches(self, valid: Ints) -> Iterator[slice]:
        """Spans of the sorted dates whose fields fit in memory together."""
        days, start = max(LONG, _LOAD_BYTES // (4 * self.grid.size)), 0
        while start < len(valid):
            stop = int(np.searchsorted(valid, valid[start] + days))
            yield slice(start, stop)
            start = stop

    def _gather(self, stack: Floats, layers: Ints, starts: Ints, cells: Ints) -> Floats:
        found = np.empty((5, len(cells)), np.float32)
        window_values(stack, layers, starts, cells, found[:3])
        self._fill_coast(stack, layers, starts, cells, found[:3])
        today = np.repeat(layers[:, -1], np.diff(starts))
        km = self.grid.resolution * KM_PER_DEGREE
        widths = km * np.cos(np.radians(self.grid.lats))[cells // self.grid.columns]
        for band, step, spacing in ((3, (0, 1), widths), (4, (1, 0), km)):
            ahead, behind = (self._neighbour(cells, sign * step[0], sign * step[1]) for sign in (1, -1))
            rise = np.where((ahead >= 0) & (today >= 0), stack[today, ahead], np.nan) - found[0]
            fall = found[0] - np.where((behind >= 0) & (today >= 0), stack[today, behind], np.nan)
            slope = np.where(np.isnan(rise), fall, np.where(np.isnan(fall), rise, (rise + fall) / 2))
            found[band] = 100 * slope / spacing
        return found

    def _fill_coast(self, stack: Floats, layers: Ints, starts: Ints, cells: Ints, found: Floats) -> None:
        """Sources draw the coast differently, so a cell without a value takes the mean of its neighbours."""
        empty = np.flatnonzero(np.isnan(found).any(axis=0))
        near = self._neighbour(cells[empty, None], _NEIGHBOURS[:, 0], _NEIGHBOURS[:, 1]).ravel()
        around = np.empty((3, len(near)), np.float32)
        window_values(stack, layers, np.searchsorted(empty, starts) * len(_NEIGHBOURS), near.clip(0), around)
        around[:, near < 0] = np.nan
        by_cell = around.reshape(3, len(empty), len(_NEIGHBOURS))
        with np.errstate(invalid="ignore"):
            means = np.nansum(by_cell, axis=2, dtype=np.float64) / np.isfinite(by_cell).sum(axis=2)
        found[:, empty] = np.where(np.isnan(found[:, empty]), means, found[:, empty])

    def _neighbour(self, cells: Ints, north: Ints | int, east: Ints | int) -> Ints:
        row, column = cells // self.grid.columns + north, cells % self.grid.columns + east
        inside = (row >= 0) & (row < self.grid.rows) & (column >= 0) & (column < self.grid.columns)
        return np.where(inside, row * self.grid.columns + column, -1)
