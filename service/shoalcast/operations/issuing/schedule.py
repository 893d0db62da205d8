"""Which forecasts the daemon issues, and when: today's once its inputs or its deadline come, then missed days."""

import logging
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from shoalcast.advice.archive.runs import newest_run, read_inputs
from shoalcast.advice.freshness import Input, faults
from shoalcast.config.settings import Settings
from shoalcast.core.errors import ShoalcastError
from shoalcast.db.database import Database, DatabaseError
from shoalcast.forecast.registry import store as registry
from shoalcast.ledger import entries as ledger
from shoalcast.ledger.entries import State
from shoalcast.ocean.fields.reading import coverage_of
from shoalcast.ocean.fields.series import series_in_use
from shoalcast.operations.issuing.cycle import Gate, Outcome, run_cycle
from shoalcast.project import Project, fishery_lock

log = logging.getLogger(__name__)
_LONGEST_GAP = timedelta(366)
_NOT_REACHED = "The sources have not reached this day. If they are up, check this machine's clock."


def issue_what_is_due(project: Project, fishery: str, now: datetime) -> None:
    if _issue_today(project, fishery, now) in (*ledger.ISSUED, State.OUT_OF_SEASON):
        for day in _missed_days(project.db, fishery, now.date()):
            _attempt(project, fishery, day, now, partial(_once_reached, project.settings, fishery, day))


def _issue_today(project: Project, fishery: str, now: datetime) -> State:
    today = now.date()
    with project.db.write(fishery_lock(fishery)) as connection:
        if (champion := registry.champion(connection, fishery)) is None:
            ledger.record(connection, fishery, today, State.NO_MODEL, f"Run `shoalcast train {fishery}`.", now)
            return State.NO_MODEL
        run = newest_run(connection, fishery, today)
        complete = any(entry.state == State.PUBLISHED for entry in ledger.entries(connection, fishery, today, today))
    if complete and run and run.about["model_version"] == champion.version:
        return State.PUBLISHED
    return _attempt(project, fishery, today, now, partial(_at_the_deadline, project.settings, fishery, now))


def _attempt(project: Project, fishery: str, day: date, now: datetime, gate: Gate) -> State:
    about = {"fishery": fishery, "issue_date": str(day)}
    with project.db.read() as connection:
        before = [(entry.state, entry.detail) for entry in ledger.entries(connection, fishery, day, day)]
    try:
        outcome = run_cycle(project, fishery, day, now, gate=gate)
    except DatabaseError:
        raise
    except Exception as error:
        outcome = Outcome(State.FAILED, str(error) or type(error).__name__)
        if not isinstance(error, ShoalcastError):
            log.exception("The run crashed", extra={"action": "run_crashed", **about})
        with project.db.write(fishery_lock(fishery)) as connection:
            ledger.record(connection, fishery, day, outcome.state, outcome.detail, now)
    if outcome.is_new or before != [(outcome.state, outcome.detail)]:
        level = logging.WARNING if outcome.state in (State.DEGRADED, State.WITHHELD, State.FAILED) else logging.INFO
        about |= {"action": "run", "state": outcome.state}
        log.log(level, "Forecast %s. %s", outcome.state, outcome.detail, extra=about)
    return outcome.state


def _at_the_deadline(
    settings: Settings, fishery: str, now: datetime, connection: Connection, inputs: Mapping[str, Input]
) -> Outcome | None:
    """Complete inputs pass at once. Incomplete ones wait for the deadline, unless they can improve a published run."""
    if not (late := faults(inputs)):
        return None
    last = newest_run(connection, fishery, now.date())
    if now.time() < settings.daemon.deadline and not (last and last.issue_date == now.date()):
        return Outcome(State.WAITING, f"{late}.")
    region = settings.fishery_named(fishery).region
    if any(series.last_fetch.get("failed") for series in series_in_use(connection, region).values()):
        return None
    # Sources that answer fall behind by one day from one run to the next. More at once means that the clock has jumped.
    before = [entry["days_behind"] for entry in read_inputs(connection, last)["variables"].values()] if last else []
    allowed = min((days for days in before if days is not None), default=None)
    if allowed is not None and _days_behind(inputs) > allowed + 1 and not all(one.too_old for one in inputs.values()):
        return Outcome(State.WITHHELD, f"{_NOT_REACHED} ({late})")
    return None


def _once_reached(
    settings: Settings, fishery: str, day: date, connection: Connection, inputs: Mapping[str, Input]
) -> Outcome | None:
    """A missed day passes if its fields had come, or have come since. In the second case its run is degraded."""
    if not _days_behind(inputs):
        return None
    variables = settings.region_of(fishery).variables
    stored = series_in_use(connection, settings.fishery_named(fishery).region)
    for name in inputs.keys() & variables.keys() & stored.keys():
        last = coverage_of(connection, stored[name]).last
        if last and last + timedelta(variables[name].latency_days) >= day:
            return None
    return Outcome(State.WITHHELD, f"Not filled in: {faults(inputs)}.")


def _days_behind(inputs: Mapping[str, Input]) -> int:
    """Of the most current input."""
    return min((entry.days_behind for entry in inputs.values() if entry.days_behind is not None), default=0)


def _missed_days(db: Database, fishery: str, today: date) -> list[date]:
    """Days since the service first looked after this fishery that were neither published nor explained."""
    with db.read() as connection:
        entries = ledger.entries(connection, fishery, today - _LONGEST_GAP, today)
    first = min(entry.issue_date for entry in entries if entry.on_time)
    settled = {entry.issue_date for entry in entries if entry.state != State.WAITING}
    return [day for back in range((today - first).days, 0, -1) if (day := today - timedelta(back)) not in settled]
