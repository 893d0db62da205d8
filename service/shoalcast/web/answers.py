"""The shapes that several routes answer in. Only what a shape names is sent, whatever a job returns."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from shoalcast.core.outlook import Per

Confidence = Literal["high", "medium", "low"]
GroundKind = Literal["proven", "scouting"]
Kind = Literal["issued", "late", "hindcast"]
Rows = list[list[float | None]]


class Grid(BaseModel):
    """Layers are rows from south to north, each from west to east. Longitudes run on past 180°."""

    west: float
    south: float
    resolution: float
    rows: int
    columns: int


class Variable(BaseModel):
    name: str
    label: str
    units: str


class Outline(BaseModel):
    """GeoJSON, cut at 180°."""

    type: Literal["MultiPolygon", "Polygon"]
    coordinates: list[Any]


class Run(BaseModel):
    fishery: str
    species: str
    issue_date: date
    revision: int
    kind: Kind
    published_at: datetime
    model_version: int
    threshold: float = Field(description="A probability is the chance of catching at least this, if one fishes there.")
    threshold_unit: str
    expected_per: Per | None = Field(description="Expected catches are in kg per this. Null if the run has none.")
    flags: dict[str, str] = Field(description="What a reader must know: a sentence under each code.")
    credit: str


class Advice(Run):
    age_days: int = Field(description="Since the issue date.")


class DayAdvice(Advice):
    valid_date: date
    lead: int


class Rule(BaseModel):
    """Without its id: ids count on across fisheries, so gaps in them would tell of others."""

    action: Literal["closed", "licence", "remove", "suspend", "resume"]
    name: str
    first_day: date | None
    last_day: date | None
    reason: str
    author: str
    recorded_at: datetime
