"""How each fishery's day ended, so that a day without a forecast is still explained."""

from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select

from shoalcast.core.arrivals import Arrivals
from shoalcast.ledger.tables import ledger


class State(StrEnum):
    WAITING = "waiting"
    PUBLISHED = "published"
    DEGRADED = "degraded"
    WITHHELD = "withheld"
    OUT_OF_SEASON = "out of season"
    NO_MODEL = "no model"
    FAILED = "failed"


ISSUED = (State.PUBLISHED, State.DEGRADED)
_WATCHED = select(func.min(ledger.c.issue_date), func.max(ledger.c.issue_date)).where(
    ledger.c.fishery.in_(bindparam("fisheries")),
    ledger.c.on_time,
    ledger.c.issue_date.between(bindparam("since"), bindparam("until")),
)


def record(connection: Connection, fishery: str, issue_date: date, state: State, detail: str, now: datetime) -> None:
    """What was published stays published, and a later day does not rewrite what went out on time."""
    on_time = issue_date == now.date()
    values = {"state": state, "detail": detail, "updated_at": now}
    if not (earlier := entries(connection, fishery, issue_date, issue_date)):
        connection.execute(ledger.insert().values(fishery=fishery, issue_date=issue_date, on_time=on_time, **values))
    elif earlier[0].state not in ISSUED or (state in ISSUED and on_time):
        that_day = (ledger.c.fishery == fishery, ledger.c.issue_date == issue_date)
        connection.execute(ledger.update().where(*that_day).values(values))


def entries(connection: Connection, fishery: str, start: date, end: date) -> Sequence[Row[Any]]:
    query = select(ledger).where(ledger.c.fishery == fishery, ledger.c.issue_date.between(start, end))
    return connection.execute(query.order_by(ledger.c.issue_date)).all()


def arrivals(connection: Connection, fisheries: Collection[str], today: date) -> Arrivals:
    """Which days these fisheries' forecasts were being looked after on the day itself."""
    # Today is looked at last, so that a restart does not make a gap's worth of history look live.
    for since, until in ((date.min, today - timedelta(1)), (today, today)):
        first, last = connection.execute(_WATCHED, {"fisheries": list(fisheries), "since": since, "until": until}).one()
        if first:
            return Arrivals(today, (first, last))
    return Arrivals(today)
