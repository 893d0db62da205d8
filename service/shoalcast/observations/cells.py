"""Reading a column of cells, each distinct one once."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.observations.tables import Cell, text_of

T = TypeVar("T", bound=Hashable)

_MISSING = {"", "-", "--", "---", ".", "?", "na", "n/a", "#n/a", "nan", "null", "none", "nd", "n.d.", "unknown"}
_ACCOUNTING_MINUS = re.compile(r"^(?:\(([\d.,' ]+)\)|([\d.,' ]+)-)$")
# Applied before Unicode's own folding, which would take these degree and minute signs for letters and accents.
_LOOK_ALIKES = str.maketrans("º˚´`‘’′“”″−–—‐", "°°'''''\"\"\"----", "\ufeff\u200b\u200e\u200f")


class BadCellError(ValueError):
    """Costs one line, not the file. The message is the reason given for that line."""


@dataclass(frozen=True)
class Parsed:
    values: Floats
    """NaN where there is a fault."""
    faults: dict[int, str]
    """Reasons, by place in the column."""


def parse_column(cells: Sequence[T], parse: Callable[[T], float]) -> Parsed:
    values: dict[T, float] = dict.fromkeys(cells, np.nan)
    reasons = {}
    for cell in values:
        try:
            values[cell] = parse(cell)
        except BadCellError as error:
            reasons[cell] = str(error)
    faults = {place: reasons[cell] for place, cell in enumerate(cells) if cell in reasons} if reasons else {}
    return Parsed(np.fromiter(map(values.__getitem__, cells), np.float64, len(cells)), faults)


def plain(cell: Cell) -> str:
    """In lower case, with one spelling for each sign, and empty if the cell only says that it is. No value is long."""
    text = text_of(cell)[:200]
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_LOOK_ALIKES))
    text = text.casefold().lstrip("'")
    return "" if text in _MISSING else text


def signed(cell: Cell) -> str:
    """Like `plain`, with an accountant's (12) and 12- written as -12."""
    text = plain(cell)
    return _ACCOUNTING_MINUS.sub(r"-\1\2", text) if text.endswith((")", "-")) else text


def without_accents(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def quoted(cell: Cell) -> str:
    text = text_of(cell)
    return f"'{text}'" if len(text) <= 60 else f"'{text[:60]}…'"
