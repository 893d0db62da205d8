"""A table's rows as hauls."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.records import Hauls
from shoalcast.logbooks.readers.cells import MAX_TEXT, Cell, ParsedColumn, normalised, parse_column, quoted, text_of
from shoalcast.logbooks.readers.conventions import Conventions
from shoalcast.logbooks.readers.dates import join_date, read_day, read_hour, with_separators
from shoalcast.logbooks.readers.headings import read_heading
from shoalcast.logbooks.readers.layout import Table
from shoalcast.logbooks.readers.numbers import names_a_time, read_catch, read_effort
from shoalcast.logbooks.readers.positions import read_positions, split_position

_TOTAL = re.compile(
    r"(?:\b(?:grand |sub[- ]?)?(?:tota+l(?:s|t|e|es)?|sum|suma|summe|somme|gesamt|итого|всего)\b"
    r"|[合总總小][计計]|합계):?"
)
_LONE_O = re.compile(r"(?<![^\W\d])[oö](?![^\W\d]|\d+ ?')", re.IGNORECASE)
# No western name has four accented letters in a row. A name from another code page has nothing else.
_GARBLED = re.compile(r"[\xa1-\xff\u2018-\u203a]{4}")
_LONGEST_USUAL_HOURS = 24
"""Durations with no unit that are mostly longer may well be minutes, so they are not called hours."""


@dataclass(frozen=True)
class TableHauls:
    hauls: Hauls
    """One for every row."""
    faults: dict[int, str]
    """The reasons against the rows that are not to be used."""
    effort_faults: dict[int, str]
    effort_in_hours: bool | None
    """None if no row gives effort."""


def read_hauls(table: Table, conventions: Conventions, day_starts: int) -> TableHauls:
    day = _fishing_days(table, conventions, day_starts)
    lat, lon = _positions(table, conventions)
    catch = _catches(table, conventions)
    mark = conventions.decimal_mark("effort") if "effort" in table.roles else None
    effort = parse_column(table.column("effort"), partial(read_effort, mark=mark, unit=table.heading("effort").hours))
    name = cache(partial(_vessel_name, trusted=bool(table.sheet.name or conventions.options.encoding)))
    vessel = np.array(list(map(name, table.column("vessel"))), dtype=object)
    faults = catch.faults | lon.faults | lat.faults | day.faults
    days = np.nan_to_num(day.values).astype(np.int64)
    hauls = Hauls(days, lat.values, lon.values, np.round(catch.values, 6), vessel, effort.values)
    faults |= _misshapen_rows(table, faults)
    return TableHauls(hauls, faults, effort.faults, _is_timed(table, effort.values, mark))


def _is_timed(table: Table, effort: Floats, mark: str | None) -> bool | None:
    heading, cells, given = table.heading("effort"), table.column("effort"), np.flatnonzero(np.isfinite(effort))
    if not len(given):
        return None
    if heading.hours or any(names_a_time(cell, mark) for cell in {cells[place] for place in given.tolist()}):
        return True
    return heading.is_duration and bool(np.median(effort[given]) <= _LONGEST_USUAL_HOURS)


def _fishing_days(table: Table, conventions: Conventions, day_starts: int) -> ParsedColumn:
    if "year" in table.roles:
        cells: list[Cell] = list(map(cache(join_date), *map(table.column, ("year", "month", "date"))))
    else:
        cells = with_separators(table.column("date"), conventions.stated_order(table))
    day = parse_column(cells, partial(read_day, order=conventions.date_order(table), today=conventions.today))
    if not day_starts:
        return day
    hour = parse_column(list(zip(cells, table.column("time"), strict=True)), lambda pair: read_hour(*pair))
    # Spreadsheets and databases write midnight for a date that has no time.
    early = (hour.values < day_starts) & (hour.values > 0).any()
    return ParsedColumn(day.values - early, hour.faults | day.faults)


def _positions(table: Table, conventions: Conventions) -> tuple[ParsedColumn, ParsedColumn]:
    lat_heading, lon_heading = table.heading("lat"), table.heading("lon")
    lats, lons = (_joined(table, x, f"{x} minutes", f"{x} seconds", f"{x} hemisphere") for x in ("lat", "lon"))
    texts = (cell for cell in (lon_heading.text, *lons) if isinstance(cell, str))
    if _LONE_O.search(" ".join(texts)) and conventions.o_is_east:
        lons = [_LONE_O.sub("E", cell) if isinstance(cell, str) else cell for cell in lons]
        lon_heading = read_heading(_LONE_O.sub("E", lon_heading.text))
    if table.roles["lat"] == table.roles["lon"]:
        lon_first = bool(re.search(r"lo?n.*lat", lat_heading.text, re.IGNORECASE))
        pairs = [split_position(cell, lon_first=lon_first) for cell in lons]
        lats, lons = [lat for lat, _ in pairs], [lon for _, lon in pairs]
    return read_positions(lats, lons, lat_heading, lon_heading)


def _joined(table: Table, main: str, *additions: str) -> list[Cell]:
    """A value that is spread over several columns, as if it were typed in one."""
    columns = [table.column(role) for role in (main, *additions) if role in table.roles]
    if len(columns) == 1:
        return columns[0]
    return [
        " ".join(map(_spelled, cells)).strip() if normalised(cells[0]) else "" for cells in zip(*columns, strict=True)
    ]


def _spelled(cell: Cell) -> str:
    """With enough decimals that a spreadsheet's 1.234 cannot pass for 1234."""
    return f"{cell:.9f}" if isinstance(cell, float) and not cell.is_integer() else text_of(cell)


def _catches(table: Table, conventions: Conventions) -> ParsedColumn:
    mark, unit = conventions.decimal_mark("catch"), conventions.catch_unit(table)
    read = partial(read_catch, mark=mark, unit=unit, unit_is_option=conventions.options.catch_unit is not None)
    return parse_column(
        table.column("catch") if table.heading("catch").kilograms else _joined(table, "catch", "unit"), read
    )


def _vessel_name(cell: Cell, *, trusted: bool) -> str:
    if _GARBLED.search(name := text_of(cell)[:MAX_TEXT]) and not trusted:
        raise ShoalcastError(
            f"The vessel name {quoted(name)} is garbled. Save the file as UTF-8 or XLSX, or give its code page, as in "
            "--encoding cp1251 for Cyrillic."
        )
    return unicodedata.normalize("NFC", name)


def _misshapen_rows(table: Table, faults: dict[int, str]) -> dict[int, str]:
    """Totals, and rows whose cells have slipped out from under their headers."""
    totals = {place for place in faults if any(_TOTAL.search(normalised(cell)) for cell in _label_cells(table, place))}
    for index in {0, table.roles.get("vessel", 0), *table.columns_headed("species")}:
        labels = {cell for cell in {row[index] for row in table.rows} if _is_total(cell)}
        totals.update(place for place, row in enumerate(table.rows) if labels and row[index] in labels)
    width = len(table.names)
    overlong = (place for place, row in enumerate(table.rows) if len(row) > width and any(map(text_of, row[width:])))
    reason = "the row has more cells than the header (put quotes around values that contain the separator)"
    return dict.fromkeys(overlong, reason) | dict.fromkeys(totals, "this is a total, not a haul")


def _label_cells(table: Table, place: int) -> list[Cell]:
    row = table.rows[place]
    return [row[0], *(row[index] for index in table.roles.values())]


def _is_total(cell: Cell) -> bool:
    return isinstance(cell, str) and not cell[:1].isdigit() and bool(_TOTAL.fullmatch(normalised(cell)))
