"""Whole maps: every sea cell at every lead."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.outlook import Outlook
from shoalcast.core.records import Records
from shoalcast.core.times import LEADS
from shoalcast.forecast.model import Model
from shoalcast.forecast.recall import Checkpoints, Recall


class Maps(NamedTuple):
    outlook: Outlook
    """Shaped (leads, rows, columns), NaN on land."""
    memory: Floats
    """The day and then the weights of the memory's mean, which reasons need. Empty for a model that has none."""


def daily_maps(
    model: Model, ocean: Ocean, records: Records, issues: Sequence[int], checkpoints: Checkpoints | None = None
) -> Iterator[Maps]:
    """For each of the rising issue dates."""
    model.refuse_seen(days := np.array(issues))
    cells = np.flatnonzero(model.sea)
    with model.recalling(ocean, records, days, checkpoints) as recall:
        for issue in issues:
            outlook, state = _outlook(model, ocean, recall, cells, issue), recall and recall.on(issue)
            yield Maps(outlook, np.append(state.day, state.weights) if state else np.empty(0))


def _outlook(model: Model, ocean: Ocean, recall: Recall | None, cells: Ints, issue: int) -> Outlook:
    shape, step = (len(LEADS), *model.grid.shape), model.rows_at_once // len(cells)
    outlook: Outlook = {}
    for first in range(0, len(LEADS), step):
        leads = np.array(LEADS[first : first + step])
        valid = np.repeat(issue + leads, len(cells))
        part = model.outlook(ocean, recall, Rows(np.tile(cells, len(leads)), valid, np.full(len(valid), issue)))
        at_sea = np.broadcast_to(model.sea, (len(leads), *model.grid.shape))
        outlook = outlook or {name: np.full(shape, np.nan, np.float32) for name in part}
        for name, values in part.items():
            outlook[name][first : first + step][at_sea] = values
    return outlook
