"""A few numbers that stand for a whole field."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from shoalcast.core.arrays import Floats

LOGGED = frozenset({"chl", "mld"})
"""These vary by factors, so they are read as logarithms."""
_MOST_CELLS = 4096
_FEWEST_SHARED = 4
_TINY = 1e-9


@dataclass(frozen=True)
class Reading:
    day: int
    level: float
    """The area mean."""
    spread: float = 0.0
    """The logarithm of the standard deviation over the area."""
    cells: int = 0
    known_on: int = 0
    product: str = ""
    shift: float | None = None
    """The median cell's change since the field before. A passing cloud or storm moves it less than the mean."""
    stretch: float = 0.0
    """The change in `spread`, over the cells that both fields have."""
    repeats: bool = False


@dataclass(frozen=True)
class DatedField:
    day: int
    known_on: int
    product: str
    values: Floats


def read_fields(variable: str, fields: Iterable[DatedField]) -> Iterator[Reading]:
    """`fields` come in date order."""
    before, spread_before = None, 0.0
    for field in fields:
        cells = int(np.count_nonzero(np.isfinite(field.values)))
        values = field.values.ravel()[:: _stride(field.values.size)].astype(np.float64)
        if variable in LOGGED:
            values = np.log(values.clip(1e-3))
        if len(present := values[np.isfinite(values)]):
            level, spread = float(present.sum() / len(present)), _spread(present)
            change = (None, 0.0, False) if before is None else _change(before, values, spread - spread_before)
            yield Reading(field.day, level, spread, cells, field.known_on, field.product, *change)
            before, spread_before = values, spread


def _stride(size: int) -> int:
    """Shares no factor with the grid's width, so that the sample takes in every column."""
    stride = max(1, size // _MOST_CELLS)
    while math.gcd(stride, size) > 1:
        stride += 1
    return stride


def _spread(values: Floats) -> float:
    centred = values - values.sum() / len(values)
    return math.log(math.sqrt(np.einsum("c,c", centred, centred) / len(values)) + _TINY)


def _change(before: Floats, after: Floats, stretch: float) -> tuple[float | None, float, bool]:
    """`stretch` is over each field's own cells, which are usually the same."""
    shared = np.isfinite(moves := after - before)
    if len(moves := moves[shared]) < _FEWEST_SHARED:
        return None, 0.0, False
    if (np.isfinite(before) != np.isfinite(after)).any():
        stretch = _spread(after[shared]) - _spread(before[shared])
    repeats, middle = not moves.any(), len(moves) // 2
    moves.partition(middle)
    return float(moves[middle]), stretch, repeats
