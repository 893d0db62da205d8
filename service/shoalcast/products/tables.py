"""CSV that is safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from shoalcast.core.records import Hauls

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def as_text(value: str) -> str:
    """A leading apostrophe stops a spreadsheet from running it as a formula."""
    return f"'{value}" if value.startswith(_FORMULA_STARTS) else value


def haul_columns(hauls: Hauls) -> dict[str, NDArray[Any]]:
    return {"date": hauls.day.astype("datetime64[D]"), "lat": hauls.lat, "lon": hauls.lon, "catch": hauls.catch}


def write_csv(stream: TextIO, columns: Mapping[str, NDArray[Any] | str], *, simulated: bool = False) -> None:
    """A column that is one string repeats it on every row. NaN is an empty cell."""
    columns = {**columns, **({"data": "simulated"} if simulated else {})}
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(as_text, columns))
    writer.writerows(zip(*map(_cells, columns.values()), strict=False))


def _cells(column: NDArray[Any] | str) -> Iterable[Any]:
    if isinstance(column, str):
        return repeat(as_text(column))
    if column.dtype.kind == "f":
        return np.where(np.isnan(column), "", column.astype(str)).tolist()
    if column.dtype.kind in "OU":
        return map(as_text, column.tolist())
    return column.astype(int if column.dtype == bool else column.dtype).tolist()
