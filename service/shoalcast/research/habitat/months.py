"""From a variable's stored fields to a value for every month."""

from dataclasses import dataclass

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.field import Period
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import month_of, year_of

_DAYS_FOR_A_MONTH = 15


@dataclass(frozen=True)
class Monthly:
    values: Floats
    """Shaped (cells, months): whole years, the twelve months of a climatology, or one mean."""
    years: range | None
    held: int
    """How many months had a field."""


def monthly_means(timeline: Timeline, cells: Ints, wanted: range | None) -> Monthly | None:
    """Within the `wanted` years, or None if there is nothing in them. Forecasts are left out, and revisions win."""
    month = 12 * year_of(timeline.day) + month_of(timeline.day) - 1
    usable = ~timeline.forecast
    if wanted and timeline.period is not Period.CLIMATOLOGY:
        usable &= (month >= 12 * wanted.start) & (month < 12 * wanted.stop)
    newest = {int(timeline.day[place]): place for place in np.flatnonzero(usable)}
    places = np.array(sorted(newest.values()), np.int64)
    months, days = np.unique(month[places], return_counts=True)
    if (days >= _DAYS_FOR_A_MONTH).any():
        months = months[days >= _DAYS_FOR_A_MONTH]
    if not len(months):
        return None
    years = _years_of(months)
    if years:
        months = months[(months >= 12 * years.start) & (months < 12 * years.stop)]
    first = months[0] // 12 * 12
    values = np.full((months[-1] // 12 * 12 + 12 - first, len(cells)), np.nan, np.float32)
    for one in months:
        values[one - first] = _mean(timeline.load(timeline.ids[places[month[places] == one]])[:, cells])
    by_year = values.reshape(-1, 12, len(cells))
    usual = _mean(by_year)
    if len(set(months % 12)) < 12:
        return Monthly(_mean(usual)[:, None], None, len(months))
    # A month lost to cloud or to a hole in the archive takes that cell's usual value.
    usual = np.where(np.isnan(usual), _mean(usual), usual)
    filled = np.where(np.isnan(by_year), usual, by_year).reshape(values.shape) if years else usual
    return Monthly(np.ascontiguousarray(filled.T), years, len(months))


def _years_of(months: Ints) -> range | None:
    """From the first nearly whole year to the last. A single year says no more than a climatology."""
    years, counts = np.unique(months // 12, return_counts=True)
    whole = years[counts >= 10]
    return range(int(whole[0]), int(whole[-1]) + 1) if len(whole) > 1 else None


def _mean(values: Floats) -> Floats:
    """Along the first axis, over what is known."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return (np.where(known, values, 0).sum(axis=0, dtype=np.float64) / known.sum(axis=0)).astype(np.float32)
