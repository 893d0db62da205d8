"""Grounds: drawn once at publishing, and read back as they were stored."""

import struct
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter, itemgetter
from typing import Any

import numpy as np
from sqlalchemy import Connection, bindparam, select

from shoalcast.advice.archive.runs import Run
from shoalcast.advice.tables import grounds
from shoalcast.core.shapes import as_geojson, degrees_and_minutes
from shoalcast.core.times import LEADS
from shoalcast.db.bulk import insert_many

PROVEN, SCOUTING = "proven", "scouting"
EXPECTED = ("expected", "expected_low", "expected_high")


@dataclass
class Ground:
    lead: int
    rank: int
    lat: float
    lon: float
    area_km2: float
    probability: float
    """At the best point, like `usual`, `confidence`, `reasons`, `kind` and the expected catch."""
    mean_probability: float
    usual: float | None
    """None where no records bear on it."""
    confidence: str
    reasons: list[str]
    cells: list[int]
    """The best one first."""
    outline: bytes
    number: int = 0
    """Its identity, which it keeps from day to day."""
    change: dict[str, Any] = field(default_factory=dict)
    kind: str | None = None
    """`proven` or `scouting`. Like the expected catch, None where the run lacks the layer."""
    expected: float | None = None
    """In kg per the run's `expected_per`."""
    expected_low: float | None = None
    expected_high: float | None = None

    @property
    def id(self) -> str:
        return f"G{self.number}"

    def describe(self, run: Run) -> dict[str, Any]:
        figures = ("rank", "id", "lead", "lat", "lon", "area_km2", "probability", "mean_probability", "usual")
        mark = f"shoalcast:{run.fishery}/{self.id}/{self.lat},{self.lon}"
        return {key: getattr(self, key) for key in (*figures, "confidence", "reasons", "change", "kind", *EXPECTED)} | {
            "expected_per": run.expected_per,
            "valid_date": str(run.valid_date(self.lead)),
            "species": run.about["species"],
            "position": degrees_and_minutes(self.lat, self.lon),
            "mark_id": str(uuid.uuid5(uuid.NAMESPACE_URL, mark)),
            "outline": as_geojson(self.outline),
        }


_BETWEEN = "; "
_FIGURES = [column.name for column in fields(Ground) if column.name not in ("reasons", "cells", "change")]
_CHANGE = {"status": "status", "text": "change", "moved_nm": "moved_nm", "probability": "probability_change"}
_COLUMNS = [*_FIGURES, "reasons", "cells", *_CHANGE.values()]
_figures, _change = attrgetter(*_FIGURES), itemgetter(*_CHANGE)
_OF_RUN = (
    select(*(grounds.c[name] for name in _COLUMNS))
    .where(grounds.c.run_id == bindparam("run"), grounds.c.lead.in_(bindparam("leads")))
    .order_by(grounds.c.lead, grounds.c.rank)
)


def store_grounds(connection: Connection, run_id: int, by_lead: Sequence[Sequence[Ground]]) -> None:
    rows = [
        (run_id, *_figures(ground), _BETWEEN.join(ground.reasons), _packed(ground.cells), *_change(ground.change))
        for day in by_lead
        for ground in day
    ]
    insert_many(connection, grounds, ["run_id", *_COLUMNS], rows)


def read_grounds(connection: Connection, run: Run, leads: Sequence[int] = LEADS) -> dict[int, list[Ground]]:
    """By lead, best first."""
    found: dict[int, list[Ground]] = {lead: [] for lead in leads}
    for row in connection.execute(_OF_RUN, {"run": run.id, "leads": leads}).all():
        figures, (reasons, cells, *change) = dict(zip(_FIGURES, row, strict=False)), row[len(_FIGURES) :]
        found[row.lead].append(
            Ground(
                **figures,
                reasons=reasons.split(_BETWEEN) if reasons else [],
                cells=np.frombuffer(cells, "<i4").tolist(),
                change=dict(zip(_CHANGE, change, strict=True)),
            )
        )
    return found


def _packed(cells: list[int]) -> bytes:
    return struct.pack(f"<{len(cells)}i", *cells)
