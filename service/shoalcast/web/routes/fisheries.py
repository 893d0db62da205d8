"""The caller, their fisheries, and those fisheries' models."""

from datetime import date, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from shoalcast.access.tokens import Role
from shoalcast.advice import map_layers
from shoalcast.forecast.registry import versions
from shoalcast.web.answers import Grid, Variable
from shoalcast.web.errors import documented
from shoalcast.web.guards import Fishery, Holder, Manager, Now, Served, data_router

router = data_router("fisheries", "")


class Caller(BaseModel):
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


class Model(BaseModel):
    version: int
    live: bool
    created_at: datetime
    recipe: str
    learner: str
    until: date = Field(description="The training cut-off.")
    threshold: float
    beats_baselines: bool
    simulated: bool


class Card(Model):
    """With all that `shoalcast model show` gives."""

    model_config = ConfigDict(extra="allow")


@router.get("/me", response_model=Caller)
def me(holder: Holder) -> Any:
    return vars(holder)


@router.get("/fisheries", response_model=list[About])
def fisheries(project: Served, holder: Holder, now: Now) -> Any:
    """Those that the token may read."""
    return [
        map_layers.describe_fishery(project, name, now) for name in project.settings.fishery if name in holder.fisheries
    ]


@router.get("/fisheries/{fishery}", response_model=About)
def fishery(project: Served, fishery: Fishery, now: Now) -> Any:
    return map_layers.describe_fishery(project, fishery, now)


@router.get("/fisheries/{fishery}/models", response_model=list[Model])
def models(project: Served, fishery: Fishery) -> Any:
    return versions.list_versions(project, fishery)


@router.get("/fisheries/{fishery}/models/{version}", response_model=Card, responses=documented(403))
def model_card(project: Served, _: Manager, fishery: Fishery, version: int) -> Any:
    """For managers, because a card describes the logbook."""
    return versions.describe_version(project, fishery, version)
