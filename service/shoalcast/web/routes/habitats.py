"""Static habitat maps. They use no logbook, so every token reads them."""

from typing import Any

from pydantic import Field

from shoalcast.research.habitat import map_layers
from shoalcast.research.habitat.card import Habitat
from shoalcast.research.habitat.store import list_habitats
from shoalcast.web.answers import Grid, Outline, Rows
from shoalcast.web.guards import Served, data_router

router = data_router("habitats", "/habitats")


class HabitatMap(Habitat):
    grid: Grid
    probability: Rows = Field(description="Null on land and outside the basin.")
    unfamiliar: list[list[int]]
    land: Outline | None


@router.get("")
def habitats(project: Served) -> list[Habitat]:
    """Those that have been mapped."""
    return list_habitats(project)


@router.get("/{habitat}", response_model=HabitatMap)
def habitat_map(project: Served, habitat: str) -> Any:
    return map_layers.habitat_layers(project, habitat)
