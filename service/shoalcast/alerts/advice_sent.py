"""What a subscriber has been told. Only sending changes it, so news that was never sent is news still."""

from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from shoalcast.alerts.tables import subscriptions


@dataclass(frozen=True)
class Mention:
    """A ground as a message gave it."""

    id: str
    day: date
    run_id: int
    issue_date: date
    lat: float
    lon: float
    probability: float
    grid: str
    cells: list[int]
    cancelled: bool = False
    doubtful: bool = False
    """A message about it was tried, and may or may not have arrived."""
    kind: str | None = None
    expected: float | None = None
    expected_low: float | None = None
    expected_high: float | None = None
    expected_per: str | None = None

    @property
    def key(self) -> tuple[str, date, int]:
        return self.id, self.day, self.run_id


@dataclass(frozen=True)
class AdviceSent:
    advised: list[Mention] = field(default_factory=list)
    """Each ground that may have reached them, for each day that it was given for."""
    followed: list[Mention] | None = None
    """The grounds that change alerts are measured from. None in a message that leaves them as they are."""

    def dump(self) -> dict[str, Any]:
        stored = _adapter().dump_python(self, mode="json")
        return {name: mentions for name, mentions in stored.items() if mentions is not None}

    @staticmethod
    def load(stored: dict[str, Any]) -> "AdviceSent":
        return _adapter().validate_python(stored)

    def after(self, news: "AdviceSent", today: date, *, arrived: bool) -> "AdviceSent":
        """Until a message is known to have arrived, its advice counts as heard and its retractions do not."""
        told = [one if arrived else replace(one, cancelled=False) for one in news.advised]
        # A fishing day can end two days after the UTC day of that name.
        advised = {one.key: one for one in (*self.advised, *told) if (today - one.day).days <= 2}
        followed = self.followed if news.followed is None else news.followed
        if news.followed is not None and not arrived:
            before = self.followed or []
            either = {one.id: one for one in (*before, *news.followed)}.values()
            followed = [
                one if one in before and one in news.followed else replace(one, doubtful=True) for one in either
            ]
        return AdviceSent(list(advised.values()), followed)


@cache
def _adapter() -> TypeAdapter[AdviceSent]:
    return TypeAdapter(AdviceSent)


def read_advice_sent(connection: Connection, subscription_id: int) -> AdviceSent:
    stored = select(subscriptions.c.heard).where(subscriptions.c.id == subscription_id)
    return AdviceSent.load(connection.execute(stored).scalar_one())


def record_sending(
    connection: Connection, subscription_id: int, news: AdviceSent, today: date, *, arrived: bool
) -> None:
    heard = read_advice_sent(connection, subscription_id).after(news, today, arrived=arrived)
    connection.execute(subscriptions.update().where(subscriptions.c.id == subscription_id).values(heard=heard.dump()))
