"""Reading a logbook: its hauls, and a reason for every line that is not one."""

import re
from dataclasses import dataclass, field, fields
from datetime import date
from functools import cache, partial
from itertools import compress

import numpy as np

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.records import Hauls
from shoalcast.observations.cells import Parsed, parse_column, plain
from shoalcast.observations.columns import NoTableError, Table, find_tables
from shoalcast.observations.conventions import Conventions
from shoalcast.observations.dates import join_date, read_day, read_hour
from shoalcast.observations.numbers import read_catch, read_effort
from shoalcast.observations.options import ImportOptions
from shoalcast.observations.positions import outside_note, read_positions, split_position, with_minutes_apart
from shoalcast.observations.selection import check_one_species, select_rows, species_of
from shoalcast.observations.tables import Cell, read_sheets, text_of

__all__ = ["ImportOptions", "Logbook", "Rejection", "read_logbook"]

_TOTAL = re.compile(r"(?:\b(?:grand |sub[- ]?)?(?:total(?:s|t|es)?|sum|suma|somme)\b|[合总總小][计計]):?")
_A_TOTAL = "this is a total, not a haul"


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
    rejected: list[Rejection] = field(default_factory=list)
    filtered: int = 0
    """Rows left out by --where."""
    columns: dict[str, str] = field(default_factory=dict)
    """The header that was read for each role."""
    notes: list[str] = field(default_factory=list)


def read_logbook(
    content: bytes, options: ImportOptions, *, today: date, day_starts: int = 0, grid: Grid | None = None
) -> Logbook:
    """Reads CSV or XLSX, whichever the content is. A haul before the hour `day_starts` counts for the day before."""
    tables, notes = _tables(content, options)
    conventions = Conventions(tables, options, today)
    chosen = select_rows(tables, options.where)
    parts, rejected, species_column = [], [], ""
    species: set[Cell] = set()
    for table in chosen:
        hauls, faults = _read_table(table, conventions, options, today, day_starts, notes)
        accepted = np.ones(len(table.rows), dtype=bool)
        accepted[list(faults)] = False
        parts.append(hauls[accepted])
        rejected += [Rejection(table.lines[place], table.sheet.name, faults[place]) for place in sorted(faults)]
        name, cells = species_of(table, options.where)
        species_column = species_column or name
        species.update(compress(cells, accepted))
    check_one_species(species_column, species)
    hauls = Hauls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(Hauls)))
    if grid and (note := outside_note(hauls.lat, hauls.lon, grid)):
        notes.append(note)
    filtered = sum(len(table.rows) for table in tables) - sum(len(table.rows) for table in chosen)
    return Logbook(hauls, rejected, filtered, _columns_used(tables), notes)


def _tables(content: bytes, options: ImportOptions) -> tuple[list[Table], list[str]]:
    tables: list[Table] = []
    skipped = []
    for sheet in read_sheets(content):
        try:
            tables += find_tables(sheet, options)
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


def _read_table(
    table: Table, conventions: Conventions, options: ImportOptions, today: date, day_starts: int, notes: list[str]
) -> tuple[Hauls, dict[int, str]]:
    """A haul for every row, and the reasons against those that are not to be used."""
    day = _fishing_days(table, conventions.date_order(table), today, day_starts)
    lat, lon = read_positions(*_position_cells(table), (table.heading("lat").sign, table.heading("lon").sign))
    catch = _catches(table, conventions, options)
    effort = _efforts(table, conventions, notes)
    vessel = np.array(list(map(cache(text_of), table.column("vessel"))), dtype=object)
    faults = catch.faults | lon.faults | lat.faults | day.faults
    faults |= _misshapen_rows(table, faults)
    days = np.nan_to_num(day.values).astype(np.int64)
    return Hauls(days, lat.values, lon.values, np.round(catch.values, 6), vessel, effort.values), faults


