"""Past runs, and what they said of a place."""

from datetime import date, datetime
from typing import Annotated, Any

from fastapi import Query
from pydantic import AwareDatetime, BaseModel, Field

from shoalcast.access.tokens import Role
from shoalcast.advice import history
from shoalcast.advice.answers import Asked
from shoalcast.web.answers import Kind, Run
from shoalcast.web.guards import Fishery, Holder, Now, Served, data_router
from shoalcast.web.questions import Day, Latitude, Lead, Longitude, Place, Question, Span

router = data_router("archive")


class Page(Question):
    before: Day | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(30, ge=1, le=history.MAX_PAGE)


class WhichRevision(Question):
    revision: int | None = Field(None, ge=1)
    as_of: AwareDatetime | None = None


class AtLead(Span):
    lead: Lead = 1


class OfPoint(AtLead, Place):
    pass


class OfArea(AtLead):
    west: Longitude
    south: Latitude
    east: Longitude
    north: Latitude


class Revision(BaseModel):
    revision: int
    kind: Kind
    reason: str
    published_at: datetime


class ListedRun(Run):
    revisions: list[Revision]


class Runs(BaseModel):
    runs: list[ListedRun]
    next: date | None


class Input(BaseModel):
    newest: date | None = Field(description="The last day that was known, forecasts aside.")
    age_days: int | None = Field(description="On the issue date.")
    forecast_issued: date | None
    forecast_to: date | None
    missing_days: int
    fault: str | None
    origins: list[str]


class Inputs(BaseModel):
    variables: dict[str, Input]
    newest_catch: date | None = Field(description="Null for operators.")


class DescribedRun(ListedRun):
    inputs: Inputs


class PastDay(BaseModel):
    valid_date: date
    issue_date: date
    revision: int
    kind: Kind
    model_version: int
    flags: list[str]
    probability: float | None = Field(description="An area's mean. Null on land and while closed.")


class PastAreaDay(PastDay):
    best: float | None
    open_cells: int


class History(BaseModel):
    fishery: str
    lead: int
    credit: str


class PointHistory(History):
    lat: float
    lon: float
    days: list[PastDay]


class AreaHistory(History):
    bbox: list[float]
    days: list[PastAreaDay]


@router.get("/runs", response_model=Runs)
def runs(project: Served, fishery: Fishery, query: Annotated[Page, Query()]) -> Any:
    """Newest first."""
    return history.list_runs(project, fishery, before=query.before, limit=query.limit)


@router.get("/runs/{issued}", response_model=DescribedRun)
def run(
    project: Served, fishery: Fishery, holder: Holder, issued: Day, now: Now, query: Annotated[WhichRevision, Query()]
) -> Any:
    """With its inputs and revisions."""
    found = history.describe_run(project, fishery, now, Asked(issued, revision=query.revision, as_of=query.as_of))
    if holder.role != Role.MANAGER:
        found["inputs"]["newest_catch"] = None
    return found


@router.get("/history/point", response_model=PointHistory)
def point_history(project: Served, fishery: Fishery, query: Annotated[OfPoint, Query()]) -> Any:
    return history.point_history(project, fishery, query.lat, query.lon, query.start, query.end, query.lead)


@router.get("/history/area", response_model=AreaHistory)
def area_history(project: Served, fishery: Fishery, query: Annotated[OfArea, Query()]) -> Any:
    """Over the open cells whose centres lie in a box, which may cross 180°."""
    box = (query.west, query.south, query.east, query.north)
    return history.area_history(project, fishery, box, query.start, query.end, query.lead)
