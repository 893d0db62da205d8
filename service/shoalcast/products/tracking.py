"""Following a ground from one day, run and revision to the next."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from shoalcast.core.grid import distance_km
from shoalcast.products.grounds import Ground
from shoalcast.products.shapes import KM_PER_MILE, bearing, compass_point

Days = Mapping[int, Sequence[Ground]]
"""Another run's grounds, by the lead that their day has in the new run."""

MOVED_MILES = 10
CHANGED_PROBABILITY = 0.05


def track(
    by_lead: Sequence[Sequence[Ground]], revisions: Sequence[Days], yesterday: Days, columns: int, unused: Iterator[int]
) -> None:
    """Numbers the grounds, and says how each differs from the previous issue's forecast for the same day."""
    for lead, found in enumerate(by_lead):
        day_before = by_lead[lead - 1] if lead else yesterday.get(-1, [])
        for known in (*(run.get(lead, []) for run in (*revisions, yesterday)), day_before):
            _inherit(found, known, columns)
        before = {ground.number: ground for ground in yesterday.get(lead, [])}
        for ground in found:
            ground.number = ground.number or next(unused)
            ground.change = _change(ground, before.get(ground.number), compared=lead in yesterday)


def _inherit(found: Sequence[Ground], known: Sequence[Ground], columns: int) -> None:
    """Pairs by the share of cells in common. Failing any, best cells that are neighbours make a pair."""
    taken = {ground.number for ground in found}
    free, pairs = [ground for ground in known if ground.number not in taken], []
    for place, ground in enumerate(found):
        if ground.number:
            continue
        cells, (row, column) = set(ground.cells), divmod(ground.cells[0], columns)
        for other in free:
            shared = len(cells.intersection(other.cells))
            if shared or max(abs(other.cells[0] // columns - row), abs(other.cells[0] % columns - column)) <= 1:
                pairs.append((-shared / (len(cells) + len(other.cells) - shared), place, other.number))
    for _, place, number in sorted(pairs):
        if not found[place].number and number not in taken:
            found[place].number = number
            taken.add(number)


def _change(ground: Ground, before: Ground | None, *, compared: bool) -> dict[str, Any]:
    if before is None:
        status, text = ("new", "new") if compared else ("first", "first forecast for this day")
        return {"status": status, "text": text, "moved_nm": None, "probability": None}
    route = (before.lat, before.lon, ground.lat, ground.lon)
    miles, rise = round(float(distance_km(*route)) / KM_PER_MILE), round(ground.probability - before.probability, 4)
    said = {"moved": f"moved {miles} nm {compass_point(bearing(*route))}"} if miles >= MOVED_MILES else {}
    if abs(rise) >= CHANGED_PROBABILITY:
        said["stronger" if rise > 0 else "weaker"] = f"{'up' if rise > 0 else 'down'} from {before.probability:.0%}"
    said = said or {"steady": "steady"}
    return {"status": next(iter(said)), "text": ", ".join(said.values()), "moved_nm": miles, "probability": rise}
