"""Grounds: drawn once at publishing, and read back as they were stored."""

import struct
import uuid
from collections.abc import Sequence
from datetime import date
from operator import attrgetter
from typing import Literal

import numpy as np
from pydantic import Field, SkipValidation
from sqlalchemy import Connection, bindparam, select

from shoalcast.advice.archive.runs import Run
from shoalcast.advice.tables import grounds
from shoalcast.core.results import Result
from shoalcast.core.shapes import Outline, as_geojson, degrees_and_minutes
from shoalcast.core.times import LEADS
from shoalcast.db.bulk import insert_many
from shoalcast.forecast.layers import Per

PROVEN, SCOUTING = "proven", "scouting"
EXPECTED = ("expected", "expected_low", "expected_high")
Confidence = Literal["high", "medium", "low"]
ChangeStatus = Literal["first", "new", "moved", "stronger", "weaker", "steady"]
GroundKind = Literal["proven", "scouting"]


class GroundChange(Result):
    """Against the previous run's forecast for the same day."""

    status: ChangeStatus
    text: str
    moved_nm: int | None
    probability: float | None


class GroundFigures(Result):
    """All but the area and the mean probability are those of the best point."""

    rank: int
    id: str = Field(description="A ground keeps it from day to day.")
    lead: int
    lat: float
    lon: float
    area_km2: float
    probability: float
    mean_probability: float
    usual: float | None = Field(description="Null where no records bear on it.")
    confidence: Confidence
    reasons: list[str]
    change: GroundChange
    kind: GroundKind | None = Field(description="Like the expected catch, null in a run that lacks the layer.")
    expected: float | None = Field(description="The mean catch, in kg per `expected_per`.")
    expected_low: float | None = Field(description="One catch in ten falls below this.")
    expected_high: float | None = Field(description="One catch in ten exceeds this.")


class AdvisedGround(GroundFigures):
    """The distance, bearing and hours are from a boat, if one was named."""

    expected_per: Per | None
    valid_date: date
    species: str
    position: str = Field(description="The best point, in degrees and minutes.")
    mark_id: str
    outline: Outline
    distance_nm: float | None = None
    bearing: int | None = None
    hours: float | None = None


class Ground(GroundFigures):
    """As it is drawn and stored."""

    cells: SkipValidation[list[int]]
    """The best one first."""
    outline: bytes

    @property
    def number(self) -> int:
        return int(self.id[1:])

    def describe(self, run: Run) -> AdvisedGround:
        mark = f"shoalcast:{run.fishery}/{self.id}/{self.lat},{self.lon}"
        return AdvisedGround(
            **{name: value for name, value in vars(self).items() if name != "outline"},
            outline=as_geojson(self.outline),
            expected_per=run.expected_per,
            valid_date=run.valid_date(self.lead),
            species=run.about["species"],
            position=degrees_and_minutes(self.lat, self.lon),
            mark_id=str(uuid.uuid5(uuid.NAMESPACE_URL, mark)),
        )


_BETWEEN = "; "
_FIGURES = ["number", *(name for name in Ground.model_fields if name not in ("id", "reasons", "cells", "change"))]
_CHANGE = {"status": "status", "text": "change", "moved_nm": "moved_nm", "probability": "probability_change"}
_COLUMNS = [*_FIGURES, "reasons", "cells", *_CHANGE.values()]
_figures, _change = attrgetter(*_FIGURES), attrgetter(*_CHANGE)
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
        stored, (reasons, cells, *change) = dict(zip(_FIGURES, row, strict=False)), row[len(_FIGURES) :]
        stored["id"] = f"G{stored['number']}"
        stored["reasons"] = reasons.split(_BETWEEN) if reasons else []
        stored["cells"] = np.frombuffer(cells, "<i4").tolist()
        stored["change"] = dict(zip(_CHANGE, change, strict=True))
        found[stored["lead"]].append(Ground.model_validate(stored))
    return found


def _packed(cells: list[int]) -> bytes:
    return struct.pack(f"<{len(cells)}i", *cells)
