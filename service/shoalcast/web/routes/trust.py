"""How far to trust the forecasts: the track record, and drift."""

from datetime import date
from typing import Any

from pydantic import BaseModel, Field

from shoalcast.access.tokens import Role
from shoalcast.monitoring.findings import read_drift, read_track_record
from shoalcast.monitoring.track_record.batches import read_pooled
from shoalcast.web.guards import Fishery, Holder, Served, data_router

router = data_router("trust")


class Scored(BaseModel):
    scores: dict[str, float | None] | None = Field(
        description="`gain` (1.24 is 24% more), `hit_rate`, `brier_skill`, `auc`, `lift`, `brier` and `ece`."
    )
    intervals: dict[str, tuple[float, float] | None] | None = Field(description="95%.")


class Bin(BaseModel):
    lower: float
    upper: float
    count: int
    forecast: float
    observed: float


class Effort(BaseModel):
    counted_in: str
    inside_grounds: float
    sea_in_grounds: float
    high_inside: float | None
    high_outside: float | None


class Group(Scored):
    records: int
    withheld: bool = Field(description="Too few records to hide a vessel among.")
    baselines: dict[str, Scored] | None
    reliability: list[Bin] | None
    effort: Effort | None


class OfLead(Group):
    lead: int


class OfMonth(Group):
    month: str


class OfVersion(Group):
    version: int


class Period(BaseModel):
    start: date = Field(alias="from")
    end: date = Field(alias="to")


class Record(Period):
    summary: str | None = Field(None, description="Gain and hit rate in one sentence.")
    simulated: bool
    own_logbook: bool | None = Field(None, description="The records name at most one vessel.")
    lead: int = Field(description="Of every group but those in `by_lead`.")
    overall: Group
    by_lead: list[OfLead]
    by_month: list[OfMonth]
    by_version: list[OfVersion]


class Concern(BaseModel):
    kind: str
    message: str


class Recent(Scored, Period):
    records: int
    expected_brier_skill: float | None
    concern: Concern | None


class TrackRecord(BaseModel):
    """A part is null until one of its forecasts has met a catch record."""

    summary: str | None = Field(description="That of `issued`, or else that of `hindcasts`.")
    fishery: str
    issued: Record | None
    hindcasts: Record | None
    recent: Recent | None


class Departure(BaseModel):
    state: str
    newest: date | None
    anomaly: float | None
    drift: float | None = Field(description="In standard deviations of the same season in the training years.")
    fault: str | None


class InputDeparture(Departure):
    variable: str
    missing: float | None
    usual_missing: float | None


class Drift(BaseModel):
    fishery: str
    model: int
    simulated: bool
    day: date
    inputs: list[InputDeparture]
    predictions: Departure
    unfamiliar: float | None
    concerns: list[Concern]


@router.get("/track-record", response_model=TrackRecord)
def track_record(project: Served, fishery: Fishery, holder: Holder) -> Any:
    """Forecasts as they were issued, scored on the catches that followed. For operators it moves in batches."""
    with project.db.read() as connection:
        return (read_track_record if holder.role == Role.MANAGER else read_pooled)(connection, fishery)


@router.get("/drift", response_model=Drift | None)
def drift(project: Served, fishery: Fishery) -> Any:
    """What the last check found, or null before the first."""
    with project.db.read() as connection:
        return read_drift(connection, fishery)
