"""Each catch record beside each forecast that was out for it."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from shoalcast.advice.archive.runs import Kind, Run, read_probability
from shoalcast.advice.archive.tables import forecasts, runs
from shoalcast.advice.grounds import read_grounds
from shoalcast.core.arrays import Ints
from shoalcast.core.records import Hauls
from shoalcast.core.times import LEADS, day_number
from shoalcast.learners.worth import best_points, within_reach
from shoalcast.monitoring.tables import scored_months

FORMAT = "2"
"""Of pairs and of the figures made from them. Marks carry it, so what was stored in another is scored again."""
OURS, BASELINES = "probability", ("climatology", "recent_catches", "booster")
NEAR = {name: f"near_{name}" for name in (OURS, *BASELINES)}
"""For each forecast, the column that says whether a high catch was near one of its five best grounds."""
PAIR = np.dtype(
    [
        *((name, "<i4") for name in ("day", "lead", "version")),
        ("vessel", "<i8"),
        *((name, "?") for name in ("high", "inside", *NEAR.values())),
        *((name, "<f8") for name in (OURS, *BASELINES, "base_rate", "amount", "effort", "area")),
    ]
)
"""No position is kept. `vessel` is 0 where the logbook names none. `probability` is NaN in closed water, and `booster`
for a model that has none."""
Pairs = NDArray[np.void]


@dataclass(frozen=True)
class Standing:
    """The run whose forecast for a fishing day is scored."""

    day: int
    lead: int
    run_id: int
    model_id: int


def standing_forecasts(
    connection: Connection, fishery: str, hindcast: bool, days: Sequence[int], day_starts: Callable[[int], datetime]
) -> Iterator[Standing]:
    """For each of these fishing days, and each lead."""
    query = select(runs.c.id, runs.c.issue_date, runs.c.published_at, forecasts.c.model_id).join_from(runs, forecasts)
    query = query.where(runs.c.fishery == fishery, runs.c.kind == (Kind.HINDCAST if hindcast else Kind.ISSUED))
    revisions = defaultdict(list)
    for row in connection.execute(query.order_by(runs.c.revision)):
        revisions[day_number(row.issue_date)].append(row)
    for day in days:
        for lead in LEADS:
            if (held := revisions.get(day - lead)) and (
                run := held[-1] if hindcast else _advised(held, day_starts(day), day_starts(day + 1))
            ):
                yield Standing(day, lead, run.id, run.model_id)


def _advised(revisions: Sequence[Any], start: datetime, end: datetime) -> Any:
    """The revision that stood when the day began, or else the first, if it came out before the day was over."""
    stood = [run for run in revisions if run.published_at <= start]
    return stood[-1] if stood else revisions[0] if revisions[0].published_at < end else None


def look_up(connection: Connection, run: Run, pairs: Pairs, hauls: Hauls, cells: Ints) -> Pairs:
    """`pairs`, with what the run said of each one's haul and cell at its lead."""
    leads, place = np.unique(pairs["lead"], return_inverse=True)
    wanted = leads.tolist()
    advised = read_probability(connection, run, wanted).reshape(len(leads), -1)
    inside, points = np.zeros(advised.shape, bool), []
    for layer, grounds in zip(inside, read_grounds(connection, run, wanted).values(), strict=True):
        layer[[cell for ground in grounds for cell in ground.cells]] = True
        points.append(best_points([ground.lat for ground in grounds], [ground.lon for ground in grounds]))
    pairs[OURS], pairs["inside"] = advised[place, cells], inside[place, cells]
    pairs[NEAR[OURS]] = pairs["high"] & within_reach(hauls.lat, hauls.lon, np.array(points)[place])
    pairs["area"] = (inside.sum(axis=1) / np.isfinite(advised).sum(axis=1).clip(1))[place]
    return pairs


def _mine(fishery: str, hindcast: bool) -> Any:
    return (scored_months.c.fishery == fishery) & (scored_months.c.hindcast == hindcast)


def month_mark(made_from: bytes) -> str:
    return f"{FORMAT} {hashlib.sha256(made_from).hexdigest()}"


def month_marks(connection: Connection, fishery: str, hindcast: bool) -> dict[date, str]:
    query = select(scored_months.c.month, scored_months.c.mark).where(_mine(fishery, hindcast))
    return {row.month: row.mark for row in connection.execute(query)}


def read_months(connection: Connection, fishery: str, hindcast: bool) -> dict[date, Pairs]:
    """Those of another format are left out."""
    readable = scored_months.c.mark.startswith(f"{FORMAT} ")
    query = select(scored_months.c.month, scored_months.c.pairs).where(_mine(fishery, hindcast), readable)
    return {row.month: np.frombuffer(zlib.decompress(row.pairs), PAIR) for row in connection.execute(query)}


def store_months(
    connection: Connection, fishery: str, hindcast: bool, marks: Mapping[date, str], scored: Mapping[date, Pairs]
) -> None:
    """Replaces the months in `scored`, and drops those that have no mark."""
    stale = scored_months.c.month.in_(list(scored)) | scored_months.c.month.not_in(list(marks))
    connection.execute(scored_months.delete().where(_mine(fishery, hindcast), stale))
    for month, pairs in scored.items():
        row = {"month": month, "mark": marks[month], "pairs": zlib.compress(pairs.tobytes(), 1)}
        connection.execute(scored_months.insert().values(fishery=fishery, hindcast=hindcast, **row))
