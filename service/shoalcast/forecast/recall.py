"""The catch memory at work on a logbook: what it believes on each issue date, and checkpoints that save replaying."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.compiled import in_parallel
from shoalcast.core.field import Period
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.records import Records
from shoalcast.core.times import NEVER
from shoalcast.core.windows import LONG
from shoalcast.features.normals import Normals
from shoalcast.features.table import Table
from shoalcast.forecast.fingerprints import fingerprints
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.packing import pack, unpack
from shoalcast.forecast.space import PASSING, TERMS, Areas, Space
from shoalcast.forecast.target import Target
from shoalcast.models.memory import Belief, Memory, State
from shoalcast.models.memory_replay import Evidence, Replay, first_changed

CATCHES = "catches"
_CHECKPOINT_DAYS = 16
_CHECKPOINTS_AT_ONCE = 3
_ROWS_AT_ONCE = 256


class Checkpoints(Protocol):
    """A cache of states. A key digests all that went into its state, so an outdated one is never asked for."""

    def keys(self) -> Iterable[str]: ...

    def get(self, key: str) -> Mapping[str, np.ndarray] | None: ...

    def put(self, key: str, arrays: dict[str, np.ndarray]) -> None: ...


@dataclass(frozen=True)
class Basis:
    """What training settles before any learner is fitted: how cells and catches are turned into numbers."""

    sea: Bools
    target: Target
    inputs: Inputs
    normals: Normals


@dataclass(frozen=True)
class Checkpoint:
    key: str
    state: State


@dataclass(frozen=True)
class CatchMemory:
    space: Space
    memory: Memory
    settling_days: int
    """Checkpoints stay this far behind the issue date, where late records seldom reach."""
    carried: Checkpoint | None = None
    """From the training cut-off."""


def catch_rows(records: Records, cells: Ints) -> Rows:
    """A catch's conditions are those known the day after it, so neither its delay nor a later revision alters them."""
    return Rows(cells, records.day, np.minimum(records.known_from, records.day + 1))


def catch_points(basis: Basis, space: Space, ocean: Ocean, records: Records, cells: Ints) -> Floats:
    ocean, rows = replace(ocean, stand_in=False), catch_rows(records, cells)
    table = basis.normals.fill(basis.inputs.read(ocean, rows), ocean.grid, rows)
    return space.catches(ocean, table, rows, records.lat, records.lon)


def catch_features(belief: Belief) -> Table:
    """What the trees are told of the memory."""
    passing = {f"{CATCHES}:{TERMS[term].name}": belief.terms[:, term] for term in PASSING}
    return {f"{CATCHES}:log_odds": belief.log_odds, f"{CATCHES}:variance": belief.variance, **passing}


