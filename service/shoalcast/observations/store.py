"""A fishery's catch records. A correction is a new row that names the one it replaces."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, func, select

from shoalcast.core.arrays import Ints
from shoalcast.core.arrivals import Arrivals
from shoalcast.core.records import Hauls, Records
from shoalcast.core.times import NEVER, to_date
from shoalcast.db.bulk import insert_many
from shoalcast.db.days import DayNumber
from shoalcast.db.tables.logbooks import catches, imports
from shoalcast.observations.reconcile import Changes, reconcile

_COLUMNS = ("import_id", "day", "lat", "lon", "catch_kg", "vessel", "effort", "known_on", "live", "replaces_id")


@dataclass(frozen=True)
class Delivery:
    """Where some hauls came from."""

    file: str
    digest: str
    options: Mapping[str, Any]
    rejected: int = 0


def read_records(connection: Connection, fishery: str, *, through: int | None = None) -> Records:
    """Every version of every haul, from imports up to the one with id `through`."""
    return _read(connection, fishery, through)[1]


def _read(connection: Connection, fishery: str, through: int | None = None) -> tuple[Ints, Records]:
    wanted = select(imports.c.id).where(imports.c.fishery == fishery)
    if through is not None:
        wanted = wanted.where(imports.c.id <= through)
    columns = (
        (catches.c.id, np.int64),
        (func.coalesce(catches.c.replaces_id, 0), np.int64),
        (DayNumber(catches.c.day), np.int64),
        (catches.c.lat, np.float64),
        (catches.c.lon, np.float64),
        (catches.c.catch_kg, np.float64),
        (catches.c.vessel, object),
        (catches.c.effort, np.float64),
        (DayNumber(catches.c.known_on), np.int64),
        (catches.c.live, bool),
    )
    query = select(*(column for column, _ in columns)).where(catches.c.import_id.in_(wanted)).order_by(catches.c.id)
    # Straight from the driver into arrays: every daily run reads the whole logbook.
    result = connection.execute(query)
    table = np.array(result.cursor.fetchall(), [(f"c{place}", kind) for place, (_, kind) in enumerate(columns)])
    result.close()
    ids, replaces, day, lat, lon, catch, vessel, effort, known_from, live = (
        table[f"c{place}"].copy() for place in range(len(columns))
    )
    known_until = np.full(len(ids), NEVER)
    known_until[np.searchsorted(ids, replaces[replaces > 0])] = known_from[replaces > 0]
    return ids, Records(day, lat, lon, catch, vessel, effort, known_from, known_until, live)


def newest_import(connection: Connection, fishery: str) -> Row[Any] | None:
    return connection.execute(
        select(imports).where(imports.c.fishery == fishery).order_by(imports.c.id.desc()).limit(1)
    ).first()


def compare(connection: Connection, fishery: str, hauls: Hauls, delivery: Delivery) -> tuple[Ints, Changes]:
    """The ids of the current records, and what storing `hauls` would change in them."""
    ids, records = _read(connection, fishery)
    # An old file that is sent again must not undo the corrections made since.
    same_file = select(imports.c.options).where(imports.c.fishery == fishery, imports.c.digest == delivery.digest)
    if connection.scalar(same_file.order_by(imports.c.id.desc()).limit(1)) == delivery.options:
        return ids[:0], Changes({}, len(hauls))
    return ids[records.known_until == NEVER], reconcile(records.current(), hauls)


def store_hauls(
    connection: Connection,
    fishery: str,
    hauls: Hauls,
    delivery: Delivery,
    delay: int,
    arrivals: Arrivals,
    now: datetime,
) -> dict[str, int]:
    """Counts of `imported`, `duplicates`, `corrected` and `rejected`. The caller holds the fishery's lock."""
    ids, changes = compare(connection, fishery, hauls, delivery)
    counts = {
        "imported": len(changes.added) - changes.corrected,
        "duplicates": changes.duplicates,
        "corrected": changes.corrected,
        "rejected": delivery.rejected,
    }
    if not changes.added:
        return counts
    entry = {"file": delivery.file, "digest": delivery.digest, "options": dict(delivery.options), "counts": counts}
    import_id = connection.scalar(
        imports.insert().values(fishery=fishery, imported_at=now, **entry).returning(imports.c.id)
    )
    new, rows = hauls[np.array(list(changes.added))], []
    columns = (new.day, new.lat, new.lon, new.catch, new.vessel, np.where(np.isnan(new.effort), None, new.effort))
    for held, number, *haul in zip(changes.added.values(), *(column.tolist() for column in columns), strict=True):
        day = to_date(number)
        due = day + timedelta(delay)
        if held is None:
            rows.append((import_id, day, *haul, arrivals.known_on(due), arrivals.is_live(due), None))
        else:
            rows.append((import_id, day, *haul, max(due, arrivals.today), False, int(ids[held])))
    insert_many(connection, catches, _COLUMNS, rows)
    return counts
