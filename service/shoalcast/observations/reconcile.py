"""Matching a logbook against the hauls already held. Pure."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shoalcast.core.records import Hauls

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

    Equal catches pair off first. What is left over on both sides is a correction; what is left in the logbook is new.
    """
    unmatched: defaultdict[Place, defaultdict[float, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (place, catch) in enumerate(_keys(held)):
        unmatched[place][catch].append(row)
    added: dict[int, int | None] = {}
    changed: list[tuple[int, Place]] = []
    for row, (place, catch) in enumerate(_keys(logbook)):
        if place in unmatched and (equal := unmatched[place].get(catch)):
            twin = equal.pop(_closest_effort(held, equal, logbook.effort[row]))
            if not np.isnan(logbook.effort[row]) and not np.isclose(held.effort[twin], logbook.effort[row]):
                added[row] = twin
        else:
            changed.append((row, place))
    spare = {
        place: iter(sorted(row for rows in unmatched[place].values() for row in rows))
        for place in {place for _, place in changed} & unmatched.keys()
    }
    added |= {row: next(spare[place], None) if place in spare else None for row, place in changed}
    return Changes(dict(sorted(added.items())), len(logbook) - len(added))


def _closest_effort(held: Hauls, rows: list[int], effort: float) -> int:
    return next((place for place, row in enumerate(rows) if held.effort[row] == effort), 0) if effort >= 0 else -1


def _keys(hauls: Hauls) -> Iterator[tuple[Place, float]]:
    lat, lon = (np.rint(degrees * _STEPS_A_DEGREE).astype(np.int64) for degrees in (hauls.lat, hauls.lon))
    vessels = (name.casefold() for name in hauls.vessel)
    places = zip(vessels, hauls.day.tolist(), lat.tolist(), (lon % (360 * _STEPS_A_DEGREE)).tolist(), strict=True)
    return zip(places, hauls.catch.round(6).tolist(), strict=True)
