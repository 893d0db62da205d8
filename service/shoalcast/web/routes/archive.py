"""Past runs, and what they said of a place."""

from typing import Annotated

from fastapi import Query
from pydantic import AwareDatetime, Field

from shoalcast.access.tokens import Role
from shoalcast.advice import history
from shoalcast.advice.answers import Asked
from shoalcast.advice.history import AreaHistory, PointHistory
from shoalcast.advice.past_runs import DescribedRun, Runs, describe_run, list_runs
from shoalcast.web.guards import Fishery, Holder, Now, Served, data_router
from shoalcast.web.questions import Day, Latitude, Lead, Longitude, Place, Question, Span

router = data_router("archive")


class Page(Question):
    before: Day | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(30, ge=1, le=400)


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


@router.get("/runs")
def runs(project: Served, fishery: Fishery, query: Annotated[Page, Query()]) -> Runs:
    """Newest first."""
    return list_runs(project, fishery, before=query.before, limit=query.limit)


@router.get("/runs/{issued}")
def run(
    project: Served, fishery: Fishery, holder: Holder, issued: Day, now: Now, query: Annotated[WhichRevision, Query()]
) -> DescribedRun:
    """With its inputs and revisions."""
    asked = Asked(issued, revision=query.revision, as_of=query.as_of)
    return describe_run(project, fishery, now, asked, for_manager=holder.role == Role.MANAGER)


@router.get("/history/point")
def point_history(project: Served, fishery: Fishery, query: Annotated[OfPoint, Query()]) -> PointHistory:
    return history.point_history(project, fishery, query.lat, query.lon, query.start, query.end, query.lead)


@router.get("/history/area")
def area_history(project: Served, fishery: Fishery, query: Annotated[OfArea, Query()]) -> AreaHistory:
    """Over the open cells whose centres lie in a box, which may cross 180°."""
    box = (query.west, query.south, query.east, query.north)
    return history.area_history(project, fishery, box, query.start, query.end, query.lead)
