"""What the daemon does each time it wakes. Every step may be repeated, and none can stop another."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from shoalcast import registry
from shoalcast.core.errors import ShoalcastError
from shoalcast.db.database import DatabaseError
from shoalcast.grids.reading import summarise
from shoalcast.grids.series import series_in_use
from shoalcast.jobs.alerts.delivery import deliver, drop_unaddressed
from shoalcast.jobs.alerts.fleet import queue_bulletins
from shoalcast.jobs.alerts.operations import review_chore, review_destinations, review_fishery, review_region
from shoalcast.jobs.cycle import Gate, Outcome, run_cycle
from shoalcast.jobs.folder import keep_current
from shoalcast.jobs.freshness import Input, faults
from shoalcast.jobs.inbox import empty_inbox
from shoalcast.jobs.ingest import ingest
from shoalcast.jobs.project import Project, fishery_lock
from shoalcast.jobs.retention import prune
from shoalcast.jobs.retraining import retrain_if_due
from shoalcast.jobs.steps import timed
from shoalcast.jobs.watching import watch
from shoalcast.products import ledger
from shoalcast.products.ledger import State
from shoalcast.products.runs import newest_run, read_inputs

log = logging.getLogger(__name__)
_LONGEST_GAP = timedelta(366)
_NOT_REACHED = "The sources have not reached this day. If they are up, check this machine's clock."
Errors = dict[str, Exception]
"""By the step that raised them."""


@dataclass
class Round:
    """Steps taken for one region or fishery, or for the whole service."""

    project: Project
    now: datetime
    about: dict[str, str] = field(default_factory=dict)
    errors: Errors = field(default_factory=dict)

    @contextmanager
    def contained(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.errors[action] = error
            expected = isinstance(error, ShoalcastError | OSError)
            log.error("%s", error, exc_info=not expected, extra={"action": f"{action}_failed", **self.about})

    @contextmanager
    def step(self, action: str) -> Iterator[None]:
        with self.contained(action), timed(self.project, action, "".join(self.about.values()), self.now):
            yield


def tend_region(project: Project, region: str, now: datetime) -> Errors:
    turn = Round(project, now, {"region": region})
    with turn.step("ingest"):
        for variable, outcome in ingest(project, region, now).items():
            about = {"region": region, "variable": variable}
            if new := {key: count for key, count in outcome.counts.items() if count and key != "unchanged"}:
                log.info("Fields arrived", extra={"action": "ingest", **about, **new})
            for notice in outcome.notices:
                log.warning("%s", notice, extra={"action": "ingest_notice", **about})
            for problem in outcome.problems[:5]:
                log.error("%s", problem, extra={"action": "ingest_problem", **about})
    with turn.contained("review"):
        review_region(project, region, turn.errors, now)
    return turn.errors


def tend_fishery(project: Project, fishery: str, now: datetime) -> Errors:
    """Logbooks, today's forecast, any days that were missed, the files, and then the checks on all of it."""
    turn = Round(project, now, {"fishery": fishery})
    with turn.step("inbox"):
        empty_inbox(project, fishery, now)
    with turn.step("run"):
        if _tend_today(project, fishery, now) in (*ledger.ISSUED, State.OUT_OF_SEASON):
            for day in _missed_days(project, fishery, now.date()):
                _attempt(project, fishery, day, now, partial(_once_reached, project, fishery, day))
    with turn.step("folder"):
        keep_current(project, fishery, now, send=False)
    with turn.step("watch"):
        watch(project, fishery, now)
    with turn.contained("review"):
        review_fishery(project, fishery, turn.errors, now)
    return turn.errors


def tend_model(project: Project, fishery: str, now: datetime) -> Errors:
    return _chore(Round(project, now, {"fishery": fishery}), "retrain", lambda: retrain_if_due(project, fishery, now))


def tend_storage(project: Project, now: datetime) -> Errors:
    return _chore(Round(project, now), "prune", lambda: prune(project, now))


