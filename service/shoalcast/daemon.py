"""The process that wakes the jobs."""

import logging
import os
import signal
import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from shoalcast.alerts.alarm import Alarm
from shoalcast.db.database import DatabaseError
from shoalcast.operations.daemon_steps import (
    Errors,
    fetch_fields,
    fill_outbox,
    prune_storage,
    retrain_model,
    send_alerts,
    update_fishery,
)
from shoalcast.project import Project

log = logging.getLogger(__name__)
_GRACE_SECONDS = 8
_ALERT_SECONDS = 15


def run_daemon(project: Project, clock: Callable[[], datetime]) -> None:
    """Returns after SIGTERM or SIGINT. `clock` gives the time that the jobs are told."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    try:
        log.info("Started on the %s", project.db, extra={"action": "start"})
    except (DatabaseError, OSError) as error:
        log.error("Started without a database, and will keep trying. %s", error, extra={"action": "start"})
    scheduler = _schedule(project, clock)
    scheduler.start()
    while not stop.wait(min(60.0, project.settings.daemon.poll_minutes * 60)):
        _recover_from_clock_change(scheduler, project.settings.daemon.fetch_minutes)
    finishing = threading.Thread(target=scheduler.shutdown, daemon=True)
    finishing.start()
    finishing.join(_GRACE_SECONDS)
    log.info("Stopped", extra={"action": "stop"})
    if finishing.is_alive():
        # Every write is one transaction, so a step that is cut short leaves nothing behind.
        os._exit(0)


def _schedule(project: Project, clock: Callable[[], datetime]) -> BackgroundScheduler:
    settings, destinations = project.settings.daemon, project.settings.destination
    regions = project.settings.daily_regions()
    turns, alarm = {fishery: threading.Lock() for fishery in project.settings.fishery}, Alarm(project)

    def run_steps(job: Callable[..., Errors], *subject: str) -> None:
        alarm.note(job(project, *subject, clock()).values())

    def publish(fisheries: list[str]) -> None:
        for fishery in fisheries:
            with turns[fishery]:
                run_steps(update_fishery, fishery)

    def poll(region: str) -> None:
        run_steps(fetch_fields, region)
        publish(project.fisheries_in(region))

    def retrain() -> None:
        for fishery in turns:
            run_steps(retrain_model, fishery)

    scheduler = BackgroundScheduler(
        timezone=UTC,
        # A thread for each job, so that none waits for another.
        executors={"default": ThreadPoolExecutor(len(regions) + len(destinations) + 6)},
        job_defaults={"coalesce": True, "misfire_grace_time": None},
    )
    now, every, everyone = datetime.now(UTC), settings.poll_minutes * 60, [list(turns)]
    for region in regions:
        scheduler.add_job(poll, "interval", [region], seconds=every, next_run_time=now)
    # Apart from fetching, so that a stalled source cannot hold up the deadline.
    after_first_fetch = now + timedelta(minutes=settings.fetch_minutes)
    scheduler.add_job(publish, "interval", everyone, seconds=every, next_run_time=after_first_fetch)
    deadline = settings.deadline
    scheduler.add_job(publish, "cron", everyone, hour=deadline.hour, minute=deadline.minute, second=deadline.second)
    scheduler.add_job(retrain, "interval", hours=1, next_run_time=after_first_fetch)
    scheduler.add_job(run_steps, "interval", [prune_storage], days=1, next_run_time=after_first_fetch)
    often = partial(scheduler.add_job, trigger="interval", seconds=min(every, _ALERT_SECONDS), next_run_time=now)
    often(run_steps, args=[fill_outbox])
    often(lambda: alarm.sound(clock()))
    for name in destinations:
        often(run_steps, args=[send_alerts, name])
    return scheduler


def _recover_from_clock_change(scheduler: BackgroundScheduler, fetch_minutes: float) -> None:
    """A clock that ran ahead and was put back leaves jobs waiting for the wrong date."""
    now = datetime.now(UTC)
    for job in scheduler.get_jobs():
        if job.next_run_time > now + timedelta(days=1, minutes=fetch_minutes):
            job.modify(next_run_time=now)
