"""When a field's steps are, and what period each stands for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import CLIMATOLOGY_YEAR, Period
from shoalcast.core.times import to_date
from shoalcast.ocean.sources.cf.arrays import Array
from shoalcast.ocean.sources.cf.datasets import Dataset
from shoalcast.ocean.sources.cf.timestamps import MINUTES_A_DAY, Timestamps, decode, parse_iso, spelled_out, timestamp

_TIME_NAMES = ("time", "times", "valid_time", "time_counter", "t", "date", "dates", "datetime", "day", "month")
_DATE_IN_NAME = r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?:\d{2}|\d{4}|\d{6})?(?!\d)"
_MONTH_IN_NAME = r"(?<!\d)((?:19|20)\d\d)[-_.m]?(0[1-9]|1[0-2])(?![-_.]?\d)"


@dataclass(frozen=True)
class TimeAxis:
    dim: str | None
    stamps: Timestamps
    period: Period | None
    """None for a lone step that may be a day or a month."""


STATIC = TimeAxis(None, [0], Period.STATIC)


def time_axis(dataset: Dataset, field: Array, *, climatology: bool, may_be_static: bool) -> TimeAxis:
    """With `may_be_static`, a field with no time axis is not dated by its file's name or attributes."""
    if time := _time_coordinate(dataset, field):
        return _from_coordinate(dataset, time)
    if steps := _from_spelled_dates(dataset, field):
        return steps
    dim = next((dim for dim in field.dims if dim.lower() in _TIME_NAMES), None)
    if dim and field.sizes[dim] == 12 and (climatology or dim.lower() == "month"):
        ranks = dataset.arrays[dim].axis_values.argsort().argsort() if dim in dataset.arrays else range(12)
        return TimeAxis(dim, [timestamp(CLIMATOLOGY_YEAR, int(rank) + 1, 1) for rank in ranks], Period.CLIMATOLOGY)
    if dim is None and may_be_static:
        return STATIC
    if steps := _from_description(dataset, dim, field.sizes[dim] if dim else 1):
        return steps
    if dim is None:
        return STATIC
    raise ShoalcastError(
        f"Its '{dim}' axis has no dates. Give it a coordinate with units such as 'days since 2000-01-01', or keep one "
        "day in each file with the date in the file's name."
    )


