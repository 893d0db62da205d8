"""When a new field or record counts as known."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Arrivals:
    """Data is history loaded in bulk, and known from its due date, unless the service was looking when it fell due.

    Then it is live: forecasts have gone out without it, so it is known from its arrival.
    """

    today: date
    watched: tuple[date, date] | None = None
    """The first and last days on which the service tried to issue that day's forecast."""

    def is_live(self, due: date) -> bool:
        if self.watched is None:
            return False
        first, last = self.watched
        return first <= due <= last or (due >= self.today and (self.today - last).days <= 1)

    def known_on(self, due: date) -> date:
        return max(due, self.today) if self.is_live(due) else due

    def since(self, day: date) -> "Arrivals":
        """For something that the service began to look for on `day`."""
        return Arrivals(self.today, self.watched and (max(self.watched[0], day), self.watched[1]))
