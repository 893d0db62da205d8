"""A habitat's map, for the page."""

from typing import Any

import numpy as np

from shoalcast.advice.backdrop import land_outline
from shoalcast.advice.history import listed
from shoalcast.core.variables import DEPTH_DETAIL
from shoalcast.ocean.fields.series import series_in_use
from shoalcast.ocean.fields.timelines import read_timeline
from shoalcast.project import Project
from shoalcast.research.habitat.store import live_map


def habitat_layers(project: Project, name: str) -> dict[str, Any]:
    found, land = live_map(project, name), None
    with project.db.read() as connection:
        depth = series_in_use(connection, project.settings.habitat[name].region).get(DEPTH_DETAIL)
        if depth and (timeline := read_timeline(connection, depth)):
            land = land_outline(np.isfinite(timeline.load(timeline.ids[-1:])).reshape(depth.grid.shape), depth.grid)
    layers = {"probability": listed(found.probability, 3), "unfamiliar": found.unfamiliar.astype(int).tolist()}
    return found.card | {"name": name, "version": found.version, "created_at": found.created_at, "land": land} | layers
