"""Filling the archive with past runs."""

from bisect import bisect
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from shoalcast.advice.archive.runs import Kind
from shoalcast.advice.freshness import input_flags
from shoalcast.advice.publishing import open_leads
from shoalcast.core.errors import ShoalcastError, WithheldError
from shoalcast.core.tasks import Executor
from shoalcast.core.times import LEADS, MAX_DAYS
from shoalcast.forecast.registry import store as registry
from shoalcast.ledger.entries import State
from shoalcast.operations.issuing.cycle import Outcome, version_for
from shoalcast.operations.issuing.forecasting import Forecaster
from shoalcast.operations.issuing.remote import RemoteForecaster
from shoalcast.project import Project, fishery_lock

_ROWS_AT_ONCE = 600_000
_ROWS_ON_A_CLUSTER = 4_000_000


def hindcast_days(start: date, end: date, today: date) -> list[date]:
    if not start <= end < today:
        raise ShoalcastError(f"A hindcast runs from --from to --to, both before today ({today}).")
    if (end - start).days >= MAX_DAYS:
        raise ShoalcastError(f"A hindcast covers at most {MAX_DAYS:,} days.")
    return [start + timedelta(offset) for offset in range((end - start).days + 1)]


def hindcast(
    project: Project,
    fishery: str,
    days: list[date],
    now: datetime,
    model: int | None = None,
    cluster: Executor | None = None,
) -> Iterator[tuple[date, Outcome]]:
    """Many days share one transaction. Days that are already there stay as they are."""
    season = project.settings.fishery_named(fishery).season
    rows = _ROWS_ON_A_CLUSTER if cluster else _ROWS_AT_ONCE
    size = max(1, rows // (project.settings.region_of(fishery).grid.size * len(LEADS)))
    forecaster = partial(RemoteForecaster, executor=cluster) if cluster else Forecaster
    for first in range(0, len(days), size):
        batch = days[first : first + size]
        outcomes = dict.fromkeys(batch, Outcome(State.OUT_OF_SEASON))
        with project.db.write(fishery_lock(fishery)) as connection:
            left = [day for day in batch if open_leads(day, season)]
            while left:
                served, version = _first_served(connection, fishery, left, model)
                outcomes |= _publish_all(forecaster(connection, project, version, served[0]), served, now)
                left = left[len(served) :]
        yield from outcomes.items()


def _first_served(
    connection: Connection, fishery: str, days: list[date], model: int | None
) -> tuple[list[date], registry.Version]:
    """The first day's model, and the days until a later one takes over."""
    version = version_for(connection, fishery, days[0], model)
    end = bisect(days, False, key=lambda day: version_for(connection, fishery, day, model).id != version.id)
    return days[:end], version


def _publish_all(forecaster: Forecaster, days: list[date], now: datetime) -> dict[date, Outcome]:
    outcomes, usable = {}, {}
    for day in days:
        try:
            input_flags(inputs := forecaster.inputs(day))
            usable[day] = inputs
        except WithheldError as error:
            outcomes[day] = Outcome(State.WITHHELD, str(error))
    publisher = forecaster.publisher(now)
    for day, forecast in zip(usable, forecaster.forecasts(usable) if usable else (), strict=True):
        try:
            run, is_new = publisher.publish(day, forecast, Kind.HINDCAST, forecaster.explainer(day))
            outcomes[day] = Outcome(State.PUBLISHED, "", run, is_new)
        except WithheldError as error:
            outcomes[day] = Outcome(State.WITHHELD, str(error))
    return outcomes
