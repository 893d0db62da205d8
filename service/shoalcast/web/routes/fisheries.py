"""The caller, their fisheries, and those fisheries' models."""

from collections.abc import Sequence

from shoalcast.access.tokens import Role
from shoalcast.advice.fisheries import FisherySummary, describe_fishery
from shoalcast.core.results import Result
from shoalcast.forecast.registry import versions
from shoalcast.web.errors import documented
from shoalcast.web.guards import Fishery, Holder, Manager, Now, Served, data_router

router = data_router("fisheries", "")


class Caller(Result):
    name: str
    role: Role


@router.get("/me")
def me(holder: Holder) -> Caller:
    return Caller(name=holder.name, role=Role(holder.role))


@router.get("/fisheries")
def fisheries(project: Served, holder: Holder, now: Now) -> list[FisherySummary]:
    """Those that the token may read."""
    return [describe_fishery(project, name, now) for name in project.settings.fishery if name in holder.fisheries]


@router.get("/fisheries/{fishery}")
def fishery(project: Served, fishery: Fishery, now: Now) -> FisherySummary:
    return describe_fishery(project, fishery, now)


@router.get("/fisheries/{fishery}/models")
def models(project: Served, fishery: Fishery) -> Sequence[versions.ModelSummary]:
    return versions.list_versions(project, fishery)


@router.get("/fisheries/{fishery}/models/{version}", responses=documented(403))
def model_card(project: Served, _: Manager, fishery: Fishery, version: int) -> versions.DescribedModel:
    """For managers, because a card describes the logbook."""
    return versions.describe_version(project, fishery, version)
