"""Reading a logbook: its hauls, and a reason for every line that is not one."""

from dataclasses import dataclass, fields
from datetime import date

import numpy as np

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.records import Hauls
from shoalcast.logbooks.readers.conventions import Conventions
from shoalcast.logbooks.readers.hauls import read_hauls
from shoalcast.logbooks.readers.layout import NoTableError, Table, find_tables
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.logbooks.readers.positions import outside_note
from shoalcast.logbooks.readers.selection import select_rows, select_sheets
from shoalcast.logbooks.readers.sheets import read_sheets
from shoalcast.logbooks.readers.species import check_one_species


@dataclass(frozen=True)
class Rejection:
    line: int
    """As an editor or Excel counts."""
    sheet: str | None
    reason: str


@dataclass(frozen=True)
class Logbook:
    hauls: Hauls
    """In the file's order. Equal rows are separate hauls."""
    rejected: list[Rejection]
    filtered: int
    """Rows left out by --where."""
    columns: dict[str, str]
    """The header that was read for each role."""
    notes: list[str]
    effort_in_hours: bool | None
    """False for effort that is kept as written, and None if there is none."""


def read_logbook(
    content: bytes, options: ImportOptions, *, today: date, day_starts: int = 0, grid: Grid | None = None
) -> Logbook:
    """From text or a workbook. A haul before the hour `day_starts` counts for the day before."""
    tables, notes = _tables(content, options)
    conventions = Conventions(tables, options, today)
    chosen = select_rows(tables, options.where)
    parts, rejected, accepted, timed = [], [], [], []
    for table in chosen:
        reading = read_hauls(table, conventions, day_starts)
        good = np.ones(len(table.rows), dtype=bool)
        good[list(reading.faults)] = False
        parts.append(reading.hauls[good])
        timed += [] if reading.effort_in_hours is None else [reading.effort_in_hours]
        accepted.append(table.keeping(good.tolist()))
        rejected += [Rejection(table.lines[at], table.sheet.name, why) for at, why in sorted(reading.faults.items())]
        if unread := reading.effort_faults:
            at, why = next(iter(unread.items()))
            notes.append(f"Effort was left empty in {len(unread):,} row(s). On line {table.lines[at]}, {why}.")
    check_one_species([table for table in accepted if table.rows], options)
    hauls = Hauls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(Hauls)))
    if grid and (note := outside_note(hauls.lat, hauls.lon, grid)):
        notes.append(note)
    filtered = sum(len(table.rows) for table in tables) - sum(len(table.rows) for table in chosen)
    return Logbook(hauls, rejected, filtered, _columns_used(tables), notes, all(timed) if timed else None)


def _tables(content: bytes, options: ImportOptions) -> tuple[list[Table], list[str]]:
    tables: list[Table] = []
    skipped = []
    for sheet in select_sheets(read_sheets(content, options.encoding), options.sheet):
        try:
            tables += find_tables(sheet, options.columns)
        except ShoalcastError as error:
            if sheet.name is None:
                raise ShoalcastError(f"The file cannot be read as a logbook. {error}") from error
            if not isinstance(error, NoTableError):
                raise ShoalcastError(f"Sheet '{sheet.name}': {error}") from error
            skipped.append(f"Sheet '{sheet.name}' was skipped. {error}")
    if not tables:
        raise ShoalcastError(" ".join(["No sheet holds a logbook.", *skipped[:5]]))
    return tables, skipped


def _columns_used(tables: list[Table]) -> dict[str, str]:
    used: dict[str, dict[str, None]] = {}
    for table in tables:
        for role, index in table.roles.items():
            used.setdefault(role, {})[table.names[index]] = None
    return {role: ", ".join(names) for role, names in used.items()}
