"""Grids and outlines, for drawing."""

from typing import Annotated

from fastapi import Query

from shoalcast.advice import map_layers
from shoalcast.advice.map_layers import DayLayers, OceanLayer
from shoalcast.advice.rules.listing import Areas, Rules, areas_in_full, list_rules
from shoalcast.core.shapes import Outline
from shoalcast.web.guards import Fishery, Now, Served, data_router
from shoalcast.web.questions import Which

router = data_router("layers and rules")
Chosen = Annotated[Which, Query()]


@router.get("/layers")
def layers(project: Served, fishery: Fishery, now: Now, query: Chosen) -> DayLayers:
    """One day's forecast, for every cell."""
    return map_layers.layers(project, fishery, now, query.asked)


@router.get("/layers/{variable}")
def ocean_layer(project: Served, fishery: Fishery, variable: str, now: Now, query: Chosen) -> OceanLayer:
    """The field that the run took for that day."""
    return map_layers.ocean_layer(project, fishery, variable, now, query.asked)


@router.get("/coast")
def coast(project: Served, fishery: Fishery, now: Now, query: Chosen) -> Outline:
    """The land, from the run's depth grid or sea mask. It is not a navigational chart."""
    return map_layers.coast(project, fishery, now, query.asked)


@router.get("/areas")
def areas(project: Served, fishery: Fishery, now: Now, query: Chosen) -> Areas:
    """The closed and licence areas that the run applied to that day, simplified for drawing."""
    return map_layers.areas_to_draw(project, fishery, now, query.asked)


@router.get("/rules")
def rule_log(project: Served, fishery: Fishery) -> Rules:
    return list_rules(project, fishery)


@router.get("/rules/areas")
def rule_areas(project: Served, fishery: Fishery) -> Areas:
    """Every area that has not been removed, in full detail."""
    return areas_in_full(project, fishery)
