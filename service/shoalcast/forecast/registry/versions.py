"""Looking through the registry, and overriding the promotion gate."""

from datetime import date, datetime
from typing import Any

from pydantic import ConfigDict, Field

from shoalcast.config.settings import Settings, named
from shoalcast.core.results import Result, Sparse
from shoalcast.forecast.card import RegisteredCard
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.store import registry_name
from shoalcast.project import Project, fishery_lock

_OF_A_HABITAT = ("learner", "records", "rmse_blocks", "simulated")


class Heading(Result):
    fishery: str
    version: int
    live: bool
    created_at: datetime


class ModelSummary(Result):
    """What any token may know of a version."""

    version: int
    live: bool
    created_at: datetime
    recipe: str
    learner: str
    until: date = Field(description="The training cut-off.")
    threshold: float
    beats_baselines: bool
    simulated: bool


class ListedModel(ModelSummary):
    fishery: str
    records: int


class Promotion(Result):
    version: int
    action: str
    reason: str
    author: str
    made_at: datetime


class DescribedModel(RegisteredCard, Heading):
    promotion_paused: bool
    promotions: list[Promotion]


class HabitatVersion(Heading):
    """With entries from the habitat's own card, which the daily service does not know."""

    model_config = ConfigDict(extra="allow")


class Switched(Sparse):
    fishery: str
    live: int
    promotion_paused: bool = False


def is_habitat(name: str) -> bool:
    return name.startswith(registry_name(""))


def list_versions(project: Project, fishery: str) -> list[ListedModel]:
    return [ListedModel(**heading, **card) for heading, card in _versions(project, fishery)]


def list_habitat_versions(project: Project, name: str) -> list[HabitatVersion]:
    return [
        HabitatVersion(**heading, **{key: card[key] for key in _OF_A_HABITAT if key in card})
        for heading, card in _versions(project, name)
    ]


def describe_version(project: Project, fishery: str, number: int | None) -> DescribedModel:
    return DescribedModel(**_description(project, fishery, number))


def describe_habitat_version(project: Project, name: str, number: int | None) -> HabitatVersion:
    return HabitatVersion(**_description(project, name, number))


def _refuse_unknown(settings: Settings, name: str) -> None:
    named("fishery", name, dict.fromkeys([*settings.fishery, *map(registry_name, settings.habitat)]))


def _versions(project: Project, name: str) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    _refuse_unknown(project.settings, name)
    with project.db.read() as connection:
        champion = registry.champion(connection, name)
        return [(_heading(one, champion), one.stored_card) for one in registry.versions(connection, name)]


def _description(project: Project, name: str, number: int | None) -> dict[str, Any]:
    _refuse_unknown(project.settings, name)
    with project.db.read() as connection:
        champion = registry.champion(connection, name)
        version = champion if number is None and champion else registry.find(connection, name, number)
        log = [entry._asdict() for entry in registry.history(connection, name)]
        paused = registry.is_paused(connection, name)
    return _heading(version, champion) | version.stored_card | {"promotion_paused": paused, "promotions": log}


def _heading(version: registry.Version, champion: registry.Version | None) -> dict[str, Any]:
    live = champion is not None and version.id == champion.id
    return {"fishery": version.fishery, "version": version.version, "live": live, "created_at": version.created_at}


def promote_version(project: Project, fishery: str, number: int, reason: str, author: str, now: datetime) -> Switched:
    _refuse_unknown(project.settings, fishery)
    with project.db.write(fishery_lock(fishery)) as connection:
        version = registry.find(connection, fishery, number)
        if version != registry.champion(connection, fishery) or registry.is_paused(connection, fishery):
            registry.promote(connection, version, registry.Action.PROMOTE, reason, author, now)
    return Switched(fishery=fishery, live=number)


def roll_back(project: Project, fishery: str, reason: str, author: str, now: datetime) -> Switched:
    _refuse_unknown(project.settings, fishery)
    with project.db.write(fishery_lock(fishery)) as connection:
        earlier = registry.roll_back(connection, fishery, reason, author, now)
    return Switched(fishery=fishery, live=earlier.version, promotion_paused=True)


def fisheries_with_models(project: Project) -> list[str]:
    with project.db.read() as connection:
        return [name for name in project.settings.fishery if registry.champion(connection, name)]
