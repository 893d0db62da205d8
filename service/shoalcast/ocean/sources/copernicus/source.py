"""The Copernicus Marine source, and its checks for `doctor`."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Field
from shoalcast.core.times import LEADS, day_number, to_date
from shoalcast.core.units import convert
from shoalcast.core.variables import Variable
from shoalcast.ocean.sources.base import Batch, Request
from shoalcast.ocean.sources.copernicus.catalogue import find, retirement_notices
from shoalcast.ocean.sources.copernicus.client import CHILD, UpdatingError, credentials
from shoalcast.ocean.sources.copernicus.datasets import (
    BUILT_IN,
    DEEP,
    MEAN_SEA_LEVEL,
    MONTHLY,
    SAME_DATASETS,
    SEA_LEVEL,
    STATIC_OF_PRODUCT,
    Area,
    Datasets,
)
from shoalcast.ocean.sources.copernicus.fetch import DailyFetch
from shoalcast.ocean.sources.copernicus.listing import Listing
from shoalcast.ocean.sources.copernicus.monthly import monthly_batches
from shoalcast.ocean.sources.copernicus.reader import STATIC, Reader, incomplete_error

_CHECK_SECONDS = 60


@dataclass(frozen=True)
class Finding:
    ok: bool
    message: str


@dataclass(frozen=True)
class CopernicusSource:
    area: Area
    history: tuple[str, ...] = ()
    """Ids in order of preference, in place of the built-in ones. `id@version` pins a version."""
    forecast: tuple[str, ...] = ()
    name: str | None = None
    """The variable's name in the datasets. With it, ids that are given replace all the built-in ones."""
    deadline_seconds: float = 900
    """For each call to the client. A download is made of many calls."""
    monthly: bool = False

    @property
    def has_forecast(self) -> bool:
        return not self.monthly and bool(self.forecast or not (self.name and self.history))

    @property
    def credit(self) -> str:
        return "Generated using E.U. Copernicus Marine Service Information"

    def fetch(self, request: Request) -> Iterator[Batch]:
        credentials()
        datasets = self._datasets(request.variable)
        if _is_depth(request.variable):
            return self._depth(datasets, request)
        if request.variable.name.endswith(DEEP) and not (request.depths or self.name):
            raise ShoalcastError(f"'{request.variable.name}' needs `depths`, such as [100, 300].")
        if self.monthly:
            return monthly_batches(datasets, request, self.deadline_seconds)
        return DailyFetch(datasets, request, self.deadline_seconds).batches()

    def check(self, variable: Variable, today: date) -> list[Finding]:
        """Compare the variable's datasets with the catalogue, which needs no account."""
        try:
            datasets = self._datasets(variable)
        except ShoalcastError as error:
            return [Finding(False, str(error))]
        findings: list[Finding] = []
        for candidates, live in (datasets.history, False), (datasets.forecast, True):
            try:
                findings += self._examine(candidates, datasets.name, variable, today, live=live) if candidates else ()
            except ShoalcastError as error:
                findings.append(Finding(False, str(error)))
        return findings

    def _datasets(self, variable: Variable) -> Datasets:
        if self.name and (self.history or self.forecast):
            return Datasets(self.name, self.history, self.forecast)
        stem = variable.name.removesuffix(DEEP)
        if usual := (MONTHLY if self.monthly else BUILT_IN)[self.area].get(SAME_DATASETS.get(stem, stem)):
            return Datasets(self.name or usual.name, self.history or usual.history, self.forecast or usual.forecast)
        if stem in MONTHLY[self.area]:
            raise ShoalcastError(f"'{stem}' is built in only as monthly means. Set `monthly = true` for it.")
        raise ShoalcastError(
            f"No Copernicus dataset is built in for '{variable.name}'. Set `name` to its name in the dataset, and "
            "`history_ids` or `forecast_ids` to the dataset's id."
        )

    def _depth(self, datasets: Datasets, request: Request) -> Iterator[Batch]:
        if request.held:
            return
        deadline, temperature = self.deadline_seconds, BUILT_IN[self.area]["sst"]
        listing = find(datasets.history or datasets.forecast, datasets.name, deadline)
        if listing.days:
            raise ShoalcastError(
                f"{listing.id} changes from day to day. Set `history_ids` for depth to a static dataset."
            )
        if listing.updating_from is not None:
            raise UpdatingError(listing.id)
        sea_mask = find((*temperature.history, *temperature.forecast), temperature.name, deadline)
        reader = Reader(listing, request, deadline, sea_mask=sea_mask if sea_mask.product == listing.product else None)
        ((_, values),) = reader.read([STATIC])
        if values is None:
            raise incomplete_error(listing)
        news = retirement_notices(listing)
        yield Batch([Field(values, listing.origin, listing.version)], notices=news, news=news)

    def _examine(
        self, candidates: tuple[str, ...], name: str, variable: Variable, today: date, *, live: bool
    ) -> list[Finding]:
        deadline = min(self.deadline_seconds, _CHECK_SECONDS)
        reaching = day_number(today) + LEADS[-1] - 1 if live else 0
        listing = find(candidates, name, deadline, reaching=reaching, daily=not self.monthly)
        faults = list(_faults(listing, variable, reaching))
        span = f", from {to_date(listing.days[0])} to {to_date(listing.days[-1])}" if listing.days else ""
        summary = f"{listing.edition} has {name} in {listing.units or 'unstated units'}{span}."
        findings = [Finding(False, fault) for fault in faults] or [Finding(True, summary)]
        findings += [Finding(False, notice) for notice in retirement_notices(listing)]
        if (variable.name, name) == ("sla", SEA_LEVEL) and (static := STATIC_OF_PRODUCT.get(listing.product)):
            findings.append(Finding(True, f"{find([static], MEAN_SEA_LEVEL, deadline).edition} has {MEAN_SEA_LEVEL}."))
        return findings


def _faults(listing: Listing, variable: Variable, reaching: int) -> Iterator[str]:
    try:
        convert(np.zeros(1), listing.units, variable)
    except ShoalcastError:
        yield f"{listing.edition} has {listing.name} in '{listing.units}', not {variable.units}. Check `name`."
    if _is_depth(variable) == bool(listing.days):
        yield f"{listing.id} is not a {'static' if listing.days else 'daily'} dataset. Check the variable's ids."
    elif listing.days and listing.days[-1] < reaching:
        yield f"The forecast of {listing.edition} ends on {to_date(listing.days[-1])}: it is late, short or frozen."


def _is_depth(variable: Variable) -> bool:
    return SAME_DATASETS.get(variable.name, variable.name) == "depth"


def check_credentials() -> Finding:
    """Whether the account is set, and the service accepts it."""
    try:
        CHILD.call("login", *credentials(), subject="the account", deadline=_CHECK_SECONDS)
    except ShoalcastError as error:
        return Finding(False, str(error))
    return Finding(True, "Copernicus Marine accepts the account.")
