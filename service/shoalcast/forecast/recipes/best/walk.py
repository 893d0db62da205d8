"""The catch memory's walk through a logbook, with checkpoints that save starting from the beginning."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Generic

import numpy as np

from shoalcast.core.arrays import Ints
from shoalcast.core.field import Period
from shoalcast.core.known_ocean import Rows
from shoalcast.core.times import NEVER
from shoalcast.core.windows import LONG
from shoalcast.forecast.fingerprints import fingerprints
from shoalcast.forecast.packing import Arrays, StoredNames
from shoalcast.forecast.recipes.best.catches import MEMORY_NAMES, CatchMemory, catch_points
from shoalcast.forecast.recipes.protocol import Question
from shoalcast.learners.memory.replay import Replay, Schedule, State

_CHECKPOINT_DAYS = 16
_CHECKPOINTS_AT_ONCE = 3


class MemoryWalk(ABC, Generic[State]):
    """Goes forward through a question's issue dates. A subclass says what a state holds, and how it learns."""

    def __init__(self, catches: CatchMemory, question: Question, turns: Ints, carried: Mapping[str, Arrays]) -> None:
        """`turns` has the day on which each haul is learned. `carried` has checkpoints that came with the model."""
        self.catches, self.question, self._carried = catches, question, carried
        self._ocean, self._issues, hauls = question.ocean, np.unique(question.issues), question.hauls
        records = hauls.records
        wanted = np.flatnonzero((records.known_from <= self._issues[-1]) & (records.known_until > self._issues[0]))
        self._order = wanted[np.argsort(turns[wanted], kind="stable")]
        self._schedule = Schedule(*(days[self._order] for days in (turns, records.known_from, records.known_until)))
        self._first_turn, start = self._resume()
        is_new = self._schedule.turn >= self._first_turn
        self.new = self._order[is_new]
        """The places in the index of the hauls still to be learned. `learn` is given places among these."""
        self._ocean = self._ocean.reaching(int(records.day[self.new].min(initial=NEVER)) - 1)
        self.features, self.points = catch_points(
            question.basis, catches.coordinates, self._ocean, records[self.new], hauls.cells[self.new]
        )
        remaining = Schedule(*(days[is_new] for days in vars(self._schedule).values()))
        self._replay = Replay(self.learn, remaining, self._issues, start, self._stops)

    @abstractmethod
    def blank(self) -> State: ...

    @abstractmethod
    def learn(self, state: State, chosen: Ints, issue: int) -> State: ...

    @abstractmethod
    def pack(self, state: State) -> Arrays: ...

    @abstractmethod
    def unpack(self, arrays: Mapping[str, np.ndarray]) -> State: ...

    def on(self, issue: int) -> State:
        """The state on one of the issue dates, no earlier than the last one asked about."""
        return self._replay.on(issue)

    def by_issue(self, rows: Rows) -> Iterator[tuple[int, State, Ints]]:
        """Each issue date of these rows in turn, its state, and the places of its rows."""
        order = np.argsort(rows.issue, kind="stable")
        dates, starts = np.unique(rows.issue[order], return_index=True)
        for issue, chosen in zip(dates.tolist(), np.split(order, starts)[1:], strict=True):
            yield issue, self.on(issue), chosen

    def checkpoints(self, most: int = _CHECKPOINTS_AT_ONCE) -> dict[str, Arrays]:
        """The newest that this walk can add."""
        self.on(last := self._issues[-1])
        return {self._key(stop, last): self.pack(self._replay.before(stop)) for stop in self._stops[-most:].tolist()}

    def finish(self) -> None:
        if self.question.checkpoints is not None:
            for key, arrays in self.checkpoints().items():
                self.question.checkpoints.put(key, arrays)

    @cached_property
    def _stops(self) -> Ints:
        """The days of the checkpoints that this walk can add. None is needed while no records come."""
        turns, settled = self._schedule.turn, self._issues[-1] - self.catches.settling_days
        newest = min(settled, turns.max(initial=-NEVER) + _CHECKPOINT_DAYS) // _CHECKPOINT_DAYS
        stops = (newest - np.arange(_CHECKPOINTS_AT_ONCE)[::-1]) * _CHECKPOINT_DAYS
        return stops[stops > max(self._first_turn, turns.min(initial=NEVER))]

    def _resume(self) -> tuple[int, State]:
        """The newest saved state that holds on every issue date, and the first turn that it leaves out."""
        saved, limit = self.question.checkpoints, min(self._schedule.first_changed(self._issues).min(), self._issues[0])
        keys = [*([] if saved is None else saved.keys()), *self._carried]
        for stop, key in sorted(((int(key.partition("_")[0]), key) for key in keys), reverse=True):
            if stop <= limit and key == self._key(stop, self._issues[0]):
                arrays = self._carried[key] if key in self._carried or saved is None else saved.get(key)
                if arrays:
                    return stop, self.unpack(arrays)
        return -NEVER, self.blank()

    def _key(self, stop: int, issue: int) -> str:
        schedule, hauls, digest = self._schedule, self.question.hauls, self._settled.copy()
        learned = (schedule.turn < stop) & (schedule.known_from <= issue) & (issue < schedule.known_until)
        for column in (schedule.turn, hauls.prints[self._order], hauls.amounts[self._order]):
            digest.update(column[learned].tobytes())
        digest.update(hauls.fished_by(stop - 1).tobytes())
        self._ocean = self._ocean.reaching(stop)
        for name in self.question.basis.inputs.changing:
            if timeline := self._ocean.timelines.get(name):
                known = (timeline.known_on <= stop) | (timeline.period is Period.CLIMATOLOGY)
                # Fields are only ever added, so the newest id names them all.
                recent, newest = known & (timeline.last_day > stop - LONG), timeline.ids[known].max(initial=0)
                index = fingerprints(timeline.ids[recent], timeline.known_on[recent]).sum()
                digest.update(f"{name} {timeline.max_age} {timeline.latency} {newest} {index}".encode())
        return f"{stop}_{digest.hexdigest()[:24]}"

    @cached_property
    def _settled(self) -> "hashlib._Hash":
        """A digest of the memory and the static fields."""
        digest = hashlib.sha256()
        for _, array in sorted({**StoredNames(MEMORY_NAMES).pack(self.catches, ""), **self._ocean.static}.items()):
            digest.update(array.tobytes())
        return digest
