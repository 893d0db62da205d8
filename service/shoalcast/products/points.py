"""One cell of a run, at every lead."""

import threading
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import Connection

from shoalcast.core.arrays import Floats
from shoalcast.core.outlook import BANDS
from shoalcast.core.times import LEADS
from shoalcast.products.forecasts import Forecast, read_forecast
from shoalcast.products.reasons import Explain, confidence, reasons_at
from shoalcast.products.runs import Run, read_probability

_CACHE_BYTES = 256 * 2**20


# A revision never changes, and which one stands is looked up afresh for each question, so nothing here goes stale.
@cached(
    LRUCache(_CACHE_BYTES, lambda opened: opened[1].nbytes * (1 + len(BANDS))),
    key=lambda connection, run: (connection.engine, run.id, run.published_at, run.digest),
    lock=threading.Lock(),
)
def _open(connection: Connection, run: Run) -> tuple[Forecast, Floats]:
    return read_forecast(connection, run.forecast_id), read_probability(connection, run)


def cell_outlook(connection: Connection, run: Run, cell: int, explain: Explain | None) -> list[dict[str, Any]]:
    (forecast, layers), place = _open(connection, run), (slice(None), *divmod(cell, run.grid.columns))
    advised, is_open = layers[place].tolist(), np.flatnonzero(~np.isnan(layers[place]))
    unruled, usual, uncertainty, unfamiliar = (getattr(forecast.outlook, band)[place].tolist() for band in BANDS)
    days: list[dict[str, Any]] = [
        {"lead": lead, "valid_date": run.valid_date(lead), "state": "land" if np.isnan(unruled[lead]) else "closed"}
        | dict.fromkeys(("probability", "usual", "confidence", "unfamiliar", "reasons"))
        for lead in LEADS
    ]
    for lead in is_open.tolist():
        days[lead] |= {"state": "open", "probability": round(advised[lead], 4), "usual": round(usual[lead], 4)}
        days[lead] |= {"confidence": confidence(uncertainty[lead]), "unfamiliar": unfamiliar[lead]}
    if explain:
        reasons = reasons_at(forecast, explain, is_open, np.full(len(is_open), cell), against=True)
        for lead, words in zip(is_open.tolist(), reasons, strict=True):
            days[lead]["reasons"] = words
    return days
