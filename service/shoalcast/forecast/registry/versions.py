"""Looking through the registry, and overriding the promotion gate."""

from datetime import datetime
from typing import Any

from shoalcast.config.settings import named
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.store import registry_name
from shoalcast.project import Project, fishery_lock

_LISTED = ("recipe", "learner", "until", "records", "threshold", "beats_baselines", "rmse_blocks", "simulated")


def _refuse_unknown(project: Project, name: str) -> None:
    named("fishery", name, dict.fromkeys([*project.settings.fishery, *map(registry_name, project.settings.habitat)]))


def list_versions(project: Project, fishery: str) -> list[dict[str, Any]]:
    _refuse_unknown(project, fishery)
    with project.db.read() as connection:
        champion = registry.champion(connection, fishery)
        return [
            _heading(version, champion) | {key: version.card[key] for key in _LISTED if key in version.card}
            for version in registry.versions(connection, fishery)
        ]


def describe_version(project: Project, fishery: str, number: int | None) -> dict[str, Any]:
    _refuse_unknown(project, fishery)
    with project.db.read() as connection:
        champion = registry.champion(connection, fishery)
        version = champion if number is None and champion else registry.find(connection, fishery, number)
        log = [entry._asdict() for entry in registry.history(connection, fishery)]
        paused = registry.is_paused(connection, fishery)
    return _heading(version, champion) | version.card | {"promotion_paused": paused, "promotions": log}


def _heading(version: registry.Version, champion: registry.Version | None) -> dict[str, Any]:
    live = champion is not None and version.id == champion.id
    return {"fishery": version.fishery, "version": version.version, "live": live, "created_at": version.created_at}


def promote_version(project: Project, fishery: str, number: int, reason: str, author: str, now: datetime) -> None:
    _refuse_unknown(project, fishery)
    with project.db.write(fishery_lock(fishery)) as connection:
        version = registry.find(connection, fishery, number)
        if version != registry.champion(connection, fishery) or registry.is_paused(connection, fishery):
            registry.promote(connection, version, registry.Action.PROMOTE, reason, author, now)


def roll_back(project: Project, fishery: str, reason: str, author: str, now: datetime) -> int:
    _refuse_unknown(project, fishery)
    with project.db.write(fishery_lock(fishery)) as connection:
        return registry.roll_back(connection, fishery, reason, author, now).version


def fisheries_with_models(project: Project) -> list[str]:
    with project.db.read() as connection:
        return [name for name in project.settings.fishery if registry.champion(connection, name)]
