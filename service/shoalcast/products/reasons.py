"""Why a place stands out from the rest of the day's sea, in plain words."""

from collections.abc import Mapping

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.grid import Grid
from shoalcast.core.outlook import Outlook
from shoalcast.core.records import Records
from shoalcast.core.variables import variable_named

FEWEST_VESSELS = 3
_RECENT_DAYS = 14
_POOL_DEGREES = 0.25
_LEAST_PUSH = 0.05
_MOST_REASONS = 3
_WORDS = {
    "place": ("a place that usually fishes well", "a place that usually fishes poorly"),
    "season": ("a good time of year here", "a poor time of year here"),
    "catches": ("good recent catches nearby", "poor recent catches nearby"),
    "speed": ("favourable current speed", "unfavourable current speed"),
}


def pooled_only(reasons: Mapping[str, Floats], grid: Grid, records: Records, issue: int) -> dict[str, Floats]:
    """Blanks the push of recent catches wherever it could point to one vessel's, before it is ever stored."""
    if "catches" not in reasons:
        return dict(reasons)
    recent = records[records.day >= issue - _RECENT_DAYS].known_on(issue)
    cells, reach = grid.locate(recent.lat, recent.lon), int(_POOL_DEGREES / grid.resolution + 1e-6)
    vessels = np.zeros(grid.shape, int)
    for vessel in set(recent.vessel) - {""}:
        near = np.zeros(grid.shape, bool)
        for cell in set(cells[(recent.vessel == vessel) & (cells >= 0)].tolist()):
            row, column = divmod(cell, grid.columns)
            near[max(0, row - reach) : row + reach + 1, max(0, column - reach) : column + reach + 1] = True
        vessels += near
    return {**reasons, "catches": np.where(vessels >= FEWEST_VESSELS, reasons["catches"], np.float32(np.nan))}


def average_pushes(outlook: Outlook, lead: int) -> dict[str, float]:
    """Over the day's sea."""
    sea_cells = np.isfinite(outlook.probability[lead]).sum()
    return {name: float(np.nansum(layers[lead]) / sea_cells) for name, layers in outlook.reasons.items()}


def reasons_at(outlook: Outlook, lead: int, cells: Ints) -> list[list[str]]:
    """The main reasons in each cell's favour."""
    pushes = {
        name: (outlook.reasons[name][lead].ravel()[cells].astype(float) - average).tolist()
        for name, average in average_pushes(outlook, lead).items()
    }
    return [main_reasons({name: push[place] for name, push in pushes.items()}) for place in range(len(cells))]


def main_reasons(pushes: Mapping[str, float], *, against: bool = False) -> list[str]:
    """From one cell's pushes less the averages, strongest first: those in its favour and, if asked, against it."""
    sizes = {name: abs(push) if against else push for name, push in pushes.items()}
    main = sorted((name for name, size in sizes.items() if size >= _LEAST_PUSH), key=lambda name: -sizes[name])
    return [_words(name, pushes[name]) for name in main[:_MOST_REASONS]]


def _words(name: str, push: float) -> str:
    label = variable_named(name).label
    return _WORDS.get(name, (f"favourable {label}", f"unfavourable {label}"))[push < 0]


def confidence(uncertainty: float) -> str:
    return "high" if uncertainty < 1 / 3 else "medium" if uncertainty < 2 / 3 else "low"
