"""Grids and outlines, for drawing."""

from datetime import date
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import BaseModel, Field, create_model

from shoalcast.advice import map_layers
from shoalcast.core.outlook import SHOWN, Scale
from shoalcast.operations import amending
from shoalcast.web.answers import DayAdvice, Grid, Outline, Rows, Rule, Variable
from shoalcast.web.guards import Fishery, Now, Served, data_router
from shoalcast.web.questions import Which

router = data_router("layers and rules")
Chosen = Annotated[Which, Query()]


_BANDS: dict[str, Any] = {name: (Rows | None, Field(None, description=one.meaning)) for name, one in SHOWN.items()}
Bands = create_model("Bands", __doc__="Null on land and in closed water. A layer that the run lacks is null.", **_BANDS)


class Legend(BaseModel):
    name: str
    label: str = Field(description="Empty for a layer that the map does not offer.")
    title: str
    meaning: str
    unit: str
    scale: Scale


class Layers(DayAdvice):
    grid: Grid
    layers: Bands  # type: ignore[valid-type]
    legends: list[Legend] = Field(description="One for each layer that the run has.")
    closed: list[list[int]]


class OceanLayer(DayAdvice):
    variable: Variable
    basis: Literal["analysis", "forecast", "climatology", "static", "missing"]
    field_date: date | None = Field(description="Before the valid date where the last known field persists.")
    grid: Grid
    values: Rows


class Area(BaseModel):
    type: Literal["Feature"]
    geometry: Outline
    properties: Rule


class Areas(BaseModel):
    type: Literal["FeatureCollection"]
    features: list[Area]


class Rules(BaseModel):
    season: list[int]
    suspension: Rule | None
    areas: list[Rule]
    log: list[Rule]


@router.get("/layers", response_model=Layers)
def layers(project: Served, fishery: Fishery, now: Now, query: Chosen) -> Any:
    """One day's forecast, for every cell."""
    return map_layers.layers(project, fishery, now, query.asked)


@router.get("/layers/{variable}", response_model=OceanLayer)
def ocean_layer(project: Served, fishery: Fishery, variable: str, now: Now, query: Chosen) -> Any:
    """The field that the run took for that day."""
    return map_layers.ocean_layer(project, fishery, variable, now, query.asked)


@router.get("/coast", response_model=Outline)
def coast(project: Served, fishery: Fishery, now: Now, query: Chosen) -> Any:
    """The land, from the run's depth grid or sea mask. It is not a navigational chart."""
    return map_layers.coast(project, fishery, now, query.asked)


@router.get("/areas", response_model=Areas)
def areas(project: Served, fishery: Fishery, now: Now, query: Chosen) -> Any:
    """The closed and licence areas that the run applied to that day, simplified for drawing."""
    return map_layers.areas_to_draw(project, fishery, now, query.asked)


@router.get("/rules", response_model=Rules)
def rule_log(project: Served, fishery: Fishery) -> Any:
    return amending.list_rules(project, fishery)


@router.get("/rules/areas", response_model=Areas)
def rule_areas(project: Served, fishery: Fishery) -> Any:
    """Every area that has not been removed, in full detail."""
    return amending.areas_geojson(project, fishery)
