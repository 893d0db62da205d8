"""When each haul may enter advice that the whole fleet sees.

A map moves where a haul was made, so two maps would give away one vessel's haul. It therefore waits until other
vessels' hauls hide it, or until it is old.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from sqlalchemy import Connection

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.compiled import compiled
from shoalcast.core.grid import KM_PER_MILE, positions_km
from shoalcast.core.records import Records, SharedLogbook
from shoalcast.core.times import NEVER
from shoalcast.logbooks.readers.cells import comparable
from shoalcast.logbooks.store import read_records

POOL_MILES, POOL_DAYS = 30, 14
LONE_DAYS = 30
_YEAR = 365
_UNNAMED = -1


def shared_logbook(connection: Connection, fishery: str, sharing: str) -> SharedLogbook:
    return shared(read_records(connection, fishery), sharing)


def shared(records: Records, sharing: str) -> SharedLogbook:
    logbook = SharedLogbook.open(records)
    return logbook if sharing == "open" else replace(logbook, records=pooled(records))


def pooled(records: Records) -> Records:
    """The same versions in the same order, each known from the day on which it may be shared.

    That day depends only on what was reported by then, so later reports never change a past forecast.
    """
    vessel = vessel_numbers(records)
    at_once = _vessels_reporting(vessel, records.known_from) <= 1
    if at_once.all():
        return records
    order, hidden_from = np.argsort(records.day, kind="stable"), np.empty(len(records), np.int64)
    places = positions_km(records.lat[order], records.lon[order])

    def released(reported: Ints) -> Ints:
        # A batch closes the day before, or a revision made on its day could add a single haul.
        batch = _next_month(np.maximum(reported.clip(max=NEVER - 62), records.day + LONE_DAYS - 1))
        return np.where(reported == NEVER, NEVER, np.minimum(np.maximum(reported, hidden_from), batch))

    # A haul that still waits hides no other, so each delay can cause more.
    known_from, before = records.known_from, None
    while before is None or (known_from != before).any():
        hidden_from[order] = _hidden_from(records.day[order], known_from[order], vessel[order], places)
        hidden_from[at_once] = records.known_from[at_once]
        known_from, before = released(records.known_from), known_from
    on_time = records.live & (known_from == records.known_from)
    return replace(records, known_from=known_from, known_until=released(records.known_until), live=on_time)


def vessel_numbers(records: Records) -> Ints:
    """One number for all spellings of a name, and -1 where there is no name."""
    numbers = {"": _UNNAMED}
    number = cache(lambda name: numbers.setdefault(comparable(name), len(numbers)))
    return np.fromiter(map(number, records.vessel), np.int64, len(records))


def _vessels_reporting(vessel: Ints, reported: Ints) -> Ints:
    """For each report, how many named vessels had reported in the year up to it."""
    named = vessel != _UNNAMED
    owner, start = np.divmod(np.unique(vessel[named] * NEVER * 2 + reported[named] + NEVER), NEVER * 2)
    # Each report stands for its vessel for a year, or until that vessel's next.
    following = np.where(np.roll(owner, -1) == owner, np.roll(start, -1), 2 * NEVER)
    end = np.minimum(start + _YEAR, np.where(following > start, following, 2 * NEVER))
    began, ended = (np.searchsorted(np.sort(days) - NEVER, reported, side="right") for days in (start, end))
    return began - ended


def _next_month(days: Ints) -> Ints:
    return (days.astype("datetime64[D]").astype("datetime64[M]") + 1).astype("datetime64[D]").astype(np.int64)


@compiled
def _hidden_from(day: Ints, reported: Ints, vessel: Ints, places: Floats) -> Ints:
    """The day by which three vessels, a haul's own among them, had reported fishing near it. Sorted by `day`."""
    found, first = np.empty(len(day), np.int64), 0
    for haul in range(len(day)):
        while day[first] < day[haul] - POOL_DAYS:
            first += 1
        # The three vessels that reported soonest, and when.
        who, when = np.full(3, _UNNAMED), np.full(3, NEVER)
        if vessel[haul] != _UNNAMED:
            who[0], when[0] = vessel[haul], reported[haul]
        for other in range(first, len(day)):
            if day[other] > day[haul] + POOL_DAYS or when.max() <= reported[haul]:
                break
            squared = 0.0
            for axis in range(3):
                squared += (places[haul, axis] - places[other, axis]) ** 2
            if vessel[other] != _UNNAMED and squared <= (POOL_MILES * KM_PER_MILE) ** 2:
                slot = int(when.argmax())
                for place in range(3):
                    slot = place if who[place] == vessel[other] else slot
                if reported[other] < when[slot]:
                    who[slot], when[slot] = vessel[other], reported[other]
        found[haul] = when.max()
    return found
