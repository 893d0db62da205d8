"""A fishery's catch records. A correction is a new row that names the one it replaces."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, func, select

from shoalcast.core.arrays import Bools, Ints
from shoalcast.core.arrivals import Arrivals
from shoalcast.core.records import Hauls, Records
from shoalcast.core.results import Result
from shoalcast.core.times import NEVER, to_date
from shoalcast.db.bulk import insert_many
from shoalcast.db.days import DayNumber
from shoalcast.logbooks.history import read_log
from shoalcast.logbooks.reconcile import Changes, reconcile
from shoalcast.logbooks.tables import catches, imports

_COLUMNS = ("import_id", "day", "lat", "lon", "catch_kg", "vessel", "effort", "known_on", "live", "replaces_id")


@dataclass(frozen=True)
class Delivery:
    """Where some hauls came from."""

    file: str
    digest: str
    options: Mapping[str, Any]
    rejected: int = 0
    effort_in_hours: bool | None = None
    """False for effort that is kept as written, and None if there is none."""


class RowCounts(Result):
    imported: int
    duplicates: int
    corrected: int
    rejected: int


@dataclass(frozen=True)
class _Held:
    ids: Ints
    import_ids: Ints
    records: Records

    def __getitem__(self, chosen: Bools) -> "_Held":
        return _Held(self.ids[chosen], self.import_ids[chosen], self.records[chosen])


def read_records(connection: Connection, fishery: str, *, through: int | None = None) -> Records:
    """Every version of every haul, from the imports and undos up to the one with id `through`."""
    return _read(connection, fishery, through).records


def _read(connection: Connection, fishery: str, through: int | None, *where: ColumnElement[bool]) -> _Held:
    """`where` must choose all of a haul's versions or none."""
    wanted = [imports.c.fishery == fishery, *([] if through is None else [imports.c.id <= through])]
    columns = (
        (catches.c.id, np.int64),
        (catches.c.import_id, np.int64),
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
    mine = catches.c.import_id.in_(select(imports.c.id).where(*wanted))
    # Straight from the driver into arrays: every daily run reads the whole logbook.
    result = connection.execute(select(*(column for column, _ in columns)).where(mine, *where).order_by(catches.c.id))
    table = np.array(result.cursor.fetchall(), [(f"c{place}", kind) for place, (_, kind) in enumerate(columns)])
    result.close()
    ids, import_ids, replaces, day, lat, lon, catch, vessel, effort, known_from, live = (
        table[f"c{place}"].copy() for place in range(len(columns))
    )
    records = Records(day, lat, lon, catch, vessel, effort, known_from, np.full(len(ids), NEVER), live)
    undos = connection.scalars(select(imports.c.undoes_id).where(*wanted, imports.c.undoes_id.is_not(None))).all()
    undone = np.isin(import_ids, undos)
    _link_versions(records, np.where(replaces > 0, np.searchsorted(ids, replaces), -1), undone)
    held = _Held(ids, import_ids, records)
    return held[~undone] if undos else held


def _link_versions(records: Records, replaced: Ints, undone: Bools) -> None:
    """Ends each version on the day that the next became known, passing over undone ones. Changes `records`."""
    later = np.flatnonzero((replaced >= 0) & ~undone)
    earlier = replaced[later]
    while (passed := undone[earlier] & (replaced[earlier] >= 0)).any():
        earlier[passed] = replaced[earlier[passed]]
    # A correction of nothing but undone rows is the haul's first report: history in bulk, if the undone one was.
    first, withdrawn = later[undone[earlier]], earlier[undone[earlier]]
    records.live[first] = records.live[withdrawn]
    records.known_from[first] = records.known_from[np.where(records.live[first], first, withdrawn)]
    records.known_until[earlier] = records.known_from[later]


def newest_import(connection: Connection, fishery: str) -> Row[Any] | None:
    """The last import or undo, whose id names the records as they are now. None while no import stands."""
    log = read_log(connection, fishery)
    return log.entries[-1] if log.standing() else None


def effort_is_timed(connection: Connection, fishery: str) -> bool:
    """Whether efforts are hours: some standing import says so, and none says otherwise."""
    return {entry.effort_in_hours for entry in read_log(connection, fishery).standing()} - {None} == {True}


def compare(connection: Connection, fishery: str, hauls: Hauls, delivery: Delivery) -> Changes:
    """What storing `hauls` would change in the current records."""
    if read_log(connection, fishery).holds(delivery.digest, delivery.options):
        return Changes({}, len(hauls))
    return reconcile(_current(connection, fishery, hauls).records, hauls)


def _current(connection: Connection, fishery: str, hauls: Hauls) -> _Held:
    """On the days of `hauls`. A haul's versions share its day, so no other days need be read."""
    first, last = map(to_date, (hauls.day.min(), hauls.day.max()) if len(hauls) else (0, 0))
    held = _read(connection, fishery, None, catches.c.day.between(first, last))
    return held[(held.records.known_until == NEVER) & np.isin(held.records.day, hauls.day)]


def _repeated_imports(held: _Held, hauls: Hauls, changes: Changes) -> list[int]:
    """Those that hold a record which `hauls` repeats, and which is therefore not stored a second time."""
    repeats = hauls[np.delete(np.arange(len(hauls)), list(changes.added))]
    without_effort = replace(held.records, effort=np.full(len(held.ids), np.nan))
    others = list(reconcile(repeats, without_effort).added)
    return np.unique(np.delete(held.import_ids, others)).tolist()


def store_hauls(
    connection: Connection,
    fishery: str,
    hauls: Hauls,
    delivery: Delivery,
    delay: int,
    arrivals: Arrivals,
    now: datetime,
) -> RowCounts:
    """The caller holds the fishery's lock."""
    # An old file that is sent again must not undo the corrections made since.
    if not len(hauls) or read_log(connection, fishery).holds(delivery.digest, delivery.options):
        return _counts(Changes({}, len(hauls)), delivery)
    held = _current(connection, fishery, hauls)
    changes = reconcile(held.records, hauls)
    counts, related = _counts(changes, delivery), _repeated_imports(held, hauls, changes)
    entry = vars(delivery) | {"options": dict(delivery.options), "counts": counts.model_dump()}
    del entry["rejected"]
    import_id = connection.scalar(
        imports.insert().values(fishery=fishery, imported_at=now, related=related, **entry).returning(imports.c.id)
    )
    new, rows = hauls[np.array(list(changes.added), np.int64)], []
    effort = np.where(np.isnan(new.effort), np.array(None), new.effort)
    columns = (new.day, new.lat, new.lon, new.catch, new.vessel, effort)
    for old, number, *haul in zip(changes.added.values(), *(column.tolist() for column in columns), strict=True):
        day = to_date(number)
        due = day + timedelta(delay)
        if old is None:
            rows.append((import_id, day, *haul, arrivals.known_on(due), arrivals.is_live(due), None))
        else:
            rows.append((import_id, day, *haul, max(due, arrivals.today), False, int(held.ids[old])))
    insert_many(connection, catches, _COLUMNS, rows)
    return counts


def _counts(changes: Changes, delivery: Delivery) -> RowCounts:
    imported = len(changes.added) - changes.corrected
    return RowCounts(
        imported=imported, duplicates=changes.duplicates, corrected=changes.corrected, rejected=delivery.rejected
    )
