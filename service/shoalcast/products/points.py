"""One cell of a run, at every lead."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import Connection

from shoalcast.core.arrays import Floats
from shoalcast.core.outlook import Outlook
from shoalcast.core.times import LEADS
from shoalcast.products.forecasts import MAIN_BANDS, read_outlook
from shoalcast.products.reasons import average_pushes, confidence, main_reasons
from shoalcast.products.runs import Run, read_probability

_CACHE_BYTES = 256 * 2**20


@dataclass(frozen=True)
class _Opened:
    outlook: Outlook
    advised: Floats
    averages: list[dict[str, float]]


# A revision never changes, and which one stands is looked up afresh for each question, so nothing here goes stale.
@cached(
    LRUCache(_CACHE_BYTES, lambda run: run.advised.nbytes * (1 + len(MAIN_BANDS) + len(run.outlook.reasons))),
    key=lambda connection, run: (connection.engine, run.id, run.published_at, run.digest),
    lock=threading.Lock(),
)
def _open(connection: Connection, run: Run) -> _Opened:
    outlook = read_outlook(connection, run.forecast_id)
    return _Opened(outlook, read_probability(connection, run), [average_pushes(outlook, lead) for lead in LEADS])


def cell_outlook(connection: Connection, run: Run, cell: int) -> list[dict[str, Any]]:
    opened, place = _open(connection, run), (slice(None), *divmod(cell, run.grid.columns))
    advised, outlook = opened.advised[place].tolist(), opened.outlook
    unruled, usual, uncertainty, unfamiliar = (getattr(outlook, band)[place].tolist() for band in MAIN_BANDS)
    pushes = {name: layers[place].tolist() for name, layers in outlook.reasons.items()}
    days = []
    for lead in LEADS:
        day: dict[str, Any] = {"lead": lead, "valid_date": run.valid_date(lead)}
        if np.isnan(advised[lead]):
            day["state"] = "land" if np.isnan(unruled[lead]) else "closed"
            day |= dict.fromkeys(("probability", "usual", "confidence", "unfamiliar")) | {"reasons": []}
        else:
            beyond_average = {name: push[lead] - opened.averages[lead][name] for name, push in pushes.items()}
            day |= {
                "state": "open",
                "probability": round(advised[lead], 4),
                "usual": round(usual[lead], 4),
                "confidence": confidence(uncertainty[lead]),
                "unfamiliar": unfamiliar[lead],
                "reasons": main_reasons(beyond_average, against=True),
            }
        days.append(day)
    return days
