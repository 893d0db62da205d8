"""Which grounds a boat can get to, and on which day."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shoalcast.advice.archive.runs import Run
from shoalcast.advice.grounds import SCOUTING, AdvisedGround, Ground
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.shapes import bearing, distance_nm


@dataclass(frozen=True)
class Boat:
    lat: float
    lon: float
    speed: float | None = None
    """Knots."""
    range_nm: float | None = None
    """One way."""

    def __post_init__(self) -> None:
        if not (abs(self.lat) <= 90 and -180 <= self.lon <= 360):
            raise ShoalcastError("A position has a latitude of -90 to 90 and a longitude of -180 to 360.")
        if self.speed is not None and not 0.1 <= self.speed <= 100:
            raise ShoalcastError("Give a speed of 0.1 to 100 knots.")
        if self.range_nm is not None and not self.range_nm > 0:
            raise ShoalcastError("Give a range above 0 nautical miles.")


def within_reach(
    days: Mapping[int, Sequence[Ground]], run: Run, boat: Boat, head_start_hours: float
) -> list[AdvisedGround]:
    """Each ground as forecast for the day of arrival, best first. The boat leaves that long before the first day."""
    first = min(days)
    reached: dict[str, AdvisedGround] = {}
    for lead, grounds in days.items():
        for ground in grounds:
            route = (boat.lat, boat.lon, ground.lat, ground.lon)
            miles = distance_nm(*route)
            hours = miles / boat.speed if boat.speed else 0
            if lead == first + max(0, (hours - head_start_hours) // 24) and miles <= (boat.range_nm or miles):
                passage: dict[str, float | None] = {"distance_nm": round(miles, 1), "bearing": bearing(*route)}
                passage["hours"] = round(hours, 1) if boat.speed else None
                reached.setdefault(ground.id, ground.describe(run).model_copy(update=passage))
    # Ranks weigh evidence that the probability does not. Of two days' grounds of one rank, the nearer comes first.
    ranked = sorted(reached.values(), key=lambda one: (one.kind == SCOUTING, one.rank, one.distance_nm))
    return [ground.model_copy(update={"rank": rank}) for rank, ground in enumerate(ranked, 1)]
