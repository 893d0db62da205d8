"""Messages that wait to be sent. A sender claims one, sends it outside any transaction, and says how it went."""

import uuid
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from shoalcast.alerts.advice_sent import AdviceSent, record_sending
from shoalcast.alerts.messages import Message
from shoalcast.alerts.tables import outbox

LOCK = "outbox"
CLAIM = timedelta(minutes=2)
RETRY_MINUTES = (1, 2, 5, 15, 30, 60, 120, 240, 480)


class State(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"
    DROPPED = "dropped"


UNSENT = outbox.c.state.in_((State.WAITING, State.FAILED))
_NEVER_SENT = outbox.c.sent_at.is_(None)
"""Indexed, so that what has been sent is not read again every few seconds."""


def new_id() -> str:
    return f"msg_{uuid.uuid4().hex}"


def enqueue(
    connection: Connection,
    message: Message,
    destination: str,
    now: datetime,
    subscription_id: int | None = None,
    expires_at: datetime | None = None,
) -> None:
    row = vars(message) | {"news": message.news.dump(), "message_id": new_id(), "destination": destination}
    row |= {"subscription_id": subscription_id, "created_at": now, "due_at": now, "expires_at": expires_at}
    connection.execute(outbox.insert().values(state=State.WAITING, attempts=0, error="", **row))


def drop(connection: Connection, *where: ColumnElement[bool]) -> Sequence[Row[Any]]:
    """The unsent ones among them, as they now stand."""
    update = outbox.update().where(UNSENT, *where).values(state=State.DROPPED)
    return connection.execute(update.returning(outbox)).all()


def revive(connection: Connection, *where: ColumnElement[bool], **values: Any) -> int:
    """With a fresh round of attempts, under the same id."""
    update = outbox.update().where(*where).values(state=State.WAITING, attempts=0, **values)
    return connection.execute(update).rowcount


def next_due(connection: Connection, destination: str, now: datetime) -> Row[Any] | None:
    """None while another sender is at work on that destination, which keeps its messages in order."""
    mine = outbox.c.destination == destination
    # Times too far ahead were written while the clock was wrong.
    if connection.scalar(select(outbox.c.id).where(mine, outbox.c.claimed_until.between(now, now + 2 * CLAIM))):
        return None
    due = (outbox.c.due_at <= now) | (outbox.c.due_at > now + timedelta(minutes=2 * RETRY_MINUTES[-1]))
    return connection.execute(
        select(outbox).where(mine, outbox.c.state == State.WAITING, due).order_by(outbox.c.id).limit(1)
    ).first()


def claim(connection: Connection, row: Row[Any], now: datetime) -> Row[Any] | None:
    """None if publishing has just dropped it. The caller holds `LOCK`."""
    update = outbox.update().where(outbox.c.id == row.id, outbox.c.state == State.WAITING)
    update = update.values(claimed_until=now + CLAIM, attempts=outbox.c.attempts + 1)
    claimed = connection.execute(update.returning(outbox)).first()
    if claimed and claimed.subscription_id:
        record_sending(connection, claimed.subscription_id, AdviceSent.load(claimed.news), now.date(), arrived=False)
    return claimed


def settle(connection: Connection, row: Row[Any], error: str, now: datetime) -> None:
    """Of a claimed message. The caller holds `LOCK`."""
    update = outbox.update().where(outbox.c.id == row.id)
    connection.execute(update.values(claimed_until=None, error=error))
    if not error:
        connection.execute(update.values(state=State.SENT, sent_at=now, news={}))
        if row.subscription_id:
            record_sending(connection, row.subscription_id, AdviceSent.load(row.news), now.date(), arrived=True)
    elif row.attempts > len(RETRY_MINUTES):
        connection.execute(update.where(outbox.c.state == State.WAITING).values(state=State.FAILED))
    else:
        connection.execute(update.values(due_at=now + timedelta(minutes=RETRY_MINUTES[row.attempts - 1])))


def waiting(connection: Connection) -> dict[str, int]:
    """How many, by destination."""
    query = select(outbox.c.destination, func.count()).where(outbox.c.state == State.WAITING)
    return dict(connection.execute(query.group_by(outbox.c.destination)).all())


def last_errors(connection: Connection, destinations: Collection[str], attempts: int) -> dict[str, str]:
    """Of the destinations where that many attempts have failed since anything last got through."""
    errors = {}
    for name in destinations:
        mine = outbox.c.destination == name
        worked = connection.scalar(select(func.max(outbox.c.sent_at)).where(mine))
        since = [outbox.c.due_at >= worked] if worked else []
        failed = select(outbox.c.attempts, outbox.c.error).where(mine, _NEVER_SENT, outbox.c.error != "", *since)
        rows = connection.execute(failed.order_by(outbox.c.due_at.desc()).limit(attempts)).all()
        if sum(row.attempts for row in rows) >= attempts:
            errors[name] = rows[0].error
    return errors
