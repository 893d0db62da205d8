"""Whole maps: the model's layers, with what the logbook says of each cell and the ranking that follows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.records import SharedLogbook
from shoalcast.core.times import LEADS
from shoalcast.forecast.basis import HaulIndex
from shoalcast.forecast.layers import Outlook
from shoalcast.forecast.model import Model
from shoalcast.forecast.recipes.protocol import Checkpoints, Forecaster
from shoalcast.forecast.support import Support, near_fishing

_ACTIVE_DAYS = 7
_CAUTION = 0.5
"""Water of which nothing is known is ranked as if its catch were smaller by this natural logarithm."""
_SHARPNESS = 1.2
"""The power of the expected catch. A higher one lets a single cell that is lucky on noise win its circle."""


class Maps(NamedTuple):
    outlook: Outlook
    """Shaped (leads, rows, columns), NaN on land."""
    notes: Floats
    """What the recipe needs to give any cell's reasons."""
    recent_hauls: Ints


def daily_maps(
    model: Model,
    ocean: Ocean,
    logbook: SharedLogbook,
    issues: Sequence[int],
    checkpoints: Checkpoints | None = None,
    *,
    leads: Sequence[int] = LEADS,
    fished_only: bool = False,
) -> Iterator[Maps]:
    """For each of the rising issue dates. With `fished_only`, water that could hold no ground is left NaN."""
    model.refuse_seen(np.array(issues))
    hauls, sea = model.index(logbook.records), np.flatnonzero(model.sea)
    sea_places = hauls.centres(sea)
    with model.forecasting(ocean, hauls, np.array(issues), checkpoints) as forecaster:
        for issue in issues:
            fished, days = near_fishing(hauls, sea_places, hauls.fished_by(issue)), issue + np.array(leads)
            cells, fished = (sea[fished], fished[fished]) if fished_only and fished.any() else (sea, fished)
            layers, support = (
                _forecast(model, ocean, forecaster, issue, days, cells),
                Support(hauls, issue, days, cells),
            )
            familiar = fished & support.in_known_season()[:, None] & (layers["unfamiliar"] == 0)
            if logbook.has_report_within(issue, _ACTIVE_DAYS):
                familiar |= support.near_latest_hauls()
            layers |= {"usual": support.usual(), "unfamiliar": ~familiar * 1.0, "proven": familiar * support.proven()}
            layers["priority"] = _priority(model, hauls, issue, days, cells, layers, familiar)
            yield Maps(_on_grid(model, layers, cells), forecaster.notes(issue), support.recent_hauls())


def _forecast(model: Model, ocean: Ocean, forecaster: Forecaster, issue: int, days: Ints, cells: Ints) -> Outlook:
    """Shaped (days, cells)."""
    step, parts = max(1, model.rows_at_once // len(cells)), []
    for valid in np.split(days, range(step, len(days), step)):
        rows = Rows(np.tile(cells, len(valid)), valid.repeat(len(cells)), np.full(len(valid) * len(cells), issue))
        outlook = model.outlook(ocean, forecaster, rows)
        parts.append({name: values.astype(np.float32).reshape(len(valid), -1) for name, values in outlook.items()})
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _priority(
    model: Model, hauls: HaulIndex, issue: int, days: Ints, cells: Ints, layers: Outlook, familiar: Bools
) -> Floats:
    """The catch that can be counted on and, by the fleet's weight, the high catches that the fleet will make."""
    weight, target = model.fleet.weight, model.basis.target
    counted_on = layers["expected"] / (target.threshold * target.scale) * np.exp(-_CAUTION * layers["uncertainty"])
    priority = familiar * counted_on**_SHARPNESS
    if weight:
        presence = model.fleet.presence(hauls, issue, days, hauls.centres(cells), int(model.sea.sum()))
        priority *= (presence * layers["probability"]) ** weight
    return priority


def _on_grid(model: Model, layers: Outlook, cells: Ints) -> Outlook:
    maps = np.full((len(layers), len(layers["probability"]), model.grid.size), np.nan, np.float32)
    for whole, values in zip(maps, layers.values(), strict=True):
        whole[:, cells] = values
    return dict(zip(layers, maps.reshape(len(layers), -1, *model.grid.shape), strict=True))
