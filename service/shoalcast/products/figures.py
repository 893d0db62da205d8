"""What a ground's best point, or any cell, is said to offer beside its probability."""

import math
from typing import Any

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.outlook import Outlook, or_blank
from shoalcast.products.grounds import EXPECTED, PROVEN, SCOUTING
from shoalcast.products.reasons import confidence

FIGURES = ("usual", "confidence", "kind", *EXPECTED)


def figures_at(outlook: Outlook, places: tuple[Ints, ...]) -> list[dict[str, Any]]:
    """For each (lead, row, column). None where a layer is blank, or the run lacks it."""

    def at(name: str) -> Floats:
        return or_blank(outlook, name)[places]

    columns: list[list[Any]] = [
        [None if math.isnan(value) else round(value, 4) for value in at("usual").tolist()],
        [confidence(value) for value in at("uncertainty").tolist()],
        [None if math.isnan(value) else PROVEN if value else SCOUTING for value in at("proven").tolist()],
        *([None if math.isnan(kg) else float(f"{kg:.4g}") for kg in at(name).tolist()] for name in EXPECTED),
    ]
    return [dict(zip(FIGURES, row, strict=True)) for row in zip(*columns, strict=True)]
