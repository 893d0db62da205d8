"""Keeping species apart. Pooled, they would teach a model where some other fish is."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from operator import itemgetter

import numpy as np

from shoalcast.core.errors import ShoalcastError
from shoalcast.logbooks.readers.cells import (
    BadCellError,
    Cell,
    comparable,
    listed,
    normalised,
    quoted,
    text_of,
    words_in,
)
from shoalcast.logbooks.readers.columns import SAMPLE_ROWS
from shoalcast.logbooks.readers.headings import read_heading
from shoalcast.logbooks.readers.layout import Table
from shoalcast.logbooks.readers.numbers import read_catch
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.logbooks.readers.selection import conditions
from shoalcast.logbooks.readers.vocabulary import MONTHS, PERIODS, REMARKS, ROLES

_MOST_SPECIES = 100
_OR_ONE = "If it is all one species, give --one-species."


def check_one_species(tables: list[Table], options: ImportOptions) -> None:
    """`tables` hold only the rows that are to be imported."""
    unchosen = [table for table in tables if not conditions(table, options.where).keys() & _species_columns(table)]
    _check_species_columns([table for table in unchosen if _species_columns(table)])
    if options.one_species:
        return
    if not options.sheet:
        _check_sheet_names(tables)
        _check_captions(tables)
    for table in unchosen:
        _check_rows_of_one_haul(table, conditions(table, options.where).keys())
        if not options.catch_column:
            _check_total(table)


def _species_columns(table: Table) -> list[int]:
    """Under Fish or Sp, numbers are counts or speeds."""

    def holds_species(index: int) -> bool:
        first = next((text for row in table.rows if (text := text_of(row[index]))), "")
        return bool(first) and not (first[0].isdigit() and table.headings[index].words <= {"fish", "sp"})

    return list(filter(holds_species, table.columns_headed("species")))


def _check_species_columns(tables: list[Table]) -> None:
    columns = [(table, _species_columns(table)[0]) for table in tables]
    if len(species := _distinct(row[index] for table, index in columns for row in table.rows)) > 1:
        table, index = columns[0]
        raise ShoalcastError(
            f"The column {quoted(table.names[index])} holds several species: {listed(species, 20)}. Choose one, as in "
            f'--where "{table.names[index]}={species[0]}". Repeat the option to count several together.'
        )


def _check_sheet_names(tables: list[Table]) -> None:
    if len({_subject(table.sheet.name or "", table) for table in tables}) > 1:
        names = list(dict.fromkeys(table.sheet.name or "" for table in tables))
        raise ShoalcastError(
            f'The sheets {listed(names, 20)} may hold different species. Choose one, as in --sheet "{names[0]}", and '
            f"repeat the option to count several together. {_OR_ONE}"
        )


def _check_captions(tables: list[Table]) -> None:
    for texts in ([table.caption for table in tables], [table.heading("catch").text for table in tables]):
        subjects = {
            subject: text for text, table in zip(texts, tables, strict=True) if (subject := _subject(text, table))
        }
        if len(subjects) > 1:
            raise ShoalcastError(
                f"The tables headed {listed(subjects.values(), 20)} may hold different species. Put the fishery's own "
                f"in a file by itself, or choose its sheet with --sheet. {_OR_ONE}"
            )


def _subject(text: str, table: Table) -> frozenset[str]:
    """What a label says besides a period, a number or a vessel."""
    label = read_heading(text)
    if not label.subject or any(ROLES.get(word, "-")[0] == "vessel" for word in label.words):
        return frozenset()
    vessels = {word for name in set(table.column("vessel")) for word in words_in(normalised(name))}
    return frozenset(word for word in label.subject - vessels - PERIODS - MONTHS.keys() if not word.isdecimal())


def _check_rows_of_one_haul(table: Table, chosen: Iterable[int]) -> None:
    """In any language, a list by species repeats each haul, and one column of a few names tells its rows apart."""
    rows = table.rows[: 10 * SAMPLE_ROWS]
    haul = itemgetter(*(index for role, index in table.roles.items() if role not in ("catch", "unit", "effort")))
    repeated = {key for key, count in Counter(map(haul, rows)).items() if count > 1}
    rows = [row for row in rows if haul(row) in repeated]
    if len(repeated) < 2 or 2 * len(rows) < min(len(table.rows), 10 * SAMPLE_ROWS):
        return
    for index in sorted(set(range(len(table.names))) - {*table.roles.values(), *chosen}):
        names = _distinct(row[index] for row in rows)
        are_names = 1 < len(names) <= len(rows) / 2 and not re.search(r"\d", "".join(names))
        tells_apart = len({(haul(row), row[index]) for row in rows}) >= 0.9 * len(rows)
        if are_names and tells_apart and not table.headings[index].words & REMARKS:
            raise ShoalcastError(
                f"Hauls have a row for each value of {quoted(table.names[index])}: {listed(names, 20)}. If those are "
                f'species, choose one, as in --where "{table.names[index]}={names[0]}". {_OR_ONE}'
            )


def _check_total(table: Table) -> None:
    """A total beside columns that add up to it is the catch of all of them."""
    catch, rows = table.roles["catch"], table.rows[:SAMPLE_ROWS]
    totals = np.array([_amount(row[catch]) for row in rows])
    if np.count_nonzero(totals) < (1 if "total" in table.heading("catch").words else 3):
        return
    for side in (range(catch - 1, -1, -1), range(catch + 1, len(table.names))):
        parts: dict[int, list[float]] = {}
        for index in takewhile(lambda index: index not in table.roles.values(), side[:_MOST_SPECIES]):
            if any(amounts := [_amount(row[index]) for row in rows]):
                parts[index] = amounts
            if len(parts) > 1 and np.isclose(np.sum(list(parts.values()), axis=0), totals, rtol=1e-3).mean() >= 0.9:
                raise ShoalcastError(
                    f"{quoted(table.names[catch])} is the sum of {listed(table.names[at] for at in sorted(parts))}. "
                    "Choose the fishery's own with --catch-column, even if it is the total."
                )


def _amount(cell: Cell) -> float:
    try:
        return read_catch(cell, ".", None)
    except BadCellError:
        return 0


def _distinct(cells: Iterable[Cell]) -> list[str]:
    return sorted(
        {comparable(cell): text_of(cell) for cell in sorted(set(cells), key=str) if normalised(cell)}.values()
    )
