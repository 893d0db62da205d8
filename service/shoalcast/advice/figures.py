"""What a ground's best point, or any cell, is said to offer."""

import math
from collections.abc import Iterable
from typing import Any

from shoalcast.advice.grounds import PROVEN, SCOUTING
from shoalcast.advice.reasons import confidence
from shoalcast.core.arrays import Ints
from shoalcast.forecast.layers import LAYERS, Outlook, or_blank


def figures_at(outlook: Outlook, places: tuple[Ints, ...], names: Iterable[str]) -> list[dict[str, Any]]:
    """For each (lead, row, column), its `confidence`, its `kind` and those layers. None where a layer is blank."""

    def at(name: str) -> list[float]:
        return or_blank(outlook, name)[places].tolist()

    columns: dict[str, list[Any]] = {name: [_told(name, value) for value in at(name)] for name in names}
    columns["confidence"] = [confidence(value) for value in at("uncertainty")]
    columns["kind"] = [None if math.isnan(value) else PROVEN if value else SCOUTING for value in at("proven")]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _told(name: str, value: float) -> float | bool | None:
    if math.isnan(value):
        return None
    scale = LAYERS[name].scale
    return bool(value) if scale == "yes_no" else round(value, 4) if scale == "share" else float(f"{value:.4g}")
