"""From the bytes of a text file or a workbook to sheets of cells, with their line numbers."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import chardet

from shoalcast.core.errors import ShoalcastError
from shoalcast.logbooks.readers.cells import Row, quoted
from shoalcast.logbooks.readers.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_limit
from shoalcast.logbooks.readers.workbooks import SIGNATURES, read_workbook

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# With any other on offer, a few western accents are often taken for it.
_CODE_PAGES = ("cp1252", "gb18030", "cp932", "cp949")
_ONE_VALUE = re.compile(r"[^;\t|\d]*\d[^;\t|]*")


@dataclass(frozen=True)
class Sheet:
    name: str | None
    """None for a text file."""
    rows: Sequence[Row]
    lines: Sequence[int]
    """Where each row starts, as an editor or Excel counts."""
    separator: str | None = None


def read_sheets(content: bytes, encoding: str | None = None) -> list[Sheet]:
    check_limit(len(content), MAX_BYTES, "bytes")
    if content.startswith(SIGNATURES):
        sheets = [Sheet(name, rows, range(1, len(rows) + 1)) for name, rows in read_workbook(content).items()]
    else:
        sheets = [_split(None, _decoded(content, encoding))]
    # A spreadsheet that is set for another separator keeps each whole line in one cell.
    return [
        _split(sheet.name, "\n".join("".join(map(str, row)) for row in sheet.rows))
        if all(len(row) <= 1 for row in sheet.rows)
        else sheet
        for sheet in sheets
    ]


def _decoded(content: bytes, code_page: str | None) -> str:
    """Unicode is read as such whatever `code_page` says, since saved options apply to a whole fleet."""
    pages = (code_page,) if code_page else _CODE_PAGES
    try:
        found = chardet.detect(
            content, max_bytes=MAX_BYTES, include_encodings=_UNICODE + pages, no_match_encoding=pages[0]
        )
    except ValueError:
        raise ShoalcastError(f"--encoding {quoted(pages[0])} is unknown. Give one such as cp1251 or big5.") from None
    if found["encoding"] is None:
        raise ShoalcastError("The file is neither text nor a workbook. Save it as CSV or XLSX.")
    return content.decode(found["encoding"], errors="replace")


def _split(name: str | None, text: str) -> Sheet:
    check_limit(max(text.count("\n"), text.count("\r")), MAX_ROWS, "lines")
    separator = _separator(text[:100_000])
    check_limit(text.count(separator), MAX_CELLS, "cells")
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
    width = max(map(len, rows), default=0)
    check_limit(width, MAX_COLUMNS, "columns")
    check_limit(len(rows) * width, MAX_CELLS, "cells")
    return Sheet(name, rows, lines, separator)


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
