"""Probabilities of occurrence: AquaMaps downloads, and plain tables of position and probability."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.observations.cells import BadCellError, parse_column, plain, quoted
from shoalcast.observations.positions import read_positions
from shoalcast.observations.tables import Cell, Row, Sheet, read_sheets, text_of

_HEADER_WITHIN = 200
# For each column, its usual headings, best first, as letters alone.
_HEADINGS = (
    (r"(cent(er|re)|decimal)?lat(itude)?(dd|deg(rees)?)?(n|north)?", "y"),
    (r"(cent(er|re)|decimal)?(lon|long|lng|longitude)(dd|deg(rees)?)?(e|east)?", "x"),
    ("overallprob(ability)?", "(occurrence)?prob(ability)?(ofoccurrence)?", ".*probability.*|suitability|p"),
)
_TITLE = "Mapping parameters for "


@dataclass(frozen=True)
class Occurrences:
    lat: Floats
    lon: Floats
    probability: Floats
    species: str
    """Empty if the file does not say."""
    aquamaps: bool


def read_occurrences(content: bytes) -> Occurrences:
    """Any unreadable row is an error, because a cell that is left out would count as an absence."""
    sheet, header, columns = _find_table(read_sheets(content))
    headings = [_letters(cell) for cell in sheet.rows[header]]
    if not (table := list(_rows_below(sheet, header))):
        raise ShoalcastError("The table has headings but no rows. Download it again.")
    lines, rows = zip(*table, strict=True)
    preamble = [" ".join(map(text_of, row)).strip() for row in sheet.rows[:header]]
    _refuse_truncated(preamble, len(rows))
    lats, lons, chances = ([_cell(row, column) for row in rows] for column in columns)
    lat, lon = read_positions(lats, lons, (1, 1))
    percent = "%" in text_of(sheet.rows[header][columns[2]])
    probability = parse_column(chances, lambda cell: _probability(cell, percent))
    if faults := probability.faults | lon.faults | lat.faults:
        others = f" So are {len(faults) - 1:,} other lines." if len(faults) > 1 else ""
        raise ShoalcastError(f"Line {lines[min(faults)]} is faulty: {faults[min(faults)]}.{others} Correct the file.")
    title = next((line.removeprefix(_TITLE) for line in preamble if line.startswith(_TITLE)), "")
    species = _only_species(rows, [place for place, name in enumerate(headings) if name in ("genus", "species")])
    aquamaps = bool(title) or "csquarecode" in headings
    return Occurrences(lat.values, lon.values, probability.values, (title or species)[:120], aquamaps)


def _letters(cell: Cell) -> str:
    return re.sub(r"[^a-z]", "", plain(cell))


def _cell(row: Row, column: int) -> Cell:
    return row[column] if column < len(row) else ""


def _find_table(sheets: list[Sheet]) -> tuple[Sheet, int, list[int]]:
    for sheet in sheets:
        for place, row in enumerate(islice(sheet.rows, _HEADER_WITHIN)):
            names = [_letters(cell) for cell in row]
            if all(matches := [_matching(names, patterns) for patterns in _HEADINGS]):
                if repeated := next((found for found in matches if len(found) > 1), None):
                    both = " and ".join(quoted(row[column]) for column in repeated[:2])
                    raise ShoalcastError(f"The columns {both} could both be meant. Remove or rename one.")
                return sheet, place, [found[0] for found in matches]
    raise ShoalcastError(
        "The file has no table of positions and probabilities. Give an AquaMaps download that includes the map data "
        "(HSPEC), or a table with columns headed lat, lon and probability."
    )


def _matching(names: list[str], patterns: tuple[str, ...]) -> list[int]:
    found = ([place for place, name in enumerate(names) if re.fullmatch(pattern, name)] for pattern in patterns)
    return next(filter(None, found), [])


def _rows_below(sheet: Sheet, header: int) -> Iterator[tuple[int, Row]]:
    """AquaMaps puts a second table, of sightings, under the first."""
    for line, row in zip(sheet.lines[header + 1 :], sheet.rows[header + 1 :], strict=True):
        first = next(filter(None, map(text_of, row)), "")
        if first.startswith("Occurrence cells"):
            return
        if first:
            yield line, row


def _refuse_truncated(preamble: list[str], rows: int) -> None:
    if (stated := re.search(r"predicted occurrences \(n = (\d+)\)", " ".join(preamble))) and rows < int(stated[1]):
        raise ShoalcastError(
            f"The file announces {int(stated[1]):,} cells but has {rows:,}, and the rest would count as absences. "
            "Download it again or, if you removed them on purpose, delete the line that gives the count."
        )


def _probability(cell: Cell, percent: bool) -> float:
    text = plain(cell)
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if percent or text.endswith("%") else 1)
    except ValueError:
        raise BadCellError(f"probability {quoted(cell)} is not a number") from None
    if not 0 <= value <= 1:
        raise BadCellError(f"probability {quoted(cell)} is not from 0 to 1 (for percentages, put % in the heading)")
    return value


def _only_species(rows: tuple[Row, ...], columns: list[int]) -> str:
    names = sorted({" ".join(text_of(_cell(row, column)) for column in columns).strip() for row in rows} - {""})
    if len({name.casefold() for name in names}) > 1:
        raise ShoalcastError(
            f"The file mixes species ({quoted(names[0])}, {quoted(names[1])}). Give each its own file."
        )
    return names[0] if names else ""
