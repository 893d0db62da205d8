"""Emptying the outbox. Nothing is locked while a message is on its way."""

import logging
from collections import Counter
from datetime import datetime, timedelta
from time import monotonic
from typing import Any

from sqlalchemy import Connection, Row, select

from shoalcast.alerts.announcing import queue_bulletins
from shoalcast.alerts.messages import Message
from shoalcast.alerts.outbox import LOCK, UNSENT, claim, drop, new_id, next_due, revive, settle, waiting
from shoalcast.alerts.sending import Destination
from shoalcast.alerts.subscriptions import live_subscriptions
from shoalcast.alerts.tables import outbox, subscriptions
from shoalcast.config.settings import DestinationSettings, Settings, named
from shoalcast.core.errors import NotFoundError, ShoalcastError
from shoalcast.core.results import Result
from shoalcast.db.database import Database
from shoalcast.project import Project

log = logging.getLogger(__name__)


class ListedMessage(Result):
    message_id: str
    destination: str
    created_at: datetime
    subject: str
    state: str
    attempts: int
    error: str


class Sent(Result):
    sent: int
    not_sent: int
    waiting: int


def destination_named(settings: Settings, name: str) -> Destination:
    return Destination(name, named("destination", name, settings.destination).kind)


def deliver(project: Project, name: str, now: datetime) -> Counter[str]:
    """One destination's messages that are due, oldest first. How many were `sent` and `not_sent`."""
    destination, started, counts = destination_named(project.settings, name), monotonic(), Counter[str]()

    def moment() -> datetime:
        return now + timedelta(seconds=monotonic() - started)

    while row := _take(project.db, name, project.settings.destination[name], moment()):
        error = try_sending(
            destination, row.message_id, Message(row.kind, row.subject, row.body, row.data), row.created_at
        )
        with project.db.write(LOCK) as connection:
            settle(connection, row, error, moment())
        counts["not_sent" if error else "sent"] += 1
        if error:
            break
    return counts


def try_sending(destination: Destination, message_id: str, message: Message, written_at: datetime) -> str:
    """The error, or nothing."""
    about = {"destination": destination.name, "id": message_id, "kind": message.kind}
    try:
        destination.send(message_id, message, written_at)
    except Exception as error:
        said = str(error) if isinstance(error, ShoalcastError) else f"Sending crashed ({type(error).__name__})."
        log.warning(
            "An alert to '%s' was not sent. %s", destination.name, said, extra={"action": "alert_failed", **about}
        )
        return said
    log.info("Alert sent", extra={"action": "alert_sent", **about})
    return ""


def _take(db: Database, name: str, settings: DestinationSettings, now: datetime) -> Row[Any] | None:
    while True:
        with db.read() as connection:
            if not next_due(connection, name, now):
                return None
        with db.write(LOCK) as connection:
            if (row := next_due(connection, name, now)) is None:
                return None
            if (row.expires_at and row.expires_at <= now) or not _is_wanted(connection, settings, row):
                drop(connection, outbox.c.id == row.id)
            elif claimed := claim(connection, row, now):
                return claimed


def _is_wanted(connection: Connection, settings: DestinationSettings, row: Row[Any]) -> bool:
    if row.subscription_id is None:
        return settings.operations
    allowed = subscriptions.c.fishery.in_(settings.fisheries)
    return bool(live_subscriptions(connection, subscriptions.c.id == row.subscription_id, allowed))


def drop_unaddressed(project: Project) -> None:
    """Messages for destinations that the configuration no longer has."""
    with project.db.write(LOCK) as connection:
        drop(connection, outbox.c.destination.not_in(project.settings.destination))


def send_now(project: Project, now: datetime) -> Sent:
    """For commands. A destination whose address is not in this environment keeps its attempts for the daemon."""
    counts = Counter({"sent": 0, "not_sent": 0})
    if not project.settings.destination:
        return Sent(**counts, waiting=0)
    for fishery in project.settings.fishery:
        queue_bulletins(project, fishery, now)
    started = monotonic()
    for name in project.settings.destination:
        if not destination_named(project.settings, name).unset:
            counts.update(deliver(project, name, now + timedelta(seconds=monotonic() - started)))
    with project.db.read() as connection:
        left = {name: count for name, count in waiting(connection).items() if name in project.settings.destination}
    for name, count in left.items():
        unset = destination_named(project.settings, name).unset
        why = f" {' and '.join(unset)} must be set." if unset else ""
        told = "Alerts for '%s' wait for the daemon or `shoalcast alert send`: %d.%s"
        log.warning(told, name, count, why, extra={"action": "alerts_waiting"})
    return Sent(**counts, waiting=sum(left.values()))


def send_test(project: Project, name: str, now: datetime) -> str:
    """Gives the message's id. Uses no database."""
    message_id = new_id()
    message = Message("test", "Shoalcast: a test", f"Alerts for '{name}' will arrive here.")
    destination_named(project.settings, name).send(message_id, message, now)
    return message_id


def list_messages(project: Project, *, failures: bool, limit: int) -> list[ListedMessage]:
    """Newest first. A failure is one whose last attempt failed, whether or not it will be tried again."""
    query = select(*(outbox.c[name] for name in ListedMessage.model_fields)).where(*[outbox.c.error != ""] * failures)
    with project.db.read() as connection:
        return [
            ListedMessage(**row._asdict())
            for row in connection.execute(query.order_by(outbox.c.id.desc()).limit(limit))
        ]


def retry(project: Project, message_id: str | None, now: datetime) -> int:
    """Makes failures due at once, or only that one. What was dropped stays dropped."""
    chosen = [outbox.c.message_id == message_id] if message_id else []
    failing = (UNSENT, outbox.c.error != "")
    with project.db.write(LOCK) as connection:
        count = revive(connection, *failing, *chosen, due_at=now)
    if message_id and not count:
        raise NotFoundError(f"No failure that can be sent has the id {message_id}. See `shoalcast alert failures`.")
    return count
