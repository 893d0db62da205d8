"""Following a ground from one day, run and revision to the next."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from shoalcast.products.grounds import Ground
from shoalcast.products.shapes import bearing, compass_point, distance_nm

Days = Mapping[int, Sequence[Ground]]
"""Another run's grounds, by the lead that their day has in the new run."""

MOVED_MILES = 10
CHANGED_PROBABILITY = 0.05


def track(
    by_lead: Sequence[Sequence[Ground]], revisions: Sequence[Days], yesterday: Days, columns: int, unused: Iterator[int]
) -> None:
    """Numbers the grounds, and says how each differs from the previous issue's forecast for the same day."""
    for lead, found in enumerate(by_lead):
        same_day = yesterday.get(lead, [])
        # The day before comes first, or numbers given at far leads would displace those that the fleet is using.
        earlier = (by_lead[lead - 1], same_day) if lead else (same_day, yesterday.get(-1, []))
        for known in (*(run.get(lead, []) for run in revisions), *earlier):
            taken, nameless = {ground.number for ground in found}, [ground for ground in found if not ground.number]
            for place, other in _pair(nameless, [one for one in known if one.number not in taken], columns).items():
                nameless[place].number = other.number
        before = _pair(found, same_day, columns)
        for place, ground in enumerate(found):
            ground.number = ground.number or next(unused)
            ground.change = _change(ground, before.get(place), compared=lead in yesterday)


def _pair(found: Sequence[Ground], known: Sequence[Ground], columns: int) -> dict[int, Ground]:
    """By place in `found`. Pairs go by the share of cells in common; failing any, by neighbouring best cells."""
    candidates = []
    for place, ground in enumerate(found):
        cells, (row, column) = set(ground.cells), divmod(ground.cells[0], columns)
        for index, other in enumerate(known):
            shared = len(cells.intersection(other.cells))
            if shared or max(abs(other.cells[0] // columns - row), abs(other.cells[0] % columns - column)) <= 1:
                candidates.append((-shared / (len(cells) + len(other.cells) - shared), place, index))
    paired: dict[int, int] = {}
    for _, place, index in sorted(candidates):
        if place not in paired and index not in paired.values():
            paired[place] = index
    return {place: known[index] for place, index in paired.items()}


def _change(ground: Ground, before: Ground | None, *, compared: bool) -> dict[str, Any]:
    if before is None:
        status, text = ("new", "new") if compared else ("first", "first forecast for this day")
        return {"status": status, "text": text, "moved_nm": None, "probability": None}
    route = (before.lat, before.lon, ground.lat, ground.lon)
    miles, rise = round(distance_nm(*route)), round(ground.probability - before.probability, 4)
    said = {"moved": f"moved {miles} nm {compass_point(bearing(*route))}"} if miles >= MOVED_MILES else {}
    if abs(rise) >= CHANGED_PROBABILITY:
        said["stronger" if rise > 0 else "weaker"] = f"{'up' if rise > 0 else 'down'} from {before.probability:.0%}"
    said = said or {"steady": "steady"}
    return {"status": next(iter(said)), "text": ", ".join(said.values()), "moved_nm": miles, "probability": rise}
