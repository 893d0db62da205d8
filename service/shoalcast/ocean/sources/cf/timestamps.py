"""From times as files write them to minutes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import cftime
import netCDF4
import numpy as np
from numpy.typing import NDArray

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.times import day_number
from shoalcast.ocean.sources.cf.arrays import Array

MINUTES_A_DAY = 1440
_DIGITS = r"((?:18|19|2[01])\d{6})(?:(\d\d|\d{4}|\d{6})|(\.\d+))?"
_MONTH = r"((?:18|19|2[01])\d\d)[-/]?(0[1-9]|1[0-2])"

Timestamps = Sequence[int | None]
"""UTC minutes since 1970. None for a model calendar's day that ours lacks, such as 30 February."""


def decode(values: Floats, time: Array) -> Timestamps:
    """`values` are in the units of `time`, such as 'days since 2000-01-01'."""
    units, calendar = time.text("units"), time.text("calendar").lower() or "standard"
    if not np.all(np.abs(values) < 1e19):
        raise ShoalcastError("Its time axis has missing values. It may be half written: download it again.")
    # float32 can put midnight a minute into the day before.
    offsets = values.astype(np.float64) + (np.abs(np.spacing(values)) / 2 if values.dtype.kind == "f" else 0)
    if origin := re.match(r"months? since (\d+)-(\d+)", units, re.IGNORECASE):
        months = int(origin[1]) * 12 + int(origin[2]) - 1 + np.floor(offsets).astype(int)
        return [timestamp(month // 12, month % 12 + 1, 1) for month in months.tolist()]
    if re.search("since 0+-", units) and calendar in ("standard", "gregorian"):
        calendar = "proleptic_gregorian"  # Old climatologies count from a year 0, which the standard calendar lacks.
    try:
        moments = cftime.num2date(*_for_cftime(offsets, units), calendar)
    except (ValueError, OverflowError) as error:
        raise ShoalcastError(f"Its times, in '{units}', cannot be read ({error}). Correct their units.") from error
    return [timestamp(moment.year, moment.month, moment.day, moment.hour * 60 + moment.minute) for moment in moments]


def timestamp(year: int, month: int, day: int, minutes: int = 0) -> int | None:
    try:
        return day_number(date(max(year, 1), month, day)) * MINUTES_A_DAY + minutes
    except ValueError:
        return None


def _for_cftime(offsets: Floats, units: str) -> tuple[Floats, str]:
    """In a unit, and from a date, that cftime can read."""
    units = re.sub(r"since (\d{4})[/.]?(\d\d)[/.]?(\d\d)", r"since \1-\2-\3", units)
    return (offsets / 1e9, units.removeprefix("nano")) if units.startswith("nanoseconds") else (offsets, units)


def spelled_out(time: Array) -> tuple[Timestamps, bool] | None:
    """Times such as 20200131 or '2020-01-31T12:00', and whether they are months, such as 202001. None for others."""
    words = _words(time.axis_values)
    if all(months := [re.fullmatch(_MONTH, word) for word in words]):
        return [timestamp(int(month[1]), int(month[2]), 1) for month in months if month], True
    stamps = [_parse_digits(word) if re.fullmatch(r"[\d.]+", word) else parse_iso(word) for word in words]
    return None if None in stamps else (stamps, False)


def _words(values: NDArray[Any]) -> list[str]:
    if values.dtype == np.float32 and np.any(values > 2**24):
        return [""]  # It can hold only every other date.
    items = np.ravel(netCDF4.chartostring(values) if values.dtype == "S1" else values).tolist()
    return [(item.decode() if isinstance(item, bytes) else str(item)).strip().removesuffix(".0") for item in items]


def _parse_digits(word: str) -> int | None:
    """CDO writes noon as 20200131.5."""
    if not (parts := re.fullmatch(_DIGITS, word)):
        return None
    stamp = parse_iso(f"{parts[1]}T{parts[2] or '00'}")
    return None if stamp is None else stamp + int(float(parts[3] or 0) * MINUTES_A_DAY)


def parse_iso(text: str) -> int | None:
    """Of a time in ISO form, which is in UTC unless it says otherwise."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text.replace("/", "-").removesuffix(" UTC")).utctimetuple()
        return timestamp(moment.tm_year, moment.tm_mon, moment.tm_mday, moment.tm_hour * 60 + moment.tm_min)
    return None
