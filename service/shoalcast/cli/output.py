"""Results go to standard output; progress and remarks go to standard error."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from itertools import chain
from typing import Any

from shoalcast.core.text import printable


def report(result: Any, as_json: bool, brief: Any = None) -> None:
    """All of `result` for a program, or `brief`, if there is one, for a person."""
    from shoalcast.core.results import plain

    if as_json:
        print(json.dumps(plain(result), default=lambda value: value.isoformat(), indent=2, allow_nan=False))
    else:
        print("\n".join(_lines(plain(result if brief is None else brief))))


def remark(message: str) -> None:
    print(_cell(message), file=sys.stderr)


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, entry in value.items():
            if entry and (isinstance(entry, Mapping) or _is_table(entry)):
                yield f"{_cell(key)}:"
                yield from (f"  {line}" for line in _lines(entry))
            elif entry not in ([], {}, ""):
                yield f"{_cell(key)}: {_cell(entry)}"
    elif _is_table(value):
        yield from _table(value)
    else:
        yield _cell(value)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Mapping)


def _table(rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    keys = [key for key in dict.fromkeys(chain(*rows)) if any(row.get(key) not in (None, "") for row in rows)]
    cells = [keys, *([_cell(row.get(key)) for key in keys] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _cell(value: Any) -> str:
    match value:
        case None | []:
            return "-"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.4f}".rstrip("0").rstrip(".")
        case datetime():
            return f"{value:%Y-%m-%d %H:%M} UTC"
        case date():
            return str(value)
        case list() | tuple():
            return ", ".join(map(_cell, value))
    # Text from a user's file must not reach the terminal as a control sequence.
    return printable(str(value))


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """Gives a function that sets how much of a named task is done, from 0 to 1."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:

        def advance(name: str, share: float) -> None:
            task = next((task.id for task in bars.tasks if task.description == name), None)
            bars.update(bars.add_task(name, total=1) if task is None else task, completed=share)

        yield advance
