"""Catch records, as columns."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.times import NEVER


@dataclass(frozen=True)
class Hauls:
    """What a logbook says."""

    day: Ints
    """The fishing day's number."""
    lat: Floats
    lon: Floats
    """In -180..180."""
    catch: Floats
    """kg."""
    vessel: NDArray[np.object_]
    """Names; empty where the logbook gives none."""
    effort: Floats
    """NaN where the logbook gives none."""

    def __len__(self) -> int:
        return len(self.day)

    def __getitem__(self, chosen: Ints | Bools | slice) -> Self:
        return type(self)(**{column.name: getattr(self, column.name)[chosen] for column in fields(self)})


@dataclass(frozen=True)
class Records(Hauls):
    """Every version of every haul, with the days on which it was what we believed."""

    known_from: Ints
    known_until: Ints
    """The day on which a correction replaced it, or `NEVER`."""
    live: Bools
    """Whether `known_from` is the day of a first report's real arrival, and so measures the reporting delay."""

    @classmethod
    def in_bulk(cls, hauls: Hauls, delay_days: int = 1) -> Self:
        return cls(
            **vars(hauls),
            known_from=hauls.day + delay_days,
            known_until=np.full(len(hauls), NEVER),
            live=np.zeros(len(hauls), dtype=bool),
        )

    def known_on(self, day: int) -> Self:
        return self[(self.known_from <= day) & (day < self.known_until)]

    def current(self) -> Self:
        return self[self.known_until == NEVER]


@dataclass(frozen=True)
class SharedLogbook:
    """All that advice for the whole fleet may read."""

    records: Records
    """Each is known from the day on which it may be shared."""
    reported_on: Ints
    """The days on which any haul was reported, shared or not."""

    @classmethod
    def open(cls, records: Records) -> Self:
        return cls(records, np.unique(records.known_from))

    def has_report_within(self, day: int, days: int) -> bool:
        return bool(((day - days <= self.reported_on) & (self.reported_on <= day)).any())
