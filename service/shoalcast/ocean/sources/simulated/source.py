"""The simulated ocean as a source of history and forecasts."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Field, Period
from shoalcast.core.times import EPOCH, LEADS, day_number, to_date
from shoalcast.ocean.sources.base import Batch, Request
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean

ORIGIN = "simulated"
_HISTORY_DAYS = 3 * 365 + 1
_BATCH_VALUES = 2**23


@dataclass(frozen=True)
class SimulatedSource:
    seed: int = 0

    @property
    def has_forecast(self) -> bool:
        return True

    @property
    def credit(self) -> str:
        return "Simulated data: this is not the real ocean. Do not use it for fishing or navigation."

    def fetch(self, request: Request) -> Iterator[Batch]:
        if request.depths is not None:
            raise ShoalcastError(
                f"The simulated ocean has only a surface. Remove the depths from '{request.variable.name}'."
            )
        if request.variable.name == "depth":
            if not request.held:
                yield Batch(self._fields(request, [day_number(EPOCH)], Period.STATIC))
            return
        history, ahead = _days_wanted(request)
        step = max(1, _BATCH_VALUES // request.grid.size)
        for first in range(0, len(history), step):
            days = history[first : first + step]
            yield Batch(self._fields(request, days), progress=(first + len(days)) / (len(history) + len(ahead)))
        if ahead:
            memo = {"issued": request.today.isoformat(), "days": sorted([*_delivered(request), *ahead])}
            yield Batch(self._fields(request, ahead, issued=request.today), memo=memo)

    def _fields(
        self, request: Request, days: list[int], period: Period = Period.DAY, issued: date | None = None
    ) -> list[Field]:
        grid, run = request.grid, None if issued is None else day_number(issued)
        stack = SimulatedOcean(self.seed).values(request.variable.name, grid.lats, grid.lons, np.array(days), run)
        return [
            Field(values, ORIGIN, f"seed {self.seed}", period, to_date(day), issued)
            for day, values in zip(days, stack, strict=True)
        ]


def _days_wanted(request: Request) -> tuple[list[int], list[int]]:
    """The days of history, and the days to forecast."""
    today = day_number(request.today)
    end = min(today + LEADS[-1], day_number(request.end or date.max))
    start = request.start or min(request.held, default=to_date(min(today, end) - _HISTORY_DAYS))
    days = [day for day in range(day_number(start), end + 1) if to_date(day) not in request.held]
    newest, delivered = today - request.latency_days, _delivered(request)
    return [day for day in days if day <= newest], [day for day in days if day > newest and day not in delivered]


def _delivered(request: Request) -> list[int]:
    """The days whose forecast of today is already stored."""
    return request.memo["days"] if request.memo.get("issued") == request.today.isoformat() else []
