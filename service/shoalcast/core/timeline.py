"""One variable's fields through time, and when each became known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.field import Period
from shoalcast.core.times import month_of
from shoalcast.core.windows import LONG, choose_entries


@dataclass(frozen=True)
class Timeline:
    """An index of fields in order of arrival. Values are loaded only when a window needs them."""

    ids: Ints
    day: Ints
    last_day: Ints
    known_on: Ints
    forecast: Bools
    load: Callable[[Ints], Floats]
    """Sorted ids to float32 values, shaped (fields, cells)."""
    period: Period = Period.DAY
    max_age: int = 7
    """Days for which the last known field may persist."""
    has_forecast: bool = False
    latency: int = 1
    """No analysis is known sooner than this many days after its period."""

    @classmethod
    def of_days(cls, days: Ints, values: Floats, *, latency: int = 1, has_forecast: bool = False) -> Self:
        """Daily history that is already in memory, shaped (days, rows, columns)."""
        flat = values.reshape(len(days), -1).astype(np.float32, copy=False)
        ids, analysis = np.arange(len(days)), np.zeros(len(days), dtype=bool)
        return cls(
            ids, days, days, days + latency, analysis, flat.__getitem__, has_forecast=has_forecast, latency=latency
        )

    @property
    def age_limit(self) -> int:
        """A monthly field has to last until the next one."""
        return self.max_age + 31 * (self.period is Period.MONTH)

    def windows(self, valid: Ints, issue: Ints, *, stand_in: bool = False) -> Ints:
        """The place in this index of the field for each of t-30..t, or -1; shaped (dates, 31)."""
        if self.period is Period.CLIMATOLOGY:
            by_month = np.full(13, -1)
            by_month[month_of(self.day)] = np.arange(len(self.day))
            return by_month[month_of(valid[:, None] + np.arange(-LONG, 1))]
        places, days = self._entries
        known_on, forecast = self.known_on[places], self.forecast[places]
        entries = choose_entries(valid, issue, days, known_on, forecast, self.age_limit, stand_in and self.has_forecast)
        return np.append(places, -1)[entries]

    @cached_property
    def _entries(self) -> tuple[Ints, Ints]:
        """A field's place for every day that it covers, and those days, sorted by day and then arrival."""
        lengths = self.last_day - self.day + 1
        places = np.repeat(np.arange(len(lengths)), lengths)
        days = self.day[places] + np.arange(len(places)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        order = np.argsort(days, kind="stable")
        return places[order], days[order]
