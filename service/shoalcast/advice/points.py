"""One cell of a run, at every lead."""

import threading
from datetime import date
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from cachetools import LRUCache, cached
from pydantic import Field, create_model
from sqlalchemy import Connection

from shoalcast.advice.archive.forecasts import Forecast, read_forecast
from shoalcast.advice.archive.runs import Run, read_probability
from shoalcast.advice.figures import figures_at
from shoalcast.advice.grounds import Confidence, GroundKind
from shoalcast.advice.reasons import Explain, reasons_at
from shoalcast.core.arrays import Floats
from shoalcast.core.results import Result
from shoalcast.core.times import LEADS
from shoalcast.forecast.layers import SHOWN

_CACHE_BYTES = 256 * 2**20


class _Day(Result):
    lead: int
    valid_date: date
    state: Literal["open", "closed", "land"] = Field(description="Only an open day has figures.")
    confidence: Confidence | None
    kind: GroundKind | None
    reasons: list[str] | None


_VALUES: dict[str, Any] = {
    name: (bool | None if layer.scale == "yes_no" else float | None, Field(description=layer.meaning))
    for name, layer in SHOWN.items()
}
if TYPE_CHECKING:
    PointDay = _Day
else:
    PointDay = create_model("PointDay", __base__=_Day, **_VALUES)


# A revision never changes, and which one stands is looked up afresh for each question, so nothing here goes stale.
@cached(
    LRUCache(_CACHE_BYTES, lambda opened: opened[1].nbytes * (1 + len(opened[0].outlook))),
    key=lambda connection, run: (connection.engine, run.id, run.published_at, run.digest),
    lock=threading.Lock(),
)
def _open(connection: Connection, run: Run) -> tuple[Forecast, Floats]:
    return read_forecast(connection, run.forecast_id), read_probability(connection, run)


def cell_outlook(connection: Connection, run: Run, cell: int, explain: Explain | None) -> list[PointDay]:
    (forecast, layers), (row, column) = _open(connection, run), divmod(cell, run.grid.columns)
    advised, unruled = layers[:, row, column], forecast.outlook["probability"][:, row, column]
    is_open = np.flatnonzero(~np.isnan(advised))
    days: list[dict[str, Any]] = [
        {"lead": lead, "valid_date": run.valid_date(lead), "state": "land" if np.isnan(unruled[lead]) else "closed"}
        | dict.fromkeys((*SHOWN, "confidence", "kind", "reasons"))
        for lead in LEADS
    ]
    figures = figures_at(forecast.outlook, (is_open, np.array(row), np.array(column)), SHOWN)
    for lead, said in zip(is_open.tolist(), figures, strict=True):
        days[lead] |= said | {"state": "open", "probability": round(float(advised[lead]), 4)}
    if explain:
        reasons = reasons_at(forecast, explain, is_open, np.full(len(is_open), cell), against=True)
        for lead, words in zip(is_open.tolist(), reasons, strict=True):
            days[lead]["reasons"] = words
    return [PointDay(**day) for day in days]
