"""A cell's text, and reading a column of cells, each distinct one once."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import TypeAlias, TypeVar

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.text import without_accents

Cell: TypeAlias = str | float | date | time | timedelta
Row: TypeAlias = Sequence[Cell]
T = TypeVar("T", bound=Hashable)

MAX_TEXT = 200
_MISSING = {"", "-", "--", "---", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "n.d.", "unknown"}
_ACCOUNTING_MINUS = re.compile(r"^(?:\(([\d.,' ]+)\)|([\d.,' ]+)-)$")
# Applied before Unicode's own folding, which would take these degree and minute signs for letters and accents.
_LOOK_ALIKES = str.maketrans("º˚´`‘’′“”″−–—‐", "°°'''''\"\"\"----", "\ufeff\u200b\u200e\u200f")


class BadCellError(ValueError):
    """Costs one line, not the file. The message is the reason given for that line."""


@dataclass(frozen=True)
class ParsedColumn:
    values: Floats
    """NaN where there is a fault."""
    faults: dict[int, str]
    """Reasons, by place in the column."""


def parse_column(cells: Sequence[T], parse: Callable[[T], float]) -> ParsedColumn:
    values: dict[T, float] = dict.fromkeys(cells, np.nan)
    reasons = {}
    for cell in values:
        try:
            values[cell] = parse(cell)
        except BadCellError as error:
            reasons[cell] = str(error)
    faults = {place: reasons[cell] for place, cell in enumerate(cells) if cell in reasons} if reasons else {}
    return ParsedColumn(np.fromiter(map(values.__getitem__, cells), np.float64, len(cells)), faults)


def is_filled(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def text_of(cell: Cell) -> str:
    """A cell as its user sees it, without stray spaces or the NULs that pad a fixed-width export."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return " ".join(str(cell).replace("\0", "").split())


def normalised(cell: Cell) -> str:
    """In lower case, with one spelling for each sign, and empty if the cell only says that it is. No value is long."""
    text = text_of(cell)[:MAX_TEXT]
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_LOOK_ALIKES))
    # Both '0506 and ="0506" tell a spreadsheet to leave a value as text.
    text = text[2:-1].casefold() if text.startswith('="') and text.endswith('"') else text.casefold().lstrip("'")
    return "" if text in _MISSING else text


def signed(cell: Cell) -> str:
    """Like `normalised`, with an accountant's (12) and 12- written as -12."""
    text = normalised(cell)
    return _ACCOUNTING_MINUS.sub(r"-\1\2", text) if text.endswith((")", "-")) else text


def comparable(cell: Cell) -> str:
    """Equal for a name or code before and after a spreadsheet has saved it, which drops the zero of 0506."""
    text = normalised(cell)
    return text.lstrip("0") or "0" if text.isdecimal() else text


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", without_accents(text))


def quoted(cell: Cell) -> str:
    text = text_of(cell)
    return f"'{text}'" if len(text) <= 60 else f"'{text[:60]}…'"


def listed(cells: Iterable[Cell], most: int = 100) -> str:
    names = [quoted(cell) for cell in cells if is_filled(cell)]
    return ", ".join(names[:most]) + (" and more" if len(names) > most else "") or "nothing"


def sole(candidates: set[T]) -> T | None:
    """None if there are none, or several that disagree."""
    return next(iter(candidates)) if len(candidates) == 1 else None
