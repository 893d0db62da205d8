"""Grounds, a point's forecast, and files."""

from enum import StrEnum
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query, Response
from pydantic import Field

from shoalcast.advice import answers
from shoalcast.advice.answers import Grounds, Point
from shoalcast.advice.formats import FORMATS
from shoalcast.web.guards import Fishery, Now, Served, data_router
from shoalcast.web.questions import Latitude, Longitude, Place, Which

router = data_router("advice")
Format = StrEnum("Format", list(FORMATS))  # type: ignore[misc]
_FILES: dict[int | str, Any] = {200: {"content": {form.media_type: {} for form in FORMATS.values()}}}


class FromBoat(Which):
    port: str | None = Field(None, max_length=200, description="Start from one of the fishery's ports.")
    lat: Latitude | None = Field(None, description="Or from a position.")
    lon: Longitude | None = None
    speed: float | None = Field(None, description="Knots. Gives the grounds for the day of arrival.")
    range: float | None = Field(None, description="Nautical miles, one way.")


class AtPlace(Which, Place):
    reasons: bool = Field(False, description="Also work out each open day's reasons, which takes longer.")


@router.get("/grounds")
def grounds(project: Served, fishery: Fishery, now: Now, query: Annotated[FromBoat, Query()]) -> Grounds:
    """Ranked grounds: tomorrow's, unless told."""
    start = query.model_dump(include={"port", "lat", "lon", "speed"})
    boat = answers.boat_at(project.settings.fishery[fishery], range_nm=query.range, **start)
    return answers.grounds(project, fishery, now, query.asked, boat)


@router.get("/point")
def point(project: Served, fishery: Fishery, now: Now, query: Annotated[AtPlace, Query()]) -> Point:
    """One cell, on each of a run's ten days."""
    return answers.point_outlook(project, fishery, query.lat, query.lon, now, query.asked, reasons=query.reasons)


@router.get("/files/{format}", response_class=Response, responses=_FILES)
def file(project: Served, fishery: Fishery, now: Now, format: Format, query: Annotated[Which, Query()]) -> Response:
    """As `shoalcast export` writes it."""
    made = answers.export(project, fishery, format, now, query.asked)
    saved_as = f"attachment; filename*=UTF-8''{quote(made.name)}"
    return Response(made.content, media_type=made.media_type, headers={"Content-Disposition": saved_as})
