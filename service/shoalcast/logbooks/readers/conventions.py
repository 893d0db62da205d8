"""What a single cell leaves open, settled from the rest of the file: date order, decimal mark, unit and O."""

import re
from datetime import date
from functools import cached_property

from shoalcast.core.errors import ShoalcastError
from shoalcast.logbooks.readers.cells import Cell, normalised, quoted, sole
from shoalcast.logbooks.readers.dates import (
    check_not_half_converted,
    check_year_is_last,
    open_readings,
    order_in_header,
    proven_orders,
)
from shoalcast.logbooks.readers.layout import Table
from shoalcast.logbooks.readers.numbers import decimal_marks, likely_group_marks
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.logbooks.readers.positions import position_marks
from shoalcast.logbooks.readers.vocabulary import KILOGRAMS, O_IS_EAST

_FULL_DATE = re.compile(r"\d\d?([-./])\d\d?\1\d{4}\b")
_UNIT_IN_TITLE = re.compile(
    r"\b(?:tonnes|tons|tonn|tonnen|toneladas|tonnellate|тонн\w*|pounds|lbs?)\b"
    r"|\((?:t|mt|g)\)|\bin (?:t|mt)\b|[吨噸]|トン"
)


class Conventions:
    """Takes its evidence from every row of every table, including rows that --where leaves out."""

    def __init__(self, tables: list[Table], options: ImportOptions, today: date) -> None:
        self._tables, self.options, self.today = tables, options, today
        self._marks: dict[str, str | None] = {}

    def stated_order(self, table: Table) -> str | None:
        in_header = order_in_header(table.heading("date").text)
        return in_header if in_header == "ymd" else self.options.date_order or in_header

    def date_order(self, table: Table) -> str | None:
        stated = self.stated_order(table)
        return stated if stated == "ymd" or self.options.date_order else self._proven_order or stated

    @cached_property
    def o_is_east(self) -> bool:
        """O is west in the Romance languages, but east in German, Dutch and Swedish. A second letter shows which."""
        cells = (cell for table in self._tables for role in ("lon", "lon hemisphere") for cell in table.column(role))
        text = " ".join(cell for cell in cells if isinstance(cell, str)).lower()
        if letters := set(re.findall(r"(?<![a-z])[ewv](?![a-z])", text)):
            return "e" not in letters
        return any(heading.words & O_IS_EAST for table in self._tables for heading in table.headings)

    def decimal_mark(self, role: str) -> str | None:
        if role not in self._marks:
            cells = {cell for table in self._tables for cell in table.column(role)}
            self._marks[role] = self.options.decimal_mark or self._proven_mark(cells)
        return self._marks[role]

    def catch_unit(self, table: Table) -> float | None:
        """In kg."""
        heading, option = table.heading("catch"), self.options.catch_unit
        if heading.other_measure:
            raise ShoalcastError(
                f"The catch column {quoted(heading.text)} is not in kg, t, lb or g. Convert it to one of them, or "
                "choose another with --catch-column."
            )
        if option is None:
            if not heading.kilograms and "unit" not in table.roles:
                _refuse_unclear_unit(table)
            return heading.kilograms
        if (unit := KILOGRAMS.get(normalised(option))) is None:
            raise ShoalcastError(f"--catch-unit {quoted(option)} is unknown. Choose from: kg, t, lb, g.")
        if heading.kilograms not in (None, unit):
            raise ShoalcastError(
                f"--catch-unit {option} contradicts the header {quoted(heading.text)}. Leave the option out, or "
                "correct the header."
            )
        return unit

    def _proven_mark(self, cells: set[Cell]) -> str | None:
        if marks := decimal_marks(cells):
            return sole(marks)
        mark = sole(self._file_marks)
        return None if mark in likely_group_marks(cells) else mark

    @cached_property
    def _proven_order(self) -> str | None:
        dates = {cell for table in self._tables if "year" not in table.roles for cell in table.column("date")}
        readings = open_readings(dates, self.today)
        orders = proven_orders(readings)
        if not orders and any(isinstance(cell, str) and _FULL_DATE.match(cell) for cell in dates):
            cells = {cell for table in self._tables for row in table.rows for cell in row if isinstance(cell, str)}
            orders = proven_orders(open_readings([cell for cell in cells if _FULL_DATE.match(cell)], self.today))
        if order := sole(orders):
            check_year_is_last(readings, order, self.today)
            check_not_half_converted(dates, [found[order] for found in readings if order in found])
        return order

    @cached_property
    def _file_marks(self) -> set[str]:
        angles = ("lat", "lon", "lat minutes", "lon minutes")
        marks = position_marks(cell for table in self._tables for role in angles for cell in table.column(role))
        return marks or ({"."} if self._tables[0].sheet.separator == "," else set())


def _refuse_unclear_unit(table: Table) -> None:
    heading = table.heading("catch")
    if heading.unclear_unit:
        raise ShoalcastError(f"The unit of {quoted(heading.text)} is unclear. Give --catch-unit kg, t, lb or g.")
    if _UNIT_IN_TITLE.search(table.remarks.casefold()):
        raise ShoalcastError(
            f"A title or note mentions a unit of weight, but the column {quoted(heading.text)} has none. "
            "Give --catch-unit kg, t, lb or g."
        )
