"""The caller, their fisheries, and those fisheries' models."""

from datetime import date, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from shoalcast.access.tokens import Role
from shoalcast.advice.fisheries import FisherySummary, describe_fishery
from shoalcast.forecast.registry import versions
from shoalcast.web.errors import documented
from shoalcast.web.guards import Fishery, Holder, Manager, Now, Served, data_router

router = data_router("fisheries", "")


class Caller(BaseModel):
    name: str
    role: Role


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


@router.get("/fisheries")
def fisheries(project: Served, holder: Holder, now: Now) -> list[FisherySummary]:
    """Those that the token may read."""
    return [describe_fishery(project, name, now) for name in project.settings.fishery if name in holder.fisheries]


@router.get("/fisheries/{fishery}")
def fishery(project: Served, fishery: Fishery, now: Now) -> FisherySummary:
    return describe_fishery(project, fishery, now)


@router.get("/fisheries/{fishery}/models", response_model=list[Model])
def models(project: Served, fishery: Fishery) -> Any:
    return versions.list_versions(project, fishery)


@router.get("/fisheries/{fishery}/models/{version}", response_model=Card, responses=documented(403))
def model_card(project: Served, _: Manager, fishery: Fishery, version: int) -> Any:
    """For managers, because a card describes the logbook."""
    return versions.describe_version(project, fishery, version)
