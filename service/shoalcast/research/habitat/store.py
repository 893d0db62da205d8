"""Habitat maps in the registry. Reading them loads none of the libraries that make them."""

import hashlib
import json
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import numpy as np

from shoalcast.config.settings import named
from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.errors import NotFoundError
from shoalcast.core.grid import Grid
from shoalcast.db.database import Database
from shoalcast.db.rasters import read_rasters, write_rasters
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.store import registry_name
from shoalcast.project import Project
from shoalcast.research.habitat.card import Habitat
from shoalcast.research.habitat.tables import habitat_tiles


@dataclass(frozen=True)
class HabitatMap:
    name: str
    version: int
    created_at: datetime
    grid: Grid
    probability: Floats
    """Shaped like the grid, and NaN on land and outside the basin."""
    unfamiliar: Bools
    card: dict[str, Any]
    """As the registry holds it: the JSON of a `HabitatCard`, with its grid and digest."""


def list_habitats(project: Project) -> list[Habitat]:
    """Those that are configured and have been mapped."""
    with project.db.read() as connection:
        return [
            Habitat(name=name, version=live.version, created_at=live.created_at, **live.stored_card)
            for name in project.settings.habitat
            if (live := registry.champion(connection, registry_name(name)))
        ]


def live_map(project: Project, name: str) -> HabitatMap:
    named("habitat", name, project.settings.habitat)
    with project.db.read() as connection:
        if not (live := registry.champion(connection, registry_name(name))):
            raise NotFoundError(f"Habitat '{name}' has no map yet. Run `shoalcast habitat {name} --output DIR`.")
        grid = Grid(**live.stored_card["grid"])
        ((probability, unfamiliar),) = read_rasters(connection, habitat_tiles.c.model_id, [live.id], grid, bands=2)
    return HabitatMap(name, live.version, live.created_at, grid, probability, unfamiliar > 0, live.stored_card)


def publish(
    db: Database, card: dict[str, Any], trees: registry.Arrays, grid: Grid, bands: Floats, author: str, now: datetime
) -> registry.Version:
    """Registers a version with its map and makes it live, unless it repeats the newest or promotion is paused."""
    name, card = registry_name(card["habitat"]), card | {"grid": asdict(grid)}
    card["digest"] = hashlib.sha256(json.dumps(card).encode() + bands.tobytes()).hexdigest()[:32]
    with db.write(name) as connection:
        earlier = registry.versions(connection, name)
        if earlier and earlier[-1].stored_card["digest"] == card["digest"]:
            return earlier[-1]
        version = registry.register(connection, name, card, trees, now)
        write_rasters(connection, habitat_tiles, {"model_id": [version.id]}, grid, bands[np.newaxis])
        if not registry.is_paused(connection, name):
            action = registry.Action.PROMOTE if earlier else registry.Action.FIRST
            registry.promote(connection, version, action, "mapped by `shoalcast habitat`", author, now)
    return version
