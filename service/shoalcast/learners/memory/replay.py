"""A learner's state on each of a series of issue dates, as records arrive or are withdrawn."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from shoalcast.core.arrays import Ints
from shoalcast.core.times import NEVER

State = TypeVar("State")
_MOST_KEPT = 32


@dataclass(frozen=True)
class Schedule:
    """Every version of every catch, sorted by the day on which it takes its turn to be learned."""

    turn: Ints
    known_from: Ints
    known_until: Ints

    def first_changed(self, issues: Ints) -> Ints:
        """For each of the sorted issue dates, the earliest turn whose catches differ from the issue date before."""
        changed = np.full(len(issues) + 1, NEVER)
        for event in (self.known_from, self.known_until):
            np.minimum.at(changed, np.searchsorted(issues, event), self.turn)
        changed[[0, -1]] = NEVER
        return changed[:-1]

    def known_after(self, turn: int, issue: int) -> list[tuple[int, Ints]]:
        """The later turns, each with the places of its catches that the issue date knows of."""
        first, end = np.searchsorted(self.turn, [turn, issue], side="right")
        known = first + np.flatnonzero((self.known_from[first:end] <= issue) & (issue < self.known_until[first:end]))
        turns, starts = np.unique(self.turn[known], return_index=True)
        return list(zip(turns.tolist(), np.split(known, starts)[1:], strict=True))


class Replay(Generic[State]):
    """Learns turn by turn, and winds back when an earlier turn changes.

    So a state depends only on which catches are known, and is bit for bit what starting afresh would give.
    """

    def __init__(
        self, learn: Callable[[State, Ints, int], State], schedule: Schedule, issues: Ints, start: State, stops: Ints
    ) -> None:
        """`learn` is given the places of one turn's catches, and the issue date that asks.

        `start` holds every catch before `schedule`. The states before the turns `stops` are kept for `before`.
        """
        self._learn, self._schedule, self._issues, self._stops = learn, schedule, issues, stops
        self._changed = schedule.first_changed(issues)
        self._turns, self._states, self._next = [-NEVER], [start], 0

    def on(self, issue: int) -> State:
        """`issue` is one of `issues`, and no earlier than the last one asked for."""
        while self._next < len(self._issues) and self._issues[self._next] <= issue:
            self._next += 1
            self._catch_up(self._issues[self._next - 1], self._changed[self._next - 1])
        return self._states[-1]

    def before(self, stop: int) -> State:
        """The state with every catch before the turn `stop` that the newest issue date knows of."""
        place, issue = int(np.searchsorted(self._turns, stop)) - 1, self._issues[self._next - 1]
        state = self._states[place]
        for turn, chosen in self._schedule.known_after(self._turns[place], issue):
            if turn < stop:
                state = self._learn(state, chosen, issue)
        return state

    def _catch_up(self, issue: int, changed: int) -> None:
        while self._turns[-1] >= changed:
            self._drop(-1)
        rewinds = np.concatenate([self._changed[self._next :], self._stops])
        for turn, chosen in self._schedule.known_after(self._turns[-1], issue):
            state = self._learn(self._states[-1], chosen, issue)
            if len(self._turns) > 1 and not ((self._turns[-1] < rewinds) & (rewinds <= turn)).any():
                self._drop(-1)
            self._turns.append(turn)
            self._states.append(state)
            if len(self._turns) > _MOST_KEPT:
                # The one that is quickest to make again, for its age.
                turns = np.array(self._turns)
                self._drop(1 + int(np.argmin((turns[2:] - turns[:-2]) / (turns[-1] - turns[1:-1] + 1))))

    def _drop(self, place: int) -> None:
        del self._turns[place], self._states[place]
