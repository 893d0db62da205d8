"""Matching a logbook against the hauls already held. Pure."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from shoalcast.core.records import Hauls
from shoalcast.logbooks.readers.cells import comparable

Place = tuple[str, int, int, int]
_STEPS_A_DEGREE = 10_000
"""About 10 m: a position that was retyped in other units is the same position."""


@dataclass(frozen=True)
class Changes:
    added: dict[int, int | None]
    """Each logbook row to store, and the held row that it corrects, if any."""
    duplicates: int

    @property
    def corrected(self) -> int:
        return sum(held is not None for held in self.added.values())


def reconcile(held: Hauls, logbook: Hauls) -> Changes:
    """Hauls match by vessel, day and position, one to one, so equal rows in one file stay separate hauls.

    Equal catches and efforts pair off first, then equal catches. What is then left over on both sides is a correction,
    and what is left in the logbook is new.
    """
    ours, theirs = list(_keys(held)), list(_keys(logbook))
    spare = dict.fromkeys(range(len(ours)))
    waiting = dict.fromkeys(range(len(theirs)))
    added: dict[int, int | None] = {}
    for parts in (3, 2, 1):
        alike: defaultdict[tuple[object, ...], list[int]] = defaultdict(list)
        for row in reversed(spare):
            alike[ours[row][:parts]].append(row)
        for row in list(waiting) if alike else ():
            if twins := alike.get(theirs[row][:parts]):
                twin = twins.pop()
                del spare[twin], waiting[row]
                if parts == 1 or theirs[row][2] not in (None, ours[twin][2]):
                    added[row] = twin
    added |= waiting
    return Changes(dict(sorted(added.items())), len(logbook) - len(added))


def _keys(hauls: Hauls) -> Iterator[tuple[Place, float, float | None]]:
    """With the catch and the effort."""
    lat, lon = (np.rint(degrees * _STEPS_A_DEGREE).astype(np.int64) for degrees in (hauls.lat, hauls.lon))
    vessels = map(cache(comparable), hauls.vessel)
    places = zip(vessels, hauls.day.tolist(), lat.tolist(), (lon % (360 * _STEPS_A_DEGREE)).tolist(), strict=True)
    effort = np.where(np.isnan(hauls.effort), np.array(None), hauls.effort.round(4))
    return zip(places, hauls.catch.round(6).tolist(), effort.tolist(), strict=True)
