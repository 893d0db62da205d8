"""Why a place stands out from the rest of the day's sea, in plain words."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import Grid
from shoalcast.core.records import Records
from shoalcast.core.variables import variable_named
from shoalcast.products.forecasts import Forecast

Explain = Callable[[Forecast, Ints, Ints], Mapping[str, Floats]]
"""Given some leads and cells, the pushes on their log-odds, by variable, or by `place`, `season` or `catches`."""

FEWEST_VESSELS = 3
_RECENT_DAYS = 14
_POOL_DEGREES = 0.25
_LEAST_PUSH = 0.05
_MOST_REASONS = 3
_SAMPLE_CELLS = 32
"""These stand for the rest of the sea."""
_WORDS = {
    "place": ("a place that usually fishes well", "a place that usually fishes poorly"),
    "season": ("a good time of year here", "a poor time of year here"),
    "catches": ("good recent catches nearby", "poor recent catches nearby"),
    "speed": ("favourable current speed", "unfavourable current speed"),
}


def pooled_cells(grid: Grid, records: Records, issue: int, identity: Callable[[str], str]) -> Bools:
    """Those near which enough vessels fished lately. Anywhere else, citing recent catches could point to one.

    `identity` is the same for every spelling of a vessel's name, and empty for what is no name.
    """
    recent = records[records.day >= issue - _RECENT_DAYS].known_on(issue)
    cells, reach = grid.locate(recent.lat, recent.lon), int(_POOL_DEGREES / grid.resolution + 1e-6)
    names = np.array(list(map(cache(identity), recent.vessel)), str)
    counted, steps = (cells >= 0) & (names != ""), np.arange(-reach, reach + 1)
    vessel = np.unique(names[counted], return_inverse=True)[1]
    vessel, cell = np.divmod(np.unique(vessel * grid.size + cells[counted])[:, None, None], grid.size)
    rows = (cell // grid.columns + steps[:, None]).clip(0, grid.rows - 1)
    near = rows * grid.columns + (cell % grid.columns + steps).clip(0, grid.columns - 1)
    vessels = np.bincount(np.unique(vessel * grid.size + near) % grid.size, minlength=grid.size)
    return vessels.reshape(grid.shape) >= FEWEST_VESSELS


def reasons_at(
    forecast: Forecast, explain: Explain, leads: Ints, cells: Ints, *, against: bool = False
) -> list[list[str]]:
    """For each lead and cell, the strongest reasons in its favour and, if asked, against it."""
    if not len(cells):
        return []
    days, which_day = np.unique(leads, return_inverse=True)
    sample = _spread_over(np.flatnonzero(np.isfinite(forecast.outlook["probability"][0])))
    asked = np.append(cells, np.tile(sample, len(days)))
    if not (found := dict(explain(forecast, np.append(leads, days.repeat(len(sample))), asked))):
        return [[] for _ in cells]
    if "catches" in found:
        pooled = forecast.pooled is not None and forecast.pooled.ravel()[asked]
        found["catches"] = np.where(pooled, found["catches"], np.nan)
    own, of_sea = np.split(np.column_stack(list(found.values())), [len(cells)])
    averages = np.nansum(of_sea.reshape(len(days), len(sample), -1), axis=1) / len(sample)
    pushes = own - averages[which_day]
    sizes = np.abs(pushes) if against else pushes
    main = np.argsort(-sizes, axis=1, kind="stable")[:, :_MOST_REASONS]
    words = np.array([_words(name) for name in found], object)[main, (np.take_along_axis(pushes, main, 1) < 0) * 1]
    counts = (sizes >= _LEAST_PUSH).sum(axis=1)
    return [phrases[:count] for phrases, count in zip(words.tolist(), counts.tolist(), strict=True)]


def _spread_over(sea: Ints) -> Ints:
    """A cell from each equal part of the sea. Steps of the golden ratio keep them out of line with the columns."""
    parts = np.arange(count := min(_SAMPLE_CELLS, len(sea)))
    return sea[((parts + parts * (5**0.5 - 1) / 2 % 1) * len(sea) / count).astype(int)]


def _words(name: str) -> tuple[str, str]:
    label = variable_named(name).label
    return _WORDS.get(name, (f"favourable {label}", f"unfavourable {label}"))


def confidence(uncertainty: float) -> str:
    return "high" if uncertainty < 1 / 3 else "medium" if uncertainty < 2 / 3 else "low"
