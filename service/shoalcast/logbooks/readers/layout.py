"""Finding the tables in a sheet: their titles, their headers of one or two rows, and their rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise, zip_longest

from shoalcast.core.errors import ShoalcastError
from shoalcast.logbooks.readers.cells import Cell, Row, is_filled, listed, normalised, text_of
from shoalcast.logbooks.readers.columns import REQUIRED, assign_roles
from shoalcast.logbooks.readers.headings import Heading, name_key, read_heading
from shoalcast.logbooks.readers.limits import HEADER_WITHIN, MAX_TABLES, check_limit
from shoalcast.logbooks.readers.sheets import Sheet

_STARTS_A_NUMBER = "0123456789-"
_DIGITS_IN_UNITS = re.compile(r"wgs ?84|m[23]\b|\b1?000 ?(?=[a-z])")


class NoTableError(ShoalcastError):
    """The sheet holds no logbook, which is in order if another sheet does."""


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    remarks: str
    """What is written above and below it."""
    caption: str
    """The line just above its header."""
    names: list[str]
    headings: list[Heading]
    """The names, read together with any row of units below them."""
    roles: dict[str, int]
    rows: Sequence[Row]
    """None is blank, and none is shorter than the header."""
    lines: Sequence[int]

    def column(self, role: str) -> list[Cell]:
        """Empty cells if no column plays the role."""
        if role not in self.roles:
            return [""] * len(self.rows)
        index = self.roles[role]
        return [row[index] for row in self.rows]

    def heading(self, role: str) -> Heading:
        return self.headings[self.roles[role]] if role in self.roles else read_heading("")

    def columns_headed(self, role: str) -> list[int]:
        return [index for index, heading in enumerate(self.headings) if heading.role == role]

    def keeping(self, chosen: Sequence[bool]) -> "Table":
        return replace(self, rows=list(compress(self.rows, chosen)), lines=list(compress(self.lines, chosen)))


def find_tables(sheet: Sheet, named: dict[str, str]) -> Iterator[Table]:
    """Every header starts a table, so pages and pasted files may differ in their columns and units."""
    filled = [place for place, row in enumerate(sheet.rows) if any(map(is_filled, row))]
    rows, lines = [sheet.rows[place] for place in filled], [sheet.lines[place] for place in filled]
    first, score = _first_header(rows, named)
    headers = [first]
    for place in range(first + 1, len(rows)):
        if _is_later_header(rows[place], named) and place > headers[-1] + 1:
            headers.append(place)
            check_limit(len(headers), MAX_TABLES, "headers")
    starts = [place - _has_groups_above(rows, place, named) for place in headers]
    tops = [0, *(_top_of_caption(rows, before, start) for before, start in pairwise(starts))]
    title = _text(rows[: starts[0]])
    for top, start, end in zip(tops, starts, [*tops[1:], len(rows)], strict=True):
        names, headings, height = read_header(rows[start:end])
        padding = ("",) * len(names)
        body = [row if len(row) >= len(names) else (*row, *padding[len(row) :]) for row in rows[start + height : end]]
        try:
            roles = assign_roles(names, headings, body, named)
        except ShoalcastError as error:
            # Two columns short, it is a summary or a list of ports. One short, passing over it would lose hauls.
            if score < 3:
                raise NoTableError(str(error)) from error
            raise
        remarks = f"{title} {_text([*rows[top:start], *filter(_is_remark, body[-5:])])}"
        caption = _text(rows[top:start][-1:])
        yield Table(sheet, remarks, caption, names, headings, roles, body, lines[start + height : end])


def read_header(rows: Sequence[Row]) -> tuple[list[str], list[Heading], int]:
    """The names and headings at the top of `rows`, and how many rows they take."""
    upper = [text_of(cell) for cell in rows[0]]
    if len(rows) < 2 or not _continues_header(rows[0], rows[1]):
        return upper, list(map(read_heading, upper)), 1
    pairs = list(zip_longest(upper, map(text_of, rows[1]), fillvalue=""))
    names, headings, group = [], [], ""
    for (above, below), (next_above, next_below) in pairwise([*pairs, ("", "")]):
        group = (above or group) if below else ""
        if below and (not above or (next_below and not next_above)):
            names.append(f"{group} {below}".strip())
            headings.append(read_heading(names[-1]))
        else:
            names.append(above)
            headings.append(read_heading(f"{above} ({below})" if below else above))
    return names, headings, 2


def _first_header(rows: Sequence[Row], named: dict[str, str]) -> tuple[int, int]:
    if not rows:
        raise NoTableError("It is empty.")
    scores = []
    for row in rows[:HEADER_WITHIN]:
        scores.append(_header_score(row, named))
        if scores[-1] == len(REQUIRED):
            break
    if max(scores) < 2:
        raise NoTableError(
            f"No header names a date, position and catch; the first row is {listed(rows[0])}. Add a header, or give "
            "--date-column, --lat-column, --lon-column and --catch-column. If the letters are garbled, give --encoding."
        )
    return scores.index(max(scores)), max(scores)


def _is_word(cell: Cell) -> bool:
    return isinstance(cell, str) and cell[:1] not in _STARTS_A_NUMBER


def _header_score(row: Row, named: dict[str, str]) -> int:
    """How many of the four required columns the row names."""
    roles = {read_heading(cell).role for cell in row if _is_word(cell)}
    if named:
        keys = {name_key(cell) for cell in row}
        roles |= {role for role, name in named.items() if name_key(name) in keys}
    roles |= {"lat", "lon"} if "position" in roles else set()
    roles |= {"date"} if roles & {"day", "time"} else set()
    return len(roles & REQUIRED.keys())


def _is_later_header(row: Row, named: dict[str, str]) -> bool:
    words = [cell for cell in row if isinstance(cell, str) and cell[:1] not in _STARTS_A_NUMBER]
    mostly_words = len(words) >= 3 and len(words) + row.count("") >= len(row) - 1
    return mostly_words and _header_score(row, named) >= 3


def _has_groups_above(rows: Sequence[Row], place: int, named: dict[str, str]) -> bool:
    """Whether the header makes sense only with the row above it, as with Lat under both Start and End."""
    header, above = rows[place], list(filter(is_filled, rows[place - 1])) if place else []
    latitudes = [name_key(cell) for cell in header if read_heading(cell).role == "lat"]
    completes = _header_score([*above, *header], named) > _header_score(header, named)
    return len(above) > 1 and all(map(_is_word, above)) and (completes or len(set(latitudes)) < len(latitudes))


def _continues_header(header: Row, row: Row) -> bool:
    """Whether it has no values, and is more than a line of text under the first column."""
    texts = [normalised(cell) for cell in row]
    first = next(place for place, cell in enumerate(header) if is_filled(cell))
    return (any(texts[first + 1 :]) or "-" in row) and not re.search(r"\d", _DIGITS_IN_UNITS.sub("", " | ".join(texts)))


def _is_remark(row: Row) -> bool:
    filled = list(filter(is_filled, row))
    return len(filled) <= 2 and all(map(_is_word, filled))


def _top_of_caption(rows: Sequence[Row], header_before: int, header: int) -> int:
    while header - 1 > header_before and _is_remark(rows[header - 1]):
        header -= 1
    return header


def _text(rows: Sequence[Row]) -> str:
    return " ".join(text_of(cell) for row in rows for cell in row if is_filled(cell))[:10_000]
