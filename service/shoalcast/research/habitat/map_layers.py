"""A habitat's map, for the page."""

import numpy as np
from pydantic import Field

from shoalcast.advice.backdrop import land_outline
from shoalcast.advice.history import nested_lists
from shoalcast.advice.map_layers import Rows
from shoalcast.core.grid import Grid
from shoalcast.core.shapes import Outline
from shoalcast.core.variables import DEPTH_DETAIL
from shoalcast.ocean.fields.series import series_in_use
from shoalcast.ocean.fields.timelines import read_timeline
from shoalcast.project import Project
from shoalcast.research.habitat.card import Habitat
from shoalcast.research.habitat.store import live_map


class HabitatLayers(Habitat):
    grid: Grid
    probability: Rows = Field(description="Null on land and outside the basin.")
    unfamiliar: list[list[int]]
    land: Outline | None


def habitat_layers(project: Project, name: str) -> HabitatLayers:
    found, land = live_map(project, name), None
    with project.db.read() as connection:
        depth = series_in_use(connection, project.settings.habitat[name].region).get(DEPTH_DETAIL)
        if depth and (timeline := read_timeline(connection, depth)):
            land = land_outline(np.isfinite(timeline.load(timeline.ids[-1:])).reshape(depth.grid.shape), depth.grid)
    layers = {"probability": nested_lists(found.probability, 3), "unfamiliar": found.unfamiliar.astype(int).tolist()}
    return HabitatLayers(
        **found.card | layers, name=name, version=found.version, created_at=found.created_at, land=land
    )
