"""One fetch of a variable's monthly means, from a reanalysis of months, days or hours."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import groupby

import numpy as np

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Field, Period
from shoalcast.core.times import day_number, month_end, to_date
from shoalcast.ocean.sources.base import Batch, Request, join_notes
from shoalcast.ocean.sources.copernicus.catalogue import find, retirement_notices, successor_notice
from shoalcast.ocean.sources.copernicus.datasets import Datasets
from shoalcast.ocean.sources.copernicus.fetch import DEFAULT_DAYS
from shoalcast.ocean.sources.copernicus.listing import Listing, id_of
from shoalcast.ocean.sources.copernicus.reader import Reader, why_missing

_LEAST_SHARE = 0.8
"""Of a month's days, for their mean to stand for it."""


def monthly_batches(datasets: Datasets, request: Request, deadline: float) -> Iterator[Batch]:
    """A month to a batch. Months are read again only from another dataset or version, so that two do not mix."""
    listing = find(datasets.history, datasets.name, deadline, daily=False)
    if not listing.days:
        raise ShoalcastError(f"{listing.id} has no dates. Set `history_ids` to a dataset of months, days or hours.")
    span = f"{listing.id} covers {to_date(listing.days[0]):%Y-%m} to {to_date(listing.days[-1]):%Y-%m}."
    wanted: dict[date, range] = {}
    lost: dict[str, list[date]] = defaultdict(list)
    editions = {month: f"{id_of(origin)}@{version}" for month, (origin, version) in request.held.items()}
    for month in (month for month in _months_asked(request) if editions.get(month) != listing.edition):
        days = _days(month, listing)
        early, late = days[0] < listing.days[0], days[-1] > listing.days[-1]
        if early or late:
            # What lies beyond the dataset is missed only if it was asked for by date.
            lost[span] += [month] if (request.start if early else request.end) and month not in editions else []
        elif listing.updating_from is not None and days[-1] >= listing.updating_from:
            lost[why_missing(listing, updating=True)].append(month)
        else:
            wanted[month] = days
    if wanted:
        holed = lost[why_missing(listing, updating=False)]
        yield from _read(Reader(listing, request, deadline), wanted, request, holed)
    problems = [
        f"No {request.variable.name} for {len(months)} month(s) from {months[0]:%Y-%m} to {months[-1]:%Y-%m}: {reason}"
        for reason, months in lost.items()
        if months
    ]
    news = [successor_notice(listing, old) for old in sorted(set(editions.values()) - {listing.edition})]
    news += retirement_notices(listing)
    yield Batch([], problems, news, news=news)


def _months_asked(request: Request) -> list[date]:
    """Those that have ended."""
    last = min(request.end or request.today, request.today)
    first = request.start or min(request.held, default=to_date(day_number(last) - DEFAULT_DAYS))
    months = np.arange(np.datetime64(first, "M"), np.datetime64(last, "M") + np.timedelta64(1, "M")).tolist()
    return [month for month in months if month_end(month) < request.today]


def _days(month: date, listing: Listing) -> range:
    """The days under which the dataset keeps a month."""
    return range(day_number(month), day_number(month if listing.per_day < 1 else month_end(month)) + 1)


def _read(reader: Reader, months: dict[date, range], request: Request, holed: list[date]) -> Iterator[Batch]:
    """Months that do not arrive whole are added to `holed`."""
    listing, days = reader.listing, [day for days in months.values() for day in days]
    what, size = f"{len(months):,} months of {request.variable.name}", max(1, reader.plan(days).megabytes)
    notice = f"Downloading {what} from {listing.id}: about {size:,.0f} MB before compression."
    yield Batch([], notices=[notice], progress=0)
    by_month = groupby(reader.read(days), key=lambda found: to_date(found[0]).replace(day=1))
    for done, (month, found) in enumerate(by_month, 1):
        maps = np.array([values for _, values in found if values is not None])
        if len(maps) < _LEAST_SHARE * len(months[month]):
            holed.append(month)
            continue
        mean = np.ma.masked_invalid(maps).mean(axis=0).filled(np.nan).astype(np.float32)
        note = join_notes(reader.note, f"mean of {len(maps)} days" if len(months[month]) > 1 else "")
        notices, reader.notices = reader.notices, []
        field = Field(mean, listing.origin, listing.version, Period.MONTH, month, note=note)
        yield Batch([field], notices=notices, progress=done / len(months))
