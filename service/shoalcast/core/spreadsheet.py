"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from shoalcast.core.records import Hauls

Columns = Mapping[str, NDArray[Any] | str]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_ROWS_AT_ONCE = 20_000


def as_text(value: str) -> str:
    """A leading apostrophe stops a spreadsheet from running it as a formula."""
    return f"'{value}" if value.startswith(_FORMULA_STARTS) else value


def haul_columns(hauls: Hauls) -> dict[str, NDArray[Any]]:
    return {"date": hauls.day.astype("datetime64[D]"), "lat": hauls.lat, "lon": hauls.lon, "catch": hauls.catch}


def write_csv(stream: TextIO, columns: Columns, *, simulated: bool = False) -> None:
    """A column that is one string repeats it on every row. NaN is an empty cell."""
    columns = {**columns, **({"data": "simulated"} if simulated else {})}
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(as_text, columns))
    rows = min((len(column) for column in columns.values() if not isinstance(column, str)), default=0)
    for first in range(0, rows, _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        writer.writerows(zip(*(_cells(column, part) for column in columns.values()), strict=False))


def csv_bytes(columns: Columns, *, simulated: bool = False) -> bytes:
    stream = io.TextIOWrapper(content := io.BytesIO(), "utf-8", newline="")
    write_csv(stream, columns, simulated=simulated)
    stream.flush()
    return content.getvalue()


def _cells(whole: NDArray[Any] | str, part: slice) -> Iterable[Any]:
    if isinstance(whole, str):
        return repeat(as_text(whole))
    if (column := whole[part]).dtype.kind in "OU":
        return map(as_text, column.tolist())
    if column.dtype.kind == "f":
        # Spelling a number is the slow part, and many of them recur.
        values, place = np.unique(column, return_inverse=True)
        return np.where(np.isnan(values), "", values.astype(str)).astype(object)[place].tolist()
    return column.astype(int if column.dtype == bool else column.dtype).tolist()
