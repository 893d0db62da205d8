"""Choosing a table's rows with --where, and keeping species apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress

from shoalcast.core.errors import ShoalcastError
from shoalcast.observations.cells import quoted
from shoalcast.observations.columns import Table, find_column
from shoalcast.observations.tables import Cell, text_of


def select_rows(tables: list[Table], where: Sequence[str]) -> list[Table]:
    if not where:
        return tables
    chosen = [_select(table, _conditions(table, where)) for table in tables]
    if not any(table.rows for table in chosen):
        held = (
            f"{quoted(table.names[index])} holds {_some({text_of(row[index]) for row in table.rows})}."
            for table in tables[:1]
            for index in _conditions(table, where)
        )
        raise ShoalcastError(f"No row matches --where {' and '.join(map(quoted, where))}. {' '.join(held)}")
    return chosen


def species_of(table: Table, where: Sequence[str]) -> tuple[str, list[Cell]]:
    """The name and cells of the species column, unless there is none or --where has chosen among the species."""
    columns = [index for index, heading in enumerate(table.headings) if heading.role == "species"]
    columns = [index for index in columns if any(row[index] != "" for row in table.rows)]
    if not columns or _conditions(table, where).keys() & columns:
        return "", []
    return table.names[columns[0]], [row[columns[0]] for row in table.rows]


def check_one_species(column: str, cells: Iterable[Cell]) -> None:
    species = {_comparable(cell): text_of(cell) for cell in set(cells) if text_of(cell)}
    if len(species) > 1:
        raise ShoalcastError(
            f"The column {quoted(column)} holds several species: {_some(set(species.values()))}. Choose one, as in "
            f'--where "{column}={min(species.values())}". Repeat the option to count several together.'
        )


def _conditions(table: Table, where: Sequence[str]) -> dict[int, set[str]]:
    wanted = defaultdict(set)
    for condition in where:
        name, equals, value = condition.partition("=")
        if not equals:
            raise ShoalcastError(f"--where takes COLUMN=VALUE, as in species=COD, not {quoted(condition)}.")
        wanted[find_column(table.names, name, "--where")].add(_comparable(value))
    return wanted


def _select(table: Table, conditions: dict[int, set[str]]) -> Table:
    comparable = cache(_comparable)
    rows, lines = table.rows, table.lines
    for index, values in conditions.items():
        keep = [comparable(row[index]) in values for row in rows]
        rows, lines = list(compress(rows, keep)), list(compress(lines, keep))
    return replace(table, rows=rows, lines=lines)


def _comparable(cell: Cell) -> str:
    """A spreadsheet drops the zero of a code such as 0506."""
    text = text_of(cell).casefold()
    return text.lstrip("0") or "0" if text.isdecimal() else text


def _some(values: set[str]) -> str:
    listed = sorted(values - {""})
    return ", ".join(map(quoted, listed[:20])) + (" and more" if len(listed) > 20 else "") or "nothing"
