"""The caller, their fisheries, and those fisheries' models."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from pydantic import BaseModel, Field

from shoalcast.access.tokens import Role
from shoalcast.advice import map_layers
from shoalcast.core.results import Result
from shoalcast.forecast.registry import versions
from shoalcast.web.answers import Grid, Variable
from shoalcast.web.errors import documented
from shoalcast.web.guards import Fishery, Holder, Manager, Now, Served, data_router

router = data_router("fisheries", "")


class Caller(Result):
    name: str
    role: Role


class About(BaseModel):
    name: str
    species: str
    simulated: bool
    today: date = Field(description="The current fishing day.")
    tomorrow: date
    timezone: str
    season: list[int] = Field(description="Months.")
    ports: dict[str, tuple[float, float]] = Field(description="Latitude and longitude, by name.")
    grid: Grid
    variables: list[Variable]
    newest_run: date | None


@router.get("/me")
def me(holder: Holder) -> Caller:
    return Caller(name=holder.name, role=Role(holder.role))


@router.get("/fisheries", response_model=list[About])
def fisheries(project: Served, holder: Holder, now: Now) -> Any:
    """Those that the token may read."""
    return [
        map_layers.describe_fishery(project, name, now) for name in project.settings.fishery if name in holder.fisheries
    ]


@router.get("/fisheries/{fishery}", response_model=About)
def fishery(project: Served, fishery: Fishery, now: Now) -> Any:
    return map_layers.describe_fishery(project, fishery, now)


@router.get("/fisheries/{fishery}/models")
def models(project: Served, fishery: Fishery) -> Sequence[versions.ModelSummary]:
    return versions.list_versions(project, fishery)


@router.get("/fisheries/{fishery}/models/{version}", responses=documented(403))
def model_card(project: Served, _: Manager, fishery: Fishery, version: int) -> versions.DescribedModel:
    """For managers, because a card describes the logbook."""
    return versions.describe_version(project, fishery, version)
