"""Probabilities of occurrence: AquaMaps downloads, and plain tables of position and probability."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.logbooks.readers.cells import BadCellError, Cell, Row, listed, normalised, parse_column, quoted, text_of
from shoalcast.logbooks.readers.headings import Heading, name_key, read_heading
from shoalcast.logbooks.readers.layout import read_header
from shoalcast.logbooks.readers.limits import HEADER_WITHIN
from shoalcast.logbooks.readers.positions import read_positions
from shoalcast.logbooks.readers.sheets import Sheet, read_sheets

_PROBABILITY = ("overallprob(ability)?", "(occurrence)?prob(ability)?(ofoccurrence)?", ".*probabili.*|.*suitability|p")
"""Its usual headings, best first."""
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
    names, headings, height = read_header(sheet.rows[header : header + 2])
    if not (table := list(_rows_from(sheet, header + height))):
        raise ShoalcastError("The table has headings but no rows. Download it again.")
    lines, rows = zip(*table, strict=True)
    preamble = [" ".join(map(text_of, row)).strip() for row in sheet.rows[:header]]
    _refuse_truncated(preamble, len(rows))
    lats, lons, chances = ([_cell(row, column) for row in rows] for column in columns)
    lat, lon = read_positions(lats, lons, headings[columns[0]], headings[columns[1]])
    percent = "%" in headings[columns[2]].text
    probability = parse_column(chances, lambda cell: _probability(cell, percent))
    if faults := probability.faults | lon.faults | lat.faults:
        others = f" So are {len(faults) - 1:,} other lines." if len(faults) > 1 else ""
        raise ShoalcastError(f"Line {lines[min(faults)]} is faulty: {faults[min(faults)]}.{others} Correct the file.")
    title = next((line.removeprefix(_TITLE) for line in preamble if line.startswith(_TITLE)), "")
    species = _only_species(rows, headings)
    aquamaps = bool(title) or "csquarecode" in map(name_key, names)
    return Occurrences(lat.values, lon.values, probability.values, (title or species)[:120], aquamaps)


def _cell(row: Row, column: int) -> Cell:
    return row[column] if column < len(row) else ""


def _find_table(sheets: list[Sheet]) -> tuple[Sheet, int, list[int]]:
    tables = [table for sheet in sheets for table in islice(_headers(sheet), 1)]
    if len(tables) > 1:
        raise ShoalcastError(
            f"The sheets {listed(sheet.name or '' for sheet, *_ in tables)} each hold a map. Give each its own file."
        )
    if not tables:
        raise ShoalcastError(
            "The file has no table of positions and probabilities. Give an AquaMaps download that includes the map "
            "data (HSPEC), or a table with columns headed lat, lon and probability."
        )
    return tables[0]


def _headers(sheet: Sheet) -> Iterator[tuple[Sheet, int, list[int]]]:
    """With the columns of latitude, longitude and probability."""
    for place, row in enumerate(islice(sheet.rows, HEADER_WITHIN)):
        if (chances := _probability_columns(row)) and all(angles := [_columns(row, axis) for axis in ("lat", "lon")]):
            for found in (*angles, chances):
                if len(found) > 1:
                    both = " and ".join(quoted(row[column]) for column in found[:2])
                    raise ShoalcastError(f"The columns {both} could both be meant. Remove or rename one.")
            yield sheet, place, [found[0] for found in (*angles, chances)]


def _columns(row: Row, role: str) -> list[int]:
    found = {place: heading.certainty for place, heading in enumerate(map(read_heading, row)) if heading.role == role}
    surest = min(found.values(), default=0)
    return [place for place, certainty in found.items() if certainty == surest]


def _probability_columns(row: Row) -> list[int]:
    names = [name_key(cell).rstrip("0123456789") for cell in row]
    found = ([place for place, name in enumerate(names) if re.fullmatch(pattern, name)] for pattern in _PROBABILITY)
    return next(filter(None, found), [])


def _rows_from(sheet: Sheet, start: int) -> Iterator[tuple[int, Row]]:
    """AquaMaps puts a second table, of sightings, under the first."""
    for line, row in zip(sheet.lines[start:], sheet.rows[start:], strict=True):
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
    text = normalised(cell)
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if percent or text.endswith("%") else 1)
    except ValueError:
        raise BadCellError(f"probability {quoted(cell)} is not a number") from None
    if not 0 <= value <= 1:
        raise BadCellError(f"probability {quoted(cell)} is not from 0 to 1 (for percentages, put % in the heading)")
    return value


def _only_species(rows: tuple[Row, ...], headings: list[Heading]) -> str:
    genus = [place for place, heading in enumerate(headings) if heading.words == {"genus"}]
    columns = genus + [place for place, heading in enumerate(headings) if heading.role == "species"][:1]
    names = sorted({" ".join(text_of(_cell(row, column)) for column in columns).strip() for row in rows} - {""})
    if len(set(map(normalised, names))) > 1:
        raise ShoalcastError(f"The file mixes species ({listed(names, 2)}). Give each its own file.")
    return names[0] if names else ""
