"""Grounds, a point's forecast, and files."""

from datetime import date
from enum import StrEnum
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import Query, Response
from pydantic import BaseModel, Field, create_model

from shoalcast.advice import answers
from shoalcast.advice.formats import FORMATS
from shoalcast.core.outlook import SHOWN, Per
from shoalcast.web.answers import Advice, Confidence, DayAdvice, GroundKind, Outline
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


class Change(BaseModel):
    """Against the previous run's forecast for the same day."""

    status: Literal["first", "new", "moved", "stronger", "weaker", "steady"]
    text: str
    moved_nm: int | None
    probability: float | None


class Ground(BaseModel):
    rank: int
    id: str
    species: str
    valid_date: date
    lead: int
    lat: float
    lon: float
    position: str = Field(description="The best point, in degrees and minutes.")
    area_km2: float
    probability: float
    mean_probability: float
    usual: float | None = Field(description="Null where no records bear on it.")
    kind: GroundKind | None = Field(description="Like the expected catch, null in a run that lacks the layer.")
    expected: float | None = Field(description="The mean catch, in kg per `expected_per`.")
    expected_low: float | None = Field(description="One catch in ten falls below this.")
    expected_high: float | None = Field(description="One catch in ten exceeds this.")
    expected_per: Per | None
    confidence: Confidence
    reasons: list[str]
    change: Change
    mark_id: str
    outline: Outline
    distance_nm: float | None = None
    bearing: int | None = None
    hours: float | None = None


class Grounds(DayAdvice):
    message: str = Field(description="Why there are none, if so.")
    grounds: list[Ground]


class _Day(BaseModel):
    lead: int
    valid_date: date
    state: Literal["open", "closed", "land"]
    confidence: Confidence | None
    kind: GroundKind | None
    reasons: list[str] | None


_VALUES: dict[str, Any] = {
    name: (bool | None if layer.scale == "yes_no" else float | None, Field(description=layer.meaning))
    for name, layer in SHOWN.items()
}
PointDay = create_model("PointDay", __base__=_Day, **_VALUES)


class Point(Advice):
    lat: float
    lon: float
    days: list[PointDay]  # type: ignore[valid-type]


@router.get("/grounds", response_model=Grounds)
def grounds(project: Served, fishery: Fishery, now: Now, query: Annotated[FromBoat, Query()]) -> Any:
    """Ranked grounds: tomorrow's, unless told."""
    start = query.model_dump(include={"port", "lat", "lon", "speed"})
    boat = answers.boat_at(project, fishery, range_nm=query.range, **start)
    return answers.grounds(project, fishery, now, query.asked, boat)


@router.get("/point", response_model=Point)
def point(project: Served, fishery: Fishery, now: Now, query: Annotated[AtPlace, Query()]) -> Any:
    """One cell, on each of a run's ten days."""
    return answers.point_outlook(project, fishery, query.lat, query.lon, now, query.asked, reasons=query.reasons)


@router.get("/files/{format}", response_class=Response, responses=_FILES)
def file(project: Served, fishery: Fishery, now: Now, format: Format, query: Annotated[Which, Query()]) -> Response:
    """As `shoalcast export` writes it."""
    made = answers.export(project, fishery, format, now, query.asked)
    saved_as = f"attachment; filename*=UTF-8''{quote(made.name)}"
    return Response(made.content, media_type=made.media_type, headers={"Content-Disposition": saved_as})