def _chore(turn: Round, action: str, work: Callable[[], object]) -> Errors:
    with turn.step(action):
        work()
    with turn.contained("review"):
        review_chore(turn.project, action, "".join(turn.about.values()), turn.errors, turn.now)
    return turn.errors


def tend_outbox(project: Project, now: datetime) -> Errors:
    """Writes what is due, and sends nothing."""
    turn = Round(project, now)
    for fishery in project.settings.fishery:
        with turn.contained("bulletins"):
            queue_bulletins(project, fishery, now)
    with turn.contained("outbox"):
        drop_unaddressed(project)
        review_destinations(project, now)
    with turn.contained("review"):
        review_chore(project, "outbox", "", turn.errors, now)
    return turn.errors


def tend_destination(project: Project, name: str, now: datetime) -> Errors:
    turn = Round(project, now, {"destination": name})
    with turn.contained("send"):
        deliver(project, name, now)
    return turn.errors


def _tend_today(project: Project, fishery: str, now: datetime) -> State:
    today = now.date()
    with project.db.write(fishery_lock(fishery)) as connection:
        if (champion := registry.champion(connection, fishery)) is None:
            ledger.record(connection, fishery, today, State.NO_MODEL, f"Run `shoalcast train {fishery}`.", now)
            return State.NO_MODEL
        run = newest_run(connection, fishery, today)
        complete = any(entry.state == State.PUBLISHED for entry in ledger.entries(connection, fishery, today, today))
    if complete and run and run.about["model_version"] == champion.version:
        return State.PUBLISHED
    return _attempt(project, fishery, today, now, partial(_at_the_deadline, project, fishery, now))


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
    project: Project, fishery: str, now: datetime, connection: Connection, inputs: Mapping[str, Input]
) -> Outcome | None:
    """Complete inputs pass at once. Incomplete ones wait for the deadline, unless they can improve a published run."""
    if not (late := faults(inputs)):
        return None
    last = newest_run(connection, fishery, now.date())
    if now.time() < project.settings.daemon.deadline and not (last and last.issue_date == now.date()):
        return Outcome(State.WAITING, f"{late}.")
    region = project.settings.fishery_named(fishery).region
    if any(series.last_fetch.get("failed") for series in series_in_use(connection, region).values()):
        return None
    # Sources that answer fall behind by one day from one run to the next. More at once means that the clock has jumped.
    before = [entry["days_behind"] for entry in read_inputs(connection, last)["variables"].values()] if last else []
    allowed = min((days for days in before if days is not None), default=None)
    if allowed is not None and _days_behind(inputs) > allowed + 1 and not all(one.too_old for one in inputs.values()):
        return Outcome(State.WITHHELD, f"{_NOT_REACHED} ({late})")
    return None


def _once_reached(
    project: Project, fishery: str, day: date, connection: Connection, inputs: Mapping[str, Input]
) -> Outcome | None:
    """A missed day passes if its fields had come, or have come since. In the second case its run is degraded."""
    if not _days_behind(inputs):
        return None
    variables = project.settings.region_of(fishery).variables
    stored = series_in_use(connection, project.settings.fishery_named(fishery).region)
    for name in inputs.keys() & variables.keys() & stored.keys():
        last = summarise(connection, stored[name])["last"]
        if last and last + timedelta(variables[name].latency_days) >= day:
            return None
    return Outcome(State.WITHHELD, f"Not filled in: {faults(inputs)}.")


def _days_behind(inputs: Mapping[str, Input]) -> int:
    """Of the most current input."""
    return min((entry.days_behind for entry in inputs.values() if entry.days_behind is not None), default=0)


def _missed_days(project: Project, fishery: str, today: date) -> list[date]:
    """Days since the service first looked after this fishery that were neither published nor explained."""
    with project.db.read() as connection:
        entries = ledger.entries(connection, fishery, today - _LONGEST_GAP, today)
    first = min(entry.issue_date for entry in entries if entry.on_time)
    settled = {entry.issue_date for entry in entries if entry.state != State.WAITING}
    return [day for back in range((today - first).days, 0, -1) if (day := today - timedelta(back)) not in settled]
