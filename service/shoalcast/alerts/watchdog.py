"""Noticing from another process that the daemon has stopped, which it cannot tell anyone itself."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from shoalcast.alerts.delivery import destination_named, send_now
from shoalcast.alerts.episodes import Trouble
from shoalcast.alerts.troubles import operators, review
from shoalcast.config.settings import DaemonSettings, Settings
from shoalcast.monitoring.steps.tables import steps
from shoalcast.project import Project

_SLOW_STEP = timedelta(minutes=15)


def can_tell_operators(settings: Settings) -> bool:
    """With the addresses that this process has."""
    return any(not destination_named(settings, name).unset for name in operators(settings))


def last_heard(connection: Connection) -> datetime | None:
    """When a step of the daemon last ended, well or badly. None if it has never run."""
    ends = select(func.max(steps.c.last_success), func.max(steps.c.last_failure)).where(steps.c.step != "backup")
    return max(filter(None, connection.execute(ends).one()), default=None)


def is_silent(daemon: DaemonSettings, heard: datetime, now: datetime) -> bool:
    return now - heard > 2 * timedelta(minutes=daemon.poll_minutes) + _SLOW_STEP


def watch_daemon(project: Project, now: datetime) -> None:
    """While it is silent, this also sends what it would have: the fleet's bulletins, and their cancellations."""
    with project.db.read() as connection:
        heard = last_heard(connection)
    troubles = {}
    if heard and is_silent(project.settings.daemon, heard, now):
        detail = f"Its last step was at {heard:%Y-%m-%d %H:%M} UTC. No forecast is made until it is started again."
        # A daemon that starts together with this process may spend that long on its first fetch.
        patience = timedelta(minutes=project.settings.daemon.fetch_minutes + 5)
        troubles["silent"] = Trouble("Shoalcast's daemon has stopped", detail, patience)
    review(project, "daemon", troubles, now)
    if troubles:
        send_now(project, now)
