"""The memory's state on each of a series of issue dates, as records arrive late or are corrected."""

from dataclasses import dataclass

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.times import NEVER
from shoalcast.models.memory import Memory, State

_MOST_KEPT = 32


@dataclass(frozen=True)
class Evidence:
    """Every version of every catch, sorted by day. Within a day, the order must not depend on their arrival."""

    day: Ints
    known_from: Ints
    known_until: Ints
    points: Floats
    grades: Ints


def first_changed(day: Ints, known_from: Ints, known_until: Ints, issues: Ints) -> Ints:
    """For each of the sorted issue dates, the earliest day whose catches differ from those on the issue date before."""
    changed = np.full(len(issues) + 1, NEVER)
    for event in (known_from, known_until):
        np.minimum.at(changed, np.searchsorted(issues, event), day)
    changed[[0, -1]] = NEVER
    return changed[:-1]


class Replay:
    """Absorbs catches in the order of their fishing days, and winds back when an earlier day changes.

    So a state depends only on which catches are known, and is bit for bit what starting afresh would give.
    """

    def __init__(self, memory: Memory, evidence: Evidence, issues: Ints, start: State, stops: Ints) -> None:
        """`start` holds every catch before `evidence`. The states before the days `stops` are kept for `before`."""
        self._memory, self._evidence, self._issues, self._stops = memory, evidence, issues, stops
        self._changed = first_changed(evidence.day, evidence.known_from, evidence.known_until, issues)
        self._states, self._next = [start], 0

    def on(self, issue: int) -> State:
        """`issue` is one of `issues`, and no earlier than the last one asked for."""
        while self._next < len(self._issues) and self._issues[self._next] <= issue:
            self._next += 1
            self._catch_up(self._issues[self._next - 1], self._changed[self._next - 1])
        return self._states[-1]

    def before(self, stop: int) -> State:
        """The state with every catch before the day `stop` that the newest issue date knows of."""
        state = next(state for state in reversed(self._states) if state.day < stop)
        for day, chosen in self._known_after(state.day, self._issues[self._next - 1]):
            if day < stop:
                state = self._absorb(state, day, chosen)
        return state

    def _catch_up(self, issue: int, changed: int) -> None:
        while self._states[-1].day >= changed:
            self._states.pop()
        rewinds = np.concatenate([self._changed[self._next :], self._stops])
        for day, chosen in self._known_after(self._states[-1].day, issue):
            last = self._states[-1]
            if len(self._states) > 1 and not ((last.day < rewinds) & (rewinds <= day)).any():
                self._states.pop()
            self._states.append(self._absorb(last, day, chosen))
            if len(self._states) > _MOST_KEPT:
                self._thin()

    def _thin(self) -> None:
        """Drop the state that is quickest to make again, for its age."""
        days = np.array([state.day for state in self._states])
        del self._states[1 + int(np.argmin((days[2:] - days[:-2]) / (days[-1] - days[1:-1] + 1)))]

    def _known_after(self, day: int, issue: int) -> list[tuple[int, Ints]]:
        evidence = self._evidence
        first = int(np.searchsorted(evidence.day, day, side="right"))
        known = first + np.flatnonzero((evidence.known_from[first:] <= issue) & (issue < evidence.known_until[first:]))
        days, starts = np.unique(evidence.day[known], return_index=True)
        return list(zip(days.tolist(), np.split(known, starts)[1:], strict=True))

    def _absorb(self, state: State, day: int, chosen: Ints) -> State:
        return self._memory.absorb(state, day, self._evidence.points[chosen], self._evidence.grades[chosen])
