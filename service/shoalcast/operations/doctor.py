"""Checks on a project. All of them run, and none changes anything."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import Connection

from shoalcast.advice.freshness import input_flags
from shoalcast.alerts.announcing import allowed_destinations
from shoalcast.alerts.delivery import destination_named
from shoalcast.alerts.outbox import last_errors
from shoalcast.alerts.subscriptions import live_subscriptions
from shoalcast.alerts.troubles import operators
from shoalcast.alerts.watchdog import is_silent, last_heard
from shoalcast.config.settings import Settings
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import Result
from shoalcast.core.variables import variable_named
from shoalcast.forecast.registry import store as registry
from shoalcast.logbooks.inbox import held_logbooks
from shoalcast.ocean.opening import configured_series
from shoalcast.ocean.sources.base import Request, Source
from shoalcast.ocean.sources.choosing import source_of
from shoalcast.ocean.sources.copernicus.source import CopernicusSource, check_credentials
from shoalcast.operations.issuing.forecasting import Forecaster
from shoalcast.project import Project

_DAEMON_GIVEN_UP = timedelta(30)


@dataclass(frozen=True)
class Check:
    ok: bool
    subject: str
    message: str


class Diagnosis(Result):
    ok: bool
    checks: list[Check]


def diagnose(project: Project, now: datetime) -> Diagnosis:
    checks = list(_examine(project, now))
    return Diagnosis(ok=all(check.ok for check in checks), checks=checks)


def _examine(project: Project, now: datetime) -> Iterator[Check]:
    settings = project.settings
    yield Check(bool(settings.region), "configuration", f"Regions: {', '.join(settings.region) or 'none'}.")
    yield from _sources(project, now.date())
    yield from _destinations(settings)
    try:
        with project.db.read() as connection:
            yield Check(True, "database", f"{project.db}.")
            yield from _daemon(connection, settings, now)
            yield from _deliveries(connection, settings)
            for region in settings.region:
                yield from _region(connection, settings, region)
            for fishery in settings.fishery:
                yield from _fishery(connection, project, fishery, now.date())
    except ShoalcastError as error:
        yield Check(False, "database", str(error))


def _sources(project: Project, today: date) -> Iterator[Check]:
    regions, account = project.settings.region, None
    if any(variable.copernicus for region in regions.values() for variable in region.variables.values()):
        account = check_credentials()
        yield Check(account.ok, "credentials", account.message)
    for region_name, region in regions.items():
        for name, variable in region.variables.items():
            subject, source = f"{region_name}.{name}", source_of(project, variable)
            if not isinstance(source, CopernicusSource):
                request = Request(variable_named(name), region.grid, today, today, today, depths=variable.depths)
                yield _trial(subject, source, request)
            elif account and account.ok:
                yield from (Check(one.ok, subject, one.message) for one in source.check(variable_named(name), today))


def _trial(subject: str, source: Source, request: Request) -> Check:
    try:
        problems = [problem for batch in source.fetch(request) for problem in batch.problems]
    except ShoalcastError as error:
        problems = [str(error)]
    return Check(not problems, subject, problems[0] if problems else "The source can be read.")


def _destinations(settings: Settings) -> Iterator[Check]:
    for name in settings.destination:
        try:
            destination_named(settings, name).check()
        except ShoalcastError as error:
            yield Check(False, f"destination {name}", str(error))
        else:
            yield Check(True, f"destination {name}", f"It is set. Try it with `shoalcast alert test {name}`.")


def _daemon(connection: Connection, settings: Settings, now: datetime) -> Iterator[Check]:
    """Where no daemon is in use, whoever types the commands sees their failures."""
    if (heard := last_heard(connection)) and now - heard > _DAEMON_GIVEN_UP:
        heard = None
    if not operators(settings):
        advice = "Add a [destination.NAME] with `operations = true`, and set SHOALCAST_ALERT_NAME_URL."
        risk = "No one would be told if the daemon failed." if heard else "No daemon is in use. Before you start one:"
        yield Check(not heard, "alerts", f"{risk} {advice}")
    if heard:
        silent = is_silent(settings.daemon, heard, now)
        advice = " It has stopped: start `shoalcast daemon`." * silent
        yield Check(not silent, "daemon", f"Its last step was at {heard:%Y-%m-%d %H:%M} UTC.{advice}")


def _deliveries(connection: Connection, settings: Settings) -> Iterator[Check]:
    for name, error in last_errors(connection, settings.destination, attempts=1).items():
        yield Check(False, f"destination {name}", f"The last alert did not arrive. {error}")
    for one in live_subscriptions(connection):
        if one.destination not in allowed_destinations(settings, one.fishery):
            said = f"It is sent nothing: the configuration does not allow '{one.destination}' for '{one.fishery}'."
            yield Check(False, f"subscription {one.id}", said)


def _region(connection: Connection, settings: Settings, region: str) -> Iterator[Check]:
    try:
        stored = configured_series(connection, settings, region)
    except ShoalcastError as error:
        yield Check(False, region, str(error))
    else:
        empty = not any(series.sea_cells for series in stored.values())
        yield Check(True, region, f"No fields yet. Run `shoalcast ingest {region}`." if empty else "Fields are stored.")


def _fishery(connection: Connection, project: Project, fishery: str, today: date) -> Iterator[Check]:
    for file, reason in held_logbooks(project, fishery).items():
        yield Check(False, fishery, f"Logbook {file} is held. {reason}")
    if (champion := registry.champion(connection, fishery)) is None:
        yield Check(True, fishery, f"No model yet. Import a logbook, then run `shoalcast train {fishery}`.")
        return
    try:
        flags = input_flags(Forecaster(connection, project, champion, today).inputs(today))
    except ShoalcastError as error:
        yield Check(False, fishery, f"No forecast could be issued today. {error}")
    else:
        yield Check(True, fishery, " ".join([f"Model {champion.version} can forecast today.", *flags.values()]))