class Recall:
    """One walk forward through some issue dates."""

    def __init__(
        self,
        basis: Basis,
        catches: CatchMemory,
        ocean: Ocean,
        records: Records,
        issues: Ints,
        checkpoints: Checkpoints | None = None,
    ) -> None:
        self._basis, self._catches, self._ocean, self._issues = basis, catches, ocean, np.unique(issues)
        records = records[(records.known_from <= self._issues[-1]) & (records.known_until > self._issues[0])]
        cells = ocean.grid.locate_at_sea(records.lat, records.lon, basis.sea)
        grades = basis.target.grades(records)
        prints = fingerprints(records.day, records.lat, records.lon, grades, catch_rows(records, cells).issue)
        order = np.lexsort((prints, records.day))
        order = order[cells[order] >= 0]
        self._records, self._prints = records[order], prints[order]
        self._first_day, start = self._resume(checkpoints)
        order = order[records.day[order] >= self._first_day]
        new = records[order]
        self._ocean = self._ocean.reaching(int(new.day.min(initial=NEVER)) - 1)
        points = catch_points(basis, catches.space, self._ocean, new, cells[order])
        evidence = Evidence(new.day, new.known_from, new.known_until, points, grades[order])
        self._replay = Replay(catches.memory, evidence, self._issues, start, self._stops)

    def on(self, issue: int) -> State:
        """The state on one of the issue dates, no earlier than the last one asked about."""
        return self._replay.on(issue)

    def believe(self, areas: Areas, rows: Rows) -> Belief:
        """No row may be issued before an earlier call's."""
        memory, count = self._catches.memory, len(rows)
        belief = Belief(np.empty((count, len(memory.scales.variance))), np.empty(count), np.empty(count))

        def fill(state: State, batches: Sequence[Ints], share: slice) -> None:
            for chosen in batches[share]:
                part = memory.believe(state, rows.valid[chosen], *(each[chosen] for each in areas))
                for whole, values in zip(belief, part, strict=True):
                    whole[chosen] = values

        order = np.argsort(rows.issue, kind="stable")
        dates, starts = np.unique(rows.issue[order], return_index=True)
        for issue, group in zip(dates, np.split(order, starts)[1:], strict=True):
            batches = np.split(group, range(_ROWS_AT_ONCE, len(group), _ROWS_AT_ONCE))
            in_parallel(partial(fill, self.on(issue), batches), len(batches), least=2)
        return belief

    def newest_checkpoint(self) -> Checkpoint | None:
        return self._checkpoint(int(self._stops[-1])) if len(self._stops) else None

    def save(self, checkpoints: Checkpoints) -> None:
        for stop in self._stops.tolist():
            checkpoint = self._checkpoint(stop)
            checkpoints.put(checkpoint.key, pack(checkpoint.state, "state"))

    def _checkpoint(self, stop: int) -> Checkpoint:
        self._replay.on(self._issues[-1])
        return Checkpoint(self._key(stop, self._issues[-1]), self._replay.before(stop))

    @cached_property
    def _stops(self) -> Ints:
        """The days of the checkpoints that this walk can add. None is needed while no records come."""
        last_day = self._records.day.max(initial=-NEVER)
        newest = min(self._issues[-1] - self._catches.settling_days, last_day + _CHECKPOINT_DAYS) // _CHECKPOINT_DAYS
        stops = (newest - np.arange(_CHECKPOINTS_AT_ONCE)[::-1]) * _CHECKPOINT_DAYS
        return stops[stops > max(self._first_day, self._records.day.min(initial=NEVER))]

    def _resume(self, checkpoints: Checkpoints | None) -> tuple[int, State]:
        """The newest saved state that holds on every issue date, and the first day that it leaves out."""
        records, carried = self._records, self._catches.carried
        limit = first_changed(records.day, records.known_from, records.known_until, self._issues).min()
        keys = [*([] if checkpoints is None else checkpoints.keys()), *([carried.key] if carried else [])]
        for stop, key in sorted(((int(key.partition("_")[0]), key) for key in keys), reverse=True):
            if stop <= limit and key == self._key(stop, self._issues[0]):
                if carried and key == carried.key:
                    return stop, carried.state
                if checkpoints is not None and (arrays := checkpoints.get(key)):
                    return stop, unpack(State, arrays, "state")
        return -NEVER, self._catches.memory.blank()

    def _key(self, stop: int, issue: int) -> str:
        records, digest = self._records, self._settled.copy()
        absorbed = (records.day < stop) & (records.known_from <= issue) & (issue < records.known_until)
        digest.update(self._prints[absorbed].tobytes())
        self._ocean = self._ocean.reaching(stop)
        for name in self._basis.inputs.changing:
            if timeline := self._ocean.timelines.get(name):
                known = (timeline.known_on <= stop) | (timeline.period is Period.CLIMATOLOGY)
                # Fields are only ever added, so the newest id names them all. A new latency shows in the last month's.
                recent = known & (timeline.last_day > stop - LONG)
                index = fingerprints(timeline.ids[recent], timeline.known_on[recent]).sum()
                digest.update(f"{name} {timeline.max_age} {timeline.ids[known].max(initial=0)} {index}".encode())
                # Unless that month's came live, and late: then a new latency changes only older fields.
                if timeline.latency != 1:
                    digest.update(f" {timeline.latency}".encode())
        return f"{stop}_{digest.hexdigest()[:24]}"

    @cached_property
    def _settled(self) -> "hashlib._Hash":
        """A digest of the model and the static fields."""
        digest = hashlib.sha256()
        arrays = pack(self._basis, "basis") | pack(replace(self._catches, carried=None), "catches")
        for _, array in sorted({**arrays, **self._ocean.static}.items()):
            digest.update(array.tobytes())
        return digest
