"""One variable on one day, on a region's grid."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from shoalcast.core.arrays import Floats
from shoalcast.core.times import EPOCH, month_end

CLIMATOLOGY_YEAR = 2000


class Period(StrEnum):
    DAY = "day"
    MONTH = "month"
    CLIMATOLOGY = "climatology"
    """A calendar month of any year."""
    STATIC = "static"

    def last_day(self, first: date) -> date:
        return month_end(first) if self in (Period.MONTH, Period.CLIMATOLOGY) else first


@dataclass(frozen=True)
class Field:
    values: Floats
    """float32 in the variable's own units; NaN on land and where missing."""
    origin: str
    """The file or dataset that it came from."""
    version: str
    period: Period = Period.STATIC
    day: date = EPOCH
    """The period's first UTC day. A climatology's months are dated in `CLIMATOLOGY_YEAR`."""
    issued: date | None = None
    """Set for a forecast: the UTC day of the source's run that made it."""
    note: str = ""
    """Anything done to the values that a reader should know of, such as an offset."""

    @property
    def last_day(self) -> date:
        return self.period.last_day(self.day)
