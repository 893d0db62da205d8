"""Reading the service's state for Prometheus. No query reads a raster or a catch record."""

import logging
from datetime import UTC, datetime, time, timedelta

from sqlalchemy import Connection, func, select

from shoalcast.advice.archive.runs import Kind
from shoalcast.advice.archive.tables import runs
from shoalcast.advice.publishing import open_leads
from shoalcast.alerts.outbox import State as Delivery
from shoalcast.alerts.tables import outbox
from shoalcast.config.settings import Settings
from shoalcast.core.field import Period
from shoalcast.db.database import DatabaseError
from shoalcast.db.schema import is_current
from shoalcast.forecast.registry import store as registry
from shoalcast.ledger import entries as ledger
from shoalcast.ledger.entries import State
from shoalcast.monitoring.drift.reference import PREDICTIONS
from shoalcast.monitoring.findings import Trouble, concerns, read_drift, read_skill
from shoalcast.monitoring.prometheus import Snapshot
from shoalcast.monitoring.steps.tables import steps
from shoalcast.ocean.fields.series import series_in_use
from shoalcast.ocean.tables import fields
from shoalcast.project import Project

log = logging.getLogger(__name__)
_DAYS_ALLOWED_FOR_PERIOD = {Period.DAY: 0, Period.MONTH: 31}


def check_ready(project: Project) -> None:
    """Stale forecasts do not count: the archive, and the reason why there is no forecast, must stay readable."""
    with project.db.read() as connection:
        if not is_current(connection):
            raise DatabaseError("The database is not in this version's format. Run `shoalcast db upgrade`.")


def scrape(project: Project, now: datetime) -> bytes:
    try:
        with project.db.read() as connection:
            snapshot = _read_state(connection, project.settings, now)
        snapshot.set("database_up", 1)
    except DatabaseError as error:
        log.error("%s", error, extra={"action": "scrape_failed"})
        snapshot = Snapshot()
        snapshot.set("database_up", 0)
    return snapshot.text()


def _read_state(connection: Connection, settings: Settings, now: datetime) -> Snapshot:
    snapshot = Snapshot()
    _steps(snapshot, connection, settings)
    for region in settings.daily_regions():
        _inputs(snapshot, connection, settings, region, now)
    for fishery in settings.fishery:
        _forecasts(snapshot, connection, settings, fishery, now)
        _findings(snapshot, connection, fishery, now)
    for state in (Delivery.WAITING, Delivery.FAILED):
        snapshot.set("outbox_messages", connection.scalar(select(func.count()).where(outbox.c.state == state)), state)
    return snapshot


def _steps(snapshot: Snapshot, connection: Connection, settings: Settings) -> None:
    snapshot.set("poll_interval_seconds", settings.daemon.poll_minutes * 60)
    for row in connection.execute(select(steps).where(steps.c.subject.in_(["", *settings.region, *settings.fishery]))):
        snapshot.set("step_last_success_timestamp_seconds", row.last_success, row.step, row.subject)
        snapshot.set("step_last_failure_timestamp_seconds", row.last_failure, row.step, row.subject)
        snapshot.set("step_duration_seconds", row.seconds, row.step, row.subject)
        snapshot.set("step_failures_in_a_row", row.failures_in_a_row, row.step, row.subject)


def _inputs(snapshot: Snapshot, connection: Connection, settings: Settings, region: str, now: datetime) -> None:
    configured = settings.region[region].variables
    for name, series in series_in_use(connection, region).items():
        query = select(fields.c.period, fields.c.last_day).where(
            fields.c.series_id == series.id, fields.c.issued.is_(None), fields.c.day <= now.date()
        )
        newest = connection.execute(query.order_by(fields.c.day.desc()).limit(1)).first()
        if name in configured and newest and newest.period in _DAYS_ALLOWED_FOR_PERIOD:
            age = now - datetime.combine(newest.last_day, time(), UTC)
            limit = timedelta(configured[name].max_age_days + _DAYS_ALLOWED_FOR_PERIOD[newest.period] + 1)
            snapshot.set("input_age_seconds", age.total_seconds(), region, name)
            snapshot.set("input_age_limit_seconds", limit.total_seconds(), region, name)


def _forecasts(snapshot: Snapshot, connection: Connection, settings: Settings, fishery: str, now: datetime) -> None:
    issued = select(runs.c.published_at).where(runs.c.fishery == fishery, runs.c.kind == Kind.ISSUED)
    newest = connection.scalar(issued.order_by(runs.c.issue_date.desc(), runs.c.revision).limit(1))
    snapshot.set("forecast_last_issued_timestamp_seconds", newest, fishery)
    champion = registry.champion(connection, fishery)
    snapshot.set("model_version", champion.version if champion else None, fishery)

    deadline = datetime.combine(now.date(), settings.daemon.deadline, UTC)
    deadline -= timedelta(now < deadline)
    days = [entry.state for entry in ledger.entries(connection, fishery, deadline.date(), now.date())]
    issued_as = [state for state in days if state in ledger.ISSUED]
    for state in State:
        snapshot.set("forecast_state", state in (issued_as or days)[-1:], fishery, state)
    had_model = champion is not None and registry.history(connection, fishery)[0].made_at < deadline
    owed = had_model and bool(open_leads(deadline.date(), settings.fishery[fishery].season))
    snapshot.set("forecast_overdue", owed and not issued_as, fishery)


def _findings(snapshot: Snapshot, connection: Connection, fishery: str, now: datetime) -> None:
    if drift := read_drift(connection, fishery):
        for entry in drift.inputs:
            snapshot.set("drift_deviations", entry.drift, fishery, entry.variable)
            snapshot.set("input_missing_ratio", entry.missing, fishery, entry.variable)
        snapshot.set("drift_deviations", drift.predictions.drift, fishery, PREDICTIONS)
        snapshot.set("unfamiliar_ratio", drift.unfamiliar, fishery)
    if skill := read_skill(connection, fishery):
        for score, value in skill.scores.items():
            snapshot.set("skill", value, fishery, score)
        snapshot.set("expected_brier_skill", skill.expected_brier_skill, fishery)
    current = [concern.kind for concern in concerns(connection, fishery, now.date())]
    for kind in Trouble:
        snapshot.set("concerns", current.count(kind), fishery, kind)
