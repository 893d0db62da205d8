"""Who wants to hear of which grounds."""

from datetime import datetime
from zoneinfo import ZoneInfo

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, select

from shoalcast.access.tables import tokens
from shoalcast.advice.reach import Boat
from shoalcast.alerts.tables import subscriptions
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import Result
from shoalcast.core.shapes import distance_nm


class Interest(Result):
    probability: float = Field(default=0.5, description="Only grounds with at least this chance.")
    area: tuple[float, float, float, float] | None = Field(default=None, description="West, south, east and north.")
    lat: float | None = None
    lon: float | None = None
    range_nm: float | None = Field(default=None, description="One way, from the port or position.")
    changes: bool = Field(default=True, description="Whether to tell of new, moved and faded grounds.")
    bulletin_hour: int | None = Field(default=None, description="The local hour of the daily bulletin, if any.")
    timezone: str | None = Field(default=None, description="For that hour. The fishery's if left out.")

    def check(self) -> None:
        if not 0 <= self.probability < 1:
            raise ShoalcastError("Give a probability from 0 to below 1, such as 0.6 for 60%.")
        if self.area:
            west, south, east, north = self.area
            if not (-90 <= south < north <= 90 and west != east and -180 <= west <= 360 and -180 <= east <= 360):
                raise ShoalcastError("An area is west, south, east and north in degrees, with south below north.")
        if self.range_nm is not None and not self.range_nm <= 20_000:
            raise ShoalcastError("Give a range of at most 20,000 nautical miles.")
        if self.bulletin_hour is None and not self.changes:
            raise ShoalcastError("With no change alerts and no bulletin hour, nothing would be sent. Ask for one.")
        if self.bulletin_hour not in (None, *range(24)):
            raise ShoalcastError("Give a bulletin hour from 0 to 23.")
        try:
            if self.timezone is not None:
                ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError) as error:
            raise ShoalcastError("The time zone is unknown. Give one such as Asia/Tokyo.") from error

    @property
    def start(self) -> Boat | None:
        return None if self.lat is None or self.lon is None else Boat(self.lat, self.lon)

    def covers(self, lat: float, lon: float) -> bool:
        if self.area:
            west, south, east, north = self.area
            if not (south <= lat <= north and (lon - west) % 360 <= ((east - west) % 360 or 360)):
                return False
        if self.range_nm and (start := self.start):
            return distance_nm(start.lat, start.lon, lat, lon) <= self.range_nm
        return True


class _Subscriber(Result):
    id: int
    fishery: str
    destination: str
    author: str
    created_at: datetime


class Subscription(Interest, _Subscriber):
    """Who is told, and of which grounds."""


def live_subscriptions(connection: Connection, *where: ColumnElement[bool]) -> list[Subscription]:
    """One that was made with a token lasts only as long as the token."""
    query = select(*(subscriptions.c[name] for name in Subscription.model_fields)).outerjoin(tokens)
    query = query.where(subscriptions.c.ended_at.is_(None), tokens.c.revoked_at.is_(None), *where)
    return [Subscription(**row._asdict()) for row in connection.execute(query.order_by(subscriptions.c.id))]
