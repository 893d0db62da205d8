"""The process that wakes the jobs."""

import logging
import os
import signal
import threading
from datetime import UTC, datetime, timedelta

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from shoalcast.jobs.project import Project
from shoalcast.jobs.tending import tend_fishery, tend_region

log = logging.getLogger(__name__)
_GRACE_SECONDS = 8


def run_daemon(project: Project) -> None:
    """Returns after SIGTERM or SIGINT."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    log.info("Started on the %s", project.db, extra={"action": "start"})
    scheduler = _schedule(project)
    scheduler.start()
    while not stop.wait(min(60.0, project.settings.daemon.poll_minutes * 60)):
        _recover_from_clock_change(scheduler, project)
    finishing = threading.Thread(target=scheduler.shutdown, daemon=True)
    finishing.start()
    finishing.join(_GRACE_SECONDS)
    log.info("Stopped", extra={"action": "stop"})
    if finishing.is_alive():
        # Every write is one transaction, so a step that is cut short leaves nothing behind.
        os._exit(0)


def _schedule(project: Project) -> BackgroundScheduler:
    settings, regions = project.settings.daemon, project.settings.region
    turns = {fishery: threading.Lock() for fishery in project.settings.fishery}

    def publish(fisheries: list[str]) -> None:
        for fishery in fisheries:
            with turns[fishery]:
                tend_fishery(project, fishery, datetime.now(UTC))

    def poll(region: str) -> None:
        tend_region(project, region, datetime.now(UTC))
        publish(project.fisheries_in(region))

    scheduler = BackgroundScheduler(
        timezone=UTC,
        executors={"default": ThreadPoolExecutor(len(regions) + 2)},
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
    return scheduler


def _recover_from_clock_change(scheduler: BackgroundScheduler, project: Project) -> None:
    """A clock that ran ahead and was put back leaves jobs waiting for the wrong date."""
    now = datetime.now(UTC)
    for job in scheduler.get_jobs():
        if job.next_run_time > now + timedelta(days=1, minutes=project.settings.daemon.fetch_minutes):
            job.modify(next_run_time=now)
