"""From the bytes of a CSV or XLSX file to sheets of cells, with their line numbers."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from itertools import islice
from typing import TypeAlias

import chardet
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from shoalcast.core.errors import ShoalcastError

MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 400_000_000
MAX_ROWS = 1_000_000
MAX_CELLS = 20_000_000

Cell: TypeAlias = str | float | date | time | timedelta
Row: TypeAlias = Sequence[Cell]

# A few accented letters cannot tell one single-byte code page from another, so only the western one is on offer.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030", "cp932", "big5")
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]*>\s*<[^/]""")
_AMOUNT = re.compile(r"[\d\s]+(?:[.,][\d\s]+)?(?:[.,]\d{1,3})?[a-zA-Z]*")
_ONE_VALUE = re.compile(r"[^;\t|\d]*\d[^;\t|]*")


@dataclass(frozen=True)
class Sheet:
    name: str | None
    """None for a text file."""
    rows: Sequence[Row]
    lines: Sequence[int]
    """Where each row starts, as an editor or Excel counts."""
    separator: str | None = None


def read_sheets(content: bytes) -> list[Sheet]:
    _check_limit(len(content), MAX_BYTES, "bytes")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ShoalcastError("This is an old or password-protected Excel file. Save it as plain XLSX or as CSV.")
    return _read_workbook(content) if content.startswith(b"PK\x03\x04") else [_read_text(content)]


def text_of(cell: Cell) -> str:
    """A cell as its user sees it, without stray spaces."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return " ".join(str(cell).split())


def _check_limit(amount: int, limit: int, things: str) -> None:
    if amount > limit:
        raise ShoalcastError(f"The file has {amount:,} {things}, and the limit is {limit:,}. Split it into parts.")


def _read_text(content: bytes) -> Sheet:
    encoding = chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise ShoalcastError("The file is neither text nor an XLSX workbook. Save it as CSV or XLSX.")
    text = content.decode(encoding, errors="replace")
    _check_limit(max(text.count("\n"), text.count("\r")), MAX_ROWS, "lines")
    separator = _separator(text[:100_000])
    _check_limit(text.count(separator), MAX_CELLS, "cells")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, lines, line = [], [], 1
    try:
        for row in reader:
            if reader.line_num > line and _swallows_rows(row, separator):
                raise csv.Error("a quotation mark is not closed")
            rows.append(tuple(row))
            lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ShoalcastError(f"Line {line} is not valid CSV: {error}. Check its quotation marks.") from error
    _check_limit(len(rows) * max(map(len, rows), default=0), MAX_CELLS, "cells")
    return Sheet(None, rows, lines, separator)


def _separator(sample: str) -> str:
    """The one that sets the most values apart. Counting marks would take decimal commas for separators."""

    def score(separator: str) -> tuple[int, int]:
        rows = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=separator), 300)
        cells = [cell for row in rows if len(row) > 1 for cell in row]
        return sum(bool(_ONE_VALUE.fullmatch(cell.strip())) for cell in cells), len(cells)

    scores = {separator: score(separator) for separator in "\t;|,"}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][1] else " "


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Whether a cell of several lines holds what looks like rows of the table, as opposed to a remark."""
    inner_lines = (line for cell in row for line in cell.splitlines()[1:])
    return any(sum(bool(_ONE_VALUE.fullmatch(part)) for part in line.split(separator)) >= 3 for line in inner_lines)


def _read_workbook(content: bytes) -> list[Sheet]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_workbook(archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [_sheet(book.get_sheet_by_name(name, load_merged_cells=True)) for name in book.sheet_names]
    except (zipfile.BadZipFile, zlib.error, CalamineError, EOFError, RuntimeError, ValueError, OSError) as error:
        raise ShoalcastError(f"The workbook is damaged or incomplete ({error}). Save it again.") from error
    _check_limit(sum(len(sheet.rows) for sheet in sheets), MAX_ROWS, "rows")
    return sheets


def _check_workbook(archive: zipfile.ZipFile) -> None:
    """The reader allocates the whole rectangle around a sheet's cells, so that is measured beforehand."""
    if "xl/workbook.xml" not in archive.namelist():
        raise ShoalcastError("The file is an archive, but not an XLSX workbook. Unpack it, or save it as XLSX or CSV.")
    _check_limit(sum(part.file_size for part in archive.infolist()), MAX_UNPACKED_BYTES, "bytes when unpacked")
    cells = 0
    for part in archive.infolist():
        columns, rows, tail = {b"A"}, {b"1"}, b""
        with archive.open(part) as xml:
            while chunk := xml.read(1 << 22):
                found, tail = _FILLED_CELL.findall(tail + chunk), chunk[-200:]
                columns.update(column for column, _ in found)
                rows.update(row for _, row in found)
        last_column, last_row = max(columns, key=_column_number), max(map(int, rows))
        cells += _column_number(last_column) * last_row
        if cells > MAX_CELLS:
            raise ShoalcastError(
                f"A sheet reaches to column {last_column.decode()} and row {last_row:,}, past the limit of "
                f"{MAX_CELLS:,} cells in a workbook. Delete stray cells far from the table, or split the file."
            )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _sheet(source: CalamineSheet) -> Sheet:
    rows = source.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in source.merged_cell_ranges:
        # A date or a name merged down several rows holds for each. An amount does not: it would be counted again.
        if top < len(rows) and left < len(rows[top]) and _is_label(rows[top][left]):
            for below in range(top + 1, min(bottom + 1, len(rows))):
                if rows[below][left] != "":
                    break
                rows[below][left] = rows[top][left]
    return Sheet(source.name, rows, range(1, len(rows) + 1))


def _is_label(cell: Cell) -> bool:
    return isinstance(cell, date) or (isinstance(cell, str) and cell != "" and not _AMOUNT.fullmatch(cell))