def look_monthly(stamps: Iterable[int | None]) -> bool:
    """Whether there are several, mostly a month apart, all at the start, the middle or the end of their months."""
    numbers = sorted({stamp // MINUTES_A_DAY for stamp in stamps if stamp is not None})
    gaps = np.diff(numbers)
    if not (gaps.size and 28 <= gaps.min() <= 32):
        return False
    days = {to_date(number).day for number in numbers}
    return days == {1} or days <= {14, 15, 16, 17} or min(days) >= 28


def _time_coordinate(dataset: Dataset, field: Array) -> Array | None:
    found = [
        array
        for array in dataset.arrays.values()
        if " since " in array.text("units").lower()
        and len(array.dims) < 2
        and (set(array.dims) <= set(field.dims) or array.stored.shape == (1,))
    ]

    def merit(array: Array) -> tuple[bool, int, bool]:
        is_valid_time = array.text("standard_name") != "forecast_reference_time"
        return is_valid_time, len(set(array.dims) & set(field.dims)), array.name.lower() in _TIME_NAMES

    return max(found, key=merit, default=None)


def _from_coordinate(dataset: Dataset, time: Array) -> TimeAxis:
    dim = time.dims[0] if time.dims else None
    values = time.axis_values.ravel()
    stamps = decode(values, time)
    if "climatology" in time.stored.attrs:
        return TimeAxis(dim, stamps, Period.CLIMATOLOGY)
    if (bounds := dataset.arrays.get(time.text("bounds"))) and values.size and bounds.stored.size == 2 * values.size:
        ends = bounds.axis_values.reshape(-1, 2)
        # Tools that cut or shift a file often leave its bounds behind.
        if np.all((ends[:, 0] <= values) & (values <= ends[:, 1])):
            starts, stops = decode(ends[:, 0], time), decode(ends[:, 1], time)
            if steps := _from_spans(dim, starts, stops):
                return steps
    if "month" in time.text("units").lower():
        return TimeAxis(dim, stamps, Period.MONTH)
    return _by_spacing(dataset, dim, stamps)


def _from_spelled_dates(dataset: Dataset, field: Array) -> TimeAxis | None:
    for array in dataset.arrays.values():
        # A classic file has no strings, so it gives the letters a dimension.
        dims = array.dims[:-1] if array.stored.dtype == "S1" else array.dims
        is_time = array.name.lower() in _TIME_NAMES or array.text("standard_name") == "time"
        if is_time and len(dims) < 2 and set(dims) <= set(field.dims) and (spelled := spelled_out(array)):
            dim, (stamps, are_months) = dims[0] if dims else None, spelled
            return TimeAxis(dim, stamps, Period.MONTH) if are_months else _by_spacing(dataset, dim, stamps)
    return None


def _by_spacing(dataset: Dataset, dim: str | None, stamps: Timestamps) -> TimeAxis:
    if len(stamps) < 2:
        return TimeAxis(dim, stamps, _declared_period(dataset))
    return TimeAxis(dim, stamps, Period.MONTH if look_monthly(stamps) else Period.DAY)


def _from_spans(dim: str | None, starts: Timestamps, stops: Timestamps) -> TimeAxis | None:
    spans = [(start, stop) for start, stop in zip(starts, stops, strict=True) if start is not None and stop is not None]
    days = np.median([stop - start for start, stop in spans]) / MINUTES_A_DAY if len(spans) == len(starts) else 0
    if not 0 < days <= 32:
        return None
    if 1.5 < days < 27:
        # A composite of several days is not known before its last one.
        return TimeAxis(dim, [stop - MINUTES_A_DAY // 2 for _, stop in spans], Period.DAY)
    return TimeAxis(dim, [(start + stop) // 2 for start, stop in spans], Period.DAY if days < 27 else Period.MONTH)


def _declared_period(dataset: Dataset) -> Period | None:
    keys = ("time_coverage_resolution", "period_duration_day", "temporal_range", "frequency", "title")
    for text in (dataset.name, *(str(dataset.attrs.get(key, "")) for key in keys)):
        words = re.sub(r"[\W_]", " ", text.lower())
        if re.search(r"\b(p1d|pt\d+h|day|daily|hourly)\b", words):
            return Period.DAY
        if re.search(r"\b(p1m|p(28|29|30|31)d|mon|month|monthly)\b", words):
            return Period.MONTH
    return None


def _from_description(dataset: Dataset, dim: str | None, count: int) -> TimeAxis | None:
    """The file's name comes first, since a subset keeps the attributes of the whole dataset."""
    matches = re.findall(_DATE_IN_NAME, dataset.name)
    named = [stamp for y, _, m, d in matches if (stamp := timestamp(int(y), int(m), int(d))) is not None]
    if count > 1:
        days = range(named[0], named[1] + 1, MINUTES_A_DAY) if len(named) > 1 else range(0)
        return TimeAxis(dim, list(days), Period.DAY) if len(days) == count else None
    start, stop = (parse_iso(str(dataset.attrs.get(key))) for key in ("time_coverage_start", "time_coverage_end"))
    agrees = start is not None and (not named or abs(start - named[0]) <= MINUTES_A_DAY)
    if agrees and (steps := _from_spans(dim, [start], [stop])):
        return steps
    if named:
        return TimeAxis(dim, named[:1], _declared_period(dataset))
    if month := re.search(_MONTH_IN_NAME, dataset.name):
        return TimeAxis(dim, [timestamp(int(month[1]), int(month[2]), 1)], Period.MONTH)
    return TimeAxis(dim, [start], _declared_period(dataset)) if agrees and stop in (None, start) else None
