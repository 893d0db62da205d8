"""Choosing sheets with --sheet, and rows with --where."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from shoalcast.core.errors import ShoalcastError, suggest
from shoalcast.logbooks.readers.cells import comparable, listed, quoted, text_of
from shoalcast.logbooks.readers.columns import find_column
from shoalcast.logbooks.readers.layout import Table
from shoalcast.logbooks.readers.sheets import Sheet


def select_sheets(sheets: list[Sheet], wanted: Sequence[str]) -> list[Sheet]:
    """A text file has no sheets to choose from, so a fishery can send both kinds with the same options."""
    names = [sheet.name for sheet in sheets if sheet.name]
    if not wanted or not names:
        return sheets
    for name in wanted:
        if comparable(name) not in map(comparable, names):
            raise ShoalcastError(f"--sheet: no sheet is called {quoted(name)}. {suggest(name, names)}")
    return [sheet for sheet in sheets if comparable(sheet.name or "") in map(comparable, wanted)]


def select_rows(tables: list[Table], where: Sequence[str]) -> list[Table]:
    if not where:
        return tables
    chosen = [_select(table, conditions(table, where)) for table in tables]
    if not any(table.rows for table in chosen):
        held = (
            f"{quoted(table.names[index])} holds {listed(sorted({text_of(row[index]) for row in table.rows}), 20)}."
            for table in tables[:1]
            for index in conditions(table, where)
        )
        raise ShoalcastError(f"No row matches --where {' and '.join(map(quoted, where))}. {' '.join(held)}")
    return chosen


def conditions(table: Table, where: Sequence[str]) -> dict[int, set[str]]:
    """The values that are wanted in each column."""
    wanted = defaultdict(set)
    for condition in where:
        name, equals, value = condition.partition("=")
        if not equals:
            raise ShoalcastError(f"--where takes COLUMN=VALUE, as in species=COD, not {quoted(condition)}.")
        wanted[find_column(table.names, name, "--where")].add(comparable(value))
    return wanted


def _select(table: Table, wanted: dict[int, set[str]]) -> Table:
    key = cache(comparable)
    for index, values in wanted.items():
        table = table.keeping([key(row[index]) in values for row in table.rows])
    return table
