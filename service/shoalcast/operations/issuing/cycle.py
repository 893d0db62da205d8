"""The daily cycle: one fishery, one issue date, one transaction."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import Connection

from shoalcast.advice.archive.runs import Kind, Run
from shoalcast.advice.freshness import Input
from shoalcast.advice.publishing import open_leads
from shoalcast.alerts.announcing import announce
from shoalcast.core.errors import ShoalcastError, WithheldError
from shoalcast.forecast.registry import store as registry
from shoalcast.ledger import entries as ledger
from shoalcast.ledger.entries import State
from shoalcast.operations.issuing.forecasting import Forecaster
from shoalcast.project import Project, fishery_lock


@dataclass(frozen=True)
class Outcome:
    state: State
    detail: str = ""
    run: Run | None = None
    is_new: bool = False


Gate = Callable[[Connection, Mapping[str, Input]], Outcome | None]
"""Looks at the inputs before anything is computed, and may end the cycle there."""


def version_for(connection: Connection, fishery: str, issue_date: date, number: int | None) -> registry.Version:
    if number is None:
        return registry.serving(connection, fishery, issue_date)
    version = registry.find(connection, fishery, number)
    if version.until > issue_date:
        raise ShoalcastError(f"Model {number} was trained up to {version.until}, so it cannot serve {issue_date}.")
    return version


def run_cycle(
    project: Project,
    fishery: str,
    issue_date: date,
    now: datetime,
    *,
    model: int | None = None,
    gate: Gate = lambda connection, inputs: None,
) -> Outcome:
    """Publish the day's forecast or record why not. Two callers at once take turns, and the second changes nothing."""
    season = project.settings.fishery_named(fishery).season
    if issue_date > now.date():
        raise ShoalcastError(f"{issue_date} is in the future: the issue date is a UTC day, and today is {now.date()}.")
    if model is not None and issue_date == now.date():
        raise ShoalcastError("Today's advice comes from the live model. Use `shoalcast model promote` to change it.")
    with project.db.write(fishery_lock(fishery)) as connection:
        if open_leads(issue_date, season):
            version = version_for(connection, fishery, issue_date, model)
            forecaster = Forecaster(connection, project, version, issue_date)
            inputs = forecaster.inputs(issue_date)
            outcome = gate(connection, inputs) or _issue(forecaster, issue_date, inputs, now)
        else:
            outcome = Outcome(State.OUT_OF_SEASON, "None of the ten days is in season.")
        ledger.record(connection, fishery, issue_date, outcome.state, outcome.detail, now)
        announce(connection, project.settings, fishery, [outcome.run] if outcome.run and outcome.is_new else [], now)
    return outcome


def _issue(forecaster: Forecaster, issue_date: date, inputs: Mapping[str, Input], now: datetime) -> Outcome:
    kind = Kind.ISSUED if issue_date == now.date() else Kind.LATE
    try:
        (forecast,) = forecaster.forecasts({issue_date: inputs})
        publisher = forecaster.publisher(now)
        run, is_new = publisher.publish(issue_date, forecast, kind, forecaster.explainer(issue_date))
    except WithheldError as error:
        return Outcome(State.WITHHELD, str(error))
    stale = forecast.flags.get("degraded", "")
    return Outcome(State.DEGRADED if stale else State.PUBLISHED, stale, run, is_new)
