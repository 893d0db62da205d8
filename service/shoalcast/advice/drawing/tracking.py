"""Following a ground from one day, run and revision to the next."""

from collections.abc import Iterator, Mapping, Sequence

from shoalcast.advice.grounds import ChangeStatus, Ground, GroundChange
from shoalcast.core.shapes import bearing, compass_point, distance_nm

Days = Mapping[int, Sequence[Ground]]
"""Another run's grounds, by the lead that their day has in the new run."""
_Matches = list[tuple[int, Ground]]
"""Places among the new grounds, each with an earlier ground that it may be."""

MOVED_MILES = 10
CHANGED_PROBABILITY = 0.05


def track(
    by_lead: Sequence[Sequence[Ground]], revisions: Sequence[Days], yesterday: Days, columns: int, unused: Iterator[int]
) -> list[list[Ground]]:
    """Numbers the grounds, and says how each differs from the previous issue's forecast for the same day."""
    tracked: list[list[Ground]] = []
    for lead, found in enumerate(by_lead):
        same_day = _matches(found, yesterday.get(lead, []), columns)
        eve = tracked[-1] if lead else yesterday.get(-1, [])
        # The day before comes first, or numbers given at far leads would displace those that the fleet is using.
        earlier = (eve, None) if lead else (None, eve)
        ids: dict[int, str] = {}
        for known in (*(run.get(lead, []) for run in revisions), *earlier):
            taken = set(ids.values())
            matches = same_day if known is None else _matches(found, known, columns)
            free = [(place, other) for place, other in matches if place not in ids and other.id not in taken]
            ids |= {place: other.id for place, other in _one_to_one(free).items()}
        before = _one_to_one(same_day)
        tracked.append([])
        for place, ground in enumerate(found):
            change = _change(ground, before.get(place)) if lead in yesterday else ground.change
            tracked[-1].append(ground.model_copy(update={"id": ids.get(place) or f"G{next(unused)}", "change": change}))
    return tracked


def _matches(found: Sequence[Ground], known: Sequence[Ground], columns: int) -> _Matches:
    """Likeliest first: those of one kind, and then by the share of cells in common or by neighbouring best cells."""
    owners = {cell: index for index, other in enumerate(known) for cell in other.cells}
    # Two spare columns, so that no step leads from one edge to the other.
    peaks = {other.cells[0] + other.cells[0] // columns * 2: index for index, other in enumerate(known)}
    steps = [north * (columns + 2) + east for north in (-1, 0, 1) for east in (-1, 0, 1)]
    candidates = []
    for place, ground in enumerate(found if known else ()):
        cells, peak = ground.cells, ground.cells[0] + ground.cells[0] // columns * 2
        held = list(map(owners.get, cells))
        for index in {*held, *[peaks.get(peak + step) for step in steps]}:
            if index is not None:
                shared = held.count(index)
                overlap = shared / (len(cells) + len(known[index].cells) - shared)
                candidates.append((ground.kind != known[index].kind, -overlap, place, index))
    return [(place, known[index]) for *_, place, index in sorted(candidates)]


def _one_to_one(matches: _Matches) -> dict[int, Ground]:
    paired, used = {}, set()
    for place, other in matches:
        if place not in paired and other.rank not in used:
            paired[place] = other
            used.add(other.rank)
    return paired


def _change(ground: Ground, before: Ground | None) -> GroundChange:
    if before is None:
        return GroundChange(status="new", text="new", moved_nm=None, probability=None)
    route = (before.lat, before.lon, ground.lat, ground.lon)
    miles, rise = (
        round(distance_nm(*route)) if route[:2] != route[2:] else 0,
        round(ground.probability - before.probability, 4),
    )
    said: dict[ChangeStatus, str] = {}
    if miles >= MOVED_MILES:
        said["moved"] = f"moved {miles} nm {compass_point(bearing(*route))}"
    if abs(rise) >= CHANGED_PROBABILITY:
        said["stronger" if rise > 0 else "weaker"] = f"{'up' if rise > 0 else 'down'} from {before.probability:.0%}"
    said = said or {"steady": "steady"}
    return GroundChange(status=next(iter(said)), text=", ".join(said.values()), moved_nm=miles, probability=rise)
