"""A region's ocean as it was known on any issue date. Every model input is read through `Ocean.sample`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.compiled import in_parallel
from shoalcast.core.grid import KM_PER_DEGREE, Grid
from shoalcast.core.sampling import LONGEST_RUN, sample_runs
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import NEVER
from shoalcast.core.windows import LONG

_LOAD_BYTES = 128 * 2**20
_ROWS_A_THREAD = 16_384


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
    def runs(self) -> "Runs":
        joined = (np.diff(self.cell) == 1) & (np.diff(self.valid) == 0) & (np.diff(self.issue) == 0)
        joined[LONGEST_RUN - 1 :: LONGEST_RUN] = False
        firsts = np.flatnonzero(np.append(True, ~joined)[: len(self)])
        keys = (self.valid[firsts].astype(np.int64) << 32) + self.issue[firsts]
        _, example, pair = np.unique(keys, return_index=True, return_inverse=True)
        table = np.column_stack([pair, self.cell[firsts], np.diff(firsts, append=len(self)), firsts])
        return Runs(self.valid[firsts[example]], self.issue[firsts[example]], table[np.argsort(pair, kind="stable")])


class Runs(NamedTuple):
    """Rows as runs of neighbouring cells on the same dates."""

    valid: Ints
    issue: Ints
    """Each distinct pair of dates, by valid date."""
    table: Ints
    """For each run, by pair: its pair's number, its first cell, its length and its first row."""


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
    since: int = -NEVER
    """The earliest date that may be asked about. Leaving out older fields keeps a daily run quick."""
    reopen: Callable[[int], "Ocean"] | None = None

    def reaching(self, day: int) -> "Ocean":
        """The same ocean, open to questions from that day on."""
        return self.reopen(day) if self.reopen and day < self.since else self

    def as_known(self) -> "Ocean":
        """With nothing standing in for forecasts that were not kept."""
        return replace(self, stand_in=False)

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
        if (timeline := self.timelines.get(variable)) is None:
            return Sample(*np.full((5, len(rows)), np.nan, np.float32))
        found, (valid, issue, runs) = np.empty((5, len(rows)), np.float32), rows.runs
        assert np.minimum(valid, issue).min(initial=NEVER) >= self.since
        windows = timeline.windows(valid, issue, stand_in=self.stand_in)
        for batch in self._batches(valid):
            first, end = np.searchsorted(runs[:, 0], [batch.start, batch.stop])
            self._gather(timeline, windows[batch], runs[first:end] - [batch.start, 0, 0, 0], found)
        return Sample(*found)

    def _batches(self, valid: Ints) -> Iterator[slice]:
        """Spans of the sorted dates whose fields fit in memory together."""
        days, start = max(LONG, _LOAD_BYTES // (4 * self.grid.size)), 0
        while start < len(valid):
            stop = int(np.searchsorted(valid, valid[start] + days))
            yield slice(start, stop)
            start = stop

    def _gather(self, timeline: Timeline, windows: Ints, runs: Ints, found: Floats) -> None:
        places = np.unique(windows[windows >= 0])
        layers = np.where(windows < 0, -1, np.searchsorted(places, windows))
        stack = timeline.load(timeline.ids[places]) if len(places) else np.empty((1, self.grid.size), np.float32)
        height = self.grid.resolution * KM_PER_DEGREE / 100
        widths = height * np.cos(np.radians(self.grid.lats))
        least = _ROWS_A_THREAD * len(runs) // found.shape[1] + 1
        in_parallel(lambda part: sample_runs(stack, layers, runs[part], widths, height, found), len(runs), least=least)
