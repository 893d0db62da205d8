"""Telling operators of a trouble once, however often it is seen."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from shoalcast.alerts.messages import Message
from shoalcast.alerts.outbox import enqueue
from shoalcast.alerts.tables import episodes


@dataclass(frozen=True)
class Trouble:
    subject: str
    detail: str
    patience: timedelta = timedelta()
    """It is told only if it lasts that long."""
    tell_end: bool = True


def begin_episodes(
    connection: Connection, scope: str, troubles: Mapping[str, Trouble], operators: Collection[str], now: datetime
) -> None:
    """The caller holds a lock that covers `scope`. With no one to tell, a trouble stays untold."""
    known = {row.key: row for row in connection.execute(select(episodes).where(episodes.c.scope == scope))}
    for key, trouble in troubles.items():
        if (episode := known.get(key)) is None:
            row = {"subject": trouble.subject, "tell_end": trouble.tell_end, "since": now, "told": False}
            episode = connection.execute(
                episodes.insert().values(scope=scope, key=key, **row).returning(episodes)
            ).one()
        if operators and not episode.told and abs(now - episode.since) >= trouble.patience:
            connection.execute(
                episodes.update().where(episodes.c.scope == scope, episodes.c.key == key).values(told=True)
            )
            for name in operators:
                enqueue(connection, Message("trouble", trouble.subject, trouble.detail), name, now)


def follow_episodes(
    connection: Connection, scope: str, troubles: Mapping[str, Trouble], operators: Collection[str], now: datetime
) -> None:
    """`troubles` are all that the scope has now, so its other episodes end."""
    begin_episodes(connection, scope, troubles, operators, now)
    over = episodes.delete().where(episodes.c.scope == scope, episodes.c.key.not_in(troubles))
    for episode in connection.execute(over.returning(episodes)).all():
        message = Message(
            "resolved", f"Resolved: {episode.subject}", f"It began at {episode.since:%Y-%m-%d %H:%M} UTC."
        )
        for name in operators if episode.told and episode.tell_end else ():
            enqueue(connection, message, name, now)
