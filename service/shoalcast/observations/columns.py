"""Finding the tables in a sheet, and the column that plays each role in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from shoalcast.core.errors import ShoalcastError, suggest
from shoalcast.observations.cells import plain, quoted
from shoalcast.observations.headings import Heading, name_key, read_heading
from shoalcast.observations.options import ImportOptions
from shoalcast.observations.positions import HEMISPHERES
from shoalcast.observations.tables import Cell, Row, Sheet, text_of

_REQUIRED = {"date": "date", "lat": "latitude", "lon": "longitude", "catch": "catch"}
_NAMEABLE = (*_REQUIRED, "vessel", "effort", "time")
_HEADER_WITHIN = 200
_DIGIT = re.compile(r"\d")


class NoTableError(ShoalcastError):
    """The sheet holds no logbook, which is in order if another sheet does."""


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    title: str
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


def find_tables(sheet: Sheet, options: ImportOptions) -> Iterator[Table]:
    """Every header starts a table, so pages and pasted files may differ in their columns and units."""
    filled = [place for place, row in enumerate(sheet.rows) if any(map(_is_filled, row))]
    rows, lines = [sheet.rows[place] for place in filled], [sheet.lines[place] for place in filled]
    if not rows:
        raise NoTableError("It is empty.")
    named = {role: name for role in _NAMEABLE if (name := getattr(options, f"{role}_column"))}
    scores = [_header_score(row, named) for row in rows[:_HEADER_WITHIN]]
    first = scores.index(max(scores))
    if scores[first] < 2:
        raise NoTableError(
            f"No header names a date, position and catch; the first row is {_listed(rows[0])}. Add a header, or "
            "give --date-column, --lat-column, --lon-column and --catch-column."
        )
    later = (place for place in range(first + 1, len(rows)) if _is_later_header(rows[place], named))
    starts = [first, *later]
    title = " ".join(text_of(cell) for row in rows[:first] for cell in row)
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        try:
            yield _table(sheet, title, rows[start:end], lines[start:end], named)
        except ShoalcastError as error:
            # Two columns short, it is a summary or a list of ports. One short, passing over it would lose hauls.
            if scores[first] < 3:
                raise NoTableError(str(error)) from error
            raise


def find_column(names: list[str], name: str, option: str) -> int:
    for key in (text_of, name_key):
        found = [index for index, known in enumerate(names) if known and key(known) == key(name)]
        if len(found) > 1:
            raise ShoalcastError(f"{option}: {len(found)} columns are called {quoted(name)}. Rename all but one.")
        if found:
            return found[0]
    hint = suggest(name, filter(None, names))
    listing = f" The columns are {_listed(names)}." if hint.endswith("?") else ""
    raise ShoalcastError(f"{option}: no column is called {quoted(name)}. {hint}{listing}")


def _is_filled(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _is_word(cell: Cell) -> bool:
    return isinstance(cell, str) and cell[:1] not in "0123456789-"


def _header_score(row: Row, named: dict[str, str]) -> int:
    """How many of the four required columns the row names."""
    names = [cell for cell in row if _is_word(cell)]
    roles = {read_heading(name).role for name in names}
    if named:
        keys = {name_key(cell) for cell in row}
        roles |= {role for role, name in named.items() if name_key(name) in keys}
    roles |= {"lat", "lon"} if "position" in roles else set()
    roles |= {"date"} if roles & {"day", "time"} else set()
    return len(roles & _REQUIRED.keys())


def _is_later_header(row: Row, named: dict[str, str]) -> bool:
    words = [cell for cell in row if isinstance(cell, str) and cell[:1] not in "0123456789-"]
    mostly_words = len(words) >= 3 and len(words) + row.count("") >= len(row) - 1
    return mostly_words and _header_score(row, named) >= 3


def _table(sheet: Sheet, title: str, rows: Sequence[Row], lines: Sequence[int], named: dict[str, str]) -> Table:
    names = [text_of(cell) for cell in rows[0]]
    has_units = len(rows) > 1 and _is_unit_row(rows[1])
    headings = [
        read_heading(f"{name} ({text_of(unit)})" if _is_filled(unit) else name)
        for name, unit in zip_longest(names, rows[1][: len(names)] if has_units else (), fillvalue="")
    ]
    padding = ("",) * len(names)
    body = [row if len(row) >= len(names) else (*row, *padding[len(row) :]) for row in rows[1 + has_units :]]
    roles = {role: find_column(names, name, f"--{role}-column") for role, name in named.items()}
    _recognise(roles, headings, body)
    return Table(sheet, title, names, headings, roles, body, lines[1 + has_units :])


def _is_unit_row(row: Row) -> bool:
    if any(_DIGIT.search(text_of(cell)) for cell in row):
        return False
    units = [read_heading(f"({text_of(cell)})") for cell in row]
    return any(unit.kilograms or unit.hours or unit.words & {"deg", "degrees", *HEMISPHERES} for unit in units)


def _recognise(roles: dict[str, int], headings: list[Heading], rows: Sequence[Row]) -> None:
    """Adds the roles that no option has filled."""
    sides = {axis: _hemisphere_columns(axis, headings, rows) for axis in ("lat", "lon")}

    def best(role: str, stage: int | None = None) -> list[int]:
        taken = {*roles.values(), *sides["lat"], *sides["lon"]}
        ranks = {
            index: _rank(heading, stage)
            for index, heading in enumerate(headings)
            if heading.role == role and index not in taken
        }
        lowest = min(ranks.values(), default=None)
        return [index for index, rank in ranks.items() if rank == lowest]

    if "date" not in roles and not best("date"):
        if best("year") and best("month") and best("day"):
            roles.update(year=best("year")[0], month=best("month")[0], date=best("day")[0])
        elif stand_ins := best("day") or best("time"):
            roles["date"] = stand_ins[0]
    if not (best("lat") or best("lon") or roles.keys() & {"lat", "lon"}) and best("position"):
        roles["lat"] = roles["lon"] = best("position")[0]
    _require(roles, headings, {role: best(role) for role in _REQUIRED if role not in roles})
    for role in ("time", "vessel", "effort", "unit"):
        if role not in roles and (found := best(role, headings[roles["date"]].stage if role == "time" else None)):
            roles[role] = found[0]
    for axis in ("lat", "lon"):
        for part in (f"{axis} minutes", f"{axis} seconds"):
            if found := best(part, headings[roles[axis]].stage):
                roles[part] = found[0]
        if sides[axis]:
            roles[f"{axis} hemisphere"] = min(sides[axis], key=lambda index: abs(index - roles[axis] - 0.5))


def _rank(heading: Heading, stage: int | None) -> tuple[bool, int, int]:
    """Lowest first: a usual name, then the start of the haul (or the given stage), then the surer name."""
    return heading.certainty > 1, heading.stage if stage is None else abs(heading.stage - stage), heading.certainty


def _require(roles: dict[str, int], headings: list[Heading], candidates: dict[str, list[int]]) -> None:
    for role, found in candidates.items():
        if not found:
            raise ShoalcastError(
                f"No {_REQUIRED[role]} column is recognised among {_listed([each.text for each in headings])}. "
                f"Name it with --{role}-column."
            )
    for role, found in candidates.items():
        if len(found) > 1:
            raise ShoalcastError(
                f"Several columns could be the {_REQUIRED[role]}: {_listed([headings[each].text for each in found])}. "
                f"Choose one with --{role}-column."
            )
        roles[role] = found[0]


def _hemisphere_columns(axis: str, headings: list[Heading], rows: Sequence[Row]) -> list[int]:
    letters = {name for name, (own_axis, _) in HEMISPHERES.items() if own_axis == axis}

    def holds_letters(index: int) -> bool:
        values = [text for row in rows[:_HEADER_WITHIN] if (text := plain(row[index]))]
        return 2 * sum(text in letters for text in values) > len(values)

    return [index for index, heading in enumerate(headings) if heading.may_head_hemispheres and holds_letters(index)]


def _listed(cells: Row) -> str:
    names = [quoted(cell) for cell in cells if _is_filled(cell)]
    return ", ".join(names[:100]) + (" and more" if len(names) > 100 else "")
