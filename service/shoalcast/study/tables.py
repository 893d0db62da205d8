"""The study's tables are lists of rows, ready for JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shoalcast.core.arrays import Floats

Row = dict[str, Any]


def where(rows: Sequence[Row], **wanted: Any) -> list[Row]:
    return [row for row in rows if all(row[key] == value for key, value in wanted.items())]


def column(rows: Sequence[Row], key: str) -> Floats:
    return np.array([row[key] for row in rows], float)


def only(rows: Sequence[Row], *keys: str) -> list[Row]:
    return [{key: row[key] for key in keys} for row in rows]
