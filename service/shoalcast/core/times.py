"""Forecast times. In arrays, a date is a day number: days since 1970-01-01."""

from collections.abc import Callable
from datetime import date, datetime, timedelta, tzinfo
from functools import wraps

import numpy as np

from shoalcast.core.arrays import Floats, Ints

LEADS = range(10)
YEAR = 365.2425
MAX_DAYS = 50 * 366
"""The longest span that a hindcast or a replay may cover."""
EPOCH = date(1970, 1, 1)
NEVER = 10**7
"""A day number later than any date."""


def day_number(day: date) -> int:
    return (day - EPOCH).days


def to_date(number: int | np.integer) -> date:
    return EPOCH + timedelta(int(number))


def _by_table(calendar: Callable[[Ints], Ints]) -> Callable[[Ints], Ints]:
    """Calendar arithmetic is slow, and most arrays repeat a few days."""

    @wraps(calendar)
    def looked_up(days: Ints) -> Ints:
        if days.size < 100 or (last := days.max()) - (first := days.min()) > days.size:
            return calendar(days)
        return calendar(np.arange(first, last + 1))[days - first]

    return looked_up


@_by_table
def month_of(days: Ints) -> Ints:
    """1 to 12."""
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12 + 1


def year_of(days: Ints) -> Ints:
    return days.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970


@_by_table
def day_of_year(days: Ints) -> Ints:
    """1 to 366."""
    dates = days.astype("datetime64[D]")
    return (dates - dates.astype("datetime64[Y]")).astype(np.int64) + 1


def days_apart_in_year(days: Ints, other: Ints | int) -> Floats:
    """The shorter way round the calendar."""
    return np.abs((days - other + YEAR / 2) % YEAR - YEAR / 2)


def month_end(day: date) -> date:
    return (day.replace(day=28) + timedelta(4)).replace(day=1) - timedelta(1)


def fishing_day(moment: datetime, zone: tzinfo, day_starts: int) -> date:
    """The fishing day that `moment` falls in, where days begin at the local hour `day_starts`."""
    return (moment.astimezone(zone) - timedelta(hours=day_starts)).date()