def _fishing_days(table: Table, order: str | None, today: date, day_starts: int) -> Parsed:
    cells = table.column("date")
    if "year" in table.roles:
        cells = list(map(cache(join_date), table.column("year"), table.column("month"), cells))
    day = parse_column(cells, partial(read_day, order=order, today=today))
    if not day_starts:
        return day
    hour = parse_column(list(zip(cells, table.column("time"), strict=True)), lambda pair: read_hour(*pair))
    # Spreadsheets and databases write midnight for a date that has no time.
    early = (hour.values < day_starts) & (hour.values > 0).any()
    return Parsed(day.values - early, hour.faults | day.faults)


def _position_cells(table: Table) -> tuple[list[Cell], list[Cell]]:
    if table.roles["lat"] == table.roles["lon"]:
        pairs = list(map(split_position, table.column("lat")))
        return [lat for lat, _ in pairs], [lon for _, lon in pairs]
    return _angle_cells(table, "lat"), _angle_cells(table, "lon")


def _angle_cells(table: Table, axis: str) -> list[Cell]:
    cells = _joined(table, axis, f"{axis} minutes", f"{axis} seconds", f"{axis} hemisphere")
    return list(map(with_minutes_apart, cells)) if table.heading(axis).has_minutes_after_point else cells


def _joined(table: Table, main: str, *additions: str) -> list[Cell]:
    """A value that is spread over several columns, as if it were typed in one."""
    columns = [table.column(role) for role in (main, *additions) if role in table.roles]
    if len(columns) == 1:
        return columns[0]
    return [" ".join(map(_spelled, cells)).strip() if plain(cells[0]) else "" for cells in zip(*columns, strict=True)]


def _spelled(cell: Cell) -> str:
    """With enough decimals that a spreadsheet's 1.234 cannot pass for 1234."""
    return f"{cell:.9f}" if isinstance(cell, float) and not cell.is_integer() else text_of(cell)


def _catches(table: Table, conventions: Conventions, options: ImportOptions) -> Parsed:
    mark, unit = conventions.decimal_mark("catch"), conventions.catch_unit(table)
    read = partial(read_catch, mark=mark, unit=unit, unit_is_option=options.catch_unit is not None)
    return parse_column(
        table.column("catch") if table.heading("catch").kilograms else _joined(table, "catch", "unit"), read
    )


def _efforts(table: Table, conventions: Conventions, notes: list[str]) -> Parsed:
    mark = conventions.decimal_mark("effort") if "effort" in table.roles else None
    effort = parse_column(table.column("effort"), partial(read_effort, mark=mark, unit=table.heading("effort").hours))
    if effort.faults:
        place, reason = next(iter(effort.faults.items()))
        notes.append(f"Effort was left empty in {len(effort.faults):,} row(s). On line {table.lines[place]}, {reason}.")
    return effort


def _misshapen_rows(table: Table, faults: dict[int, str]) -> dict[int, str]:
    """Totals, and rows whose cells have slipped out from under their headers."""
    totals = {place for place in faults if any(_TOTAL.search(plain(cell)) for cell in _label_cells(table, place))}
    for index in {0, table.roles.get("vessel", 0)}:
        labels = {cell for cell in {row[index] for row in table.rows} if _is_total(cell)}
        totals.update(place for place, row in enumerate(table.rows) if labels and row[index] in labels)
    width = len(table.names)
    overlong = (place for place, row in enumerate(table.rows) if len(row) > width and any(map(text_of, row[width:])))
    reason = "the row has more cells than the header (put quotes around values that contain the separator)"
    return dict.fromkeys(overlong, reason) | dict.fromkeys(totals, _A_TOTAL)


def _label_cells(table: Table, place: int) -> list[Cell]:
    row = table.rows[place]
    return [row[0], *(row[index] for index in table.roles.values())]


def _is_total(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell[:1].isdigit() and bool(_TOTAL.fullmatch(plain(cell)))
