"""Static habitat maps. They use no logbook, so every token reads them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from shoalcast.jobs.habitat import maps as habitat_maps
from shoalcast.jobs.products import maps
from shoalcast.web.answers import Grid, Outline, Rows
from shoalcast.web.guards import Served, data_router

router = data_router("habitats", "/habitats")


class Habitat(BaseModel):
    name: str
    species: str
    static: Literal[True] = Field(description="It holds for no particular day, and is not a forecast.")
    version: int
    created_at: datetime
    meaning: str
    rmse_random: float | None
    rmse_blocks: float | None
    share_high: float = Field(description="Of the basin's area, at 0.8 or more.")
    simulated: bool
    credits: list[str]


class HabitatMap(Habitat):
    grid: Grid
    probability: Rows = Field(description="Null on land and outside the basin.")
    unfamiliar: list[list[int]]
    land: Outline | None


@router.get("", response_model=list[Habitat])
def habitats(project: Served) -> Any:
    """Those that have been mapped."""
    return [habitat for habitat in habitat_maps.list_habitats(project) if habitat["version"]]


@router.get("/{habitat}", response_model=HabitatMap)
def habitat_map(project: Served, habitat: str) -> Any:
    return maps.habitat_layers(project, habitat)
