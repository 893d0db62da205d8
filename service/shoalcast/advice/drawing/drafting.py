"""Each patch's best point, figures, outline and reasons, for all the leads of a run at once."""

from itertools import pairwise

import numpy as np

from shoalcast.advice.archive.forecasts import Forecast
from shoalcast.advice.drawing.outlines import outlines_of
from shoalcast.advice.drawing.patches import find_patches
from shoalcast.advice.figures import figures_at
from shoalcast.advice.grounds import EXPECTED, Ground, GroundChange
from shoalcast.advice.reasons import Explain, reasons_at
from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import KM_PER_DEGREE, Grid, wrap_longitude
from shoalcast.core.times import LEADS
from shoalcast.core.variables import DETAIL_FACTOR
from shoalcast.forecast.layers import or_blank

_FIGURES = ("lat", "lon", "area_km2", "probability", "mean_probability")
_SPOTS = np.mgrid[:DETAIL_FACTOR, :DETAIL_FACTOR].reshape(2, -1).T
_APART = np.linalg.norm(_SPOTS[:, None] - _SPOTS, axis=2)
_OFF_CENTRE = _APART[len(_SPOTS) // 2]


def draw_grounds(forecast: Forecast, advised: Floats, explain: Explain) -> list[list[Ground]]:
    """For each lead, best first, with no id or forerunner yet. `advised` is NaN wherever the water is closed."""
    outlook, grid, water = forecast.outlook, forecast.grid, forecast.fine_sea()
    blocks = water.reshape(grid.rows, DETAIL_FACTOR, grid.columns, DETAIL_FACTOR).swapaxes(1, 2)
    wet = blocks.reshape(grid.size, len(_SPOTS))
    usable = wet.any(axis=1).reshape(grid.shape) & ~(or_blank(outlook, "unfamiliar") > 0) & ~np.isnan(advised)
    priorities = np.where(usable, outlook.get("priority", advised), np.float32(np.nan))
    leads, cells, starts = find_patches(priorities, or_blank(outlook, "proven") != 0, grid)
    by_lead: list[list[Ground]] = [[] for _ in LEADS]
    if not len(leads):
        return by_lead
    best, sizes = cells[starts[:-1]], np.diff(starts)
    at_best = (leads, *np.divmod(best, grid.columns))
    chances = advised.reshape(len(LEADS), -1)[leads.repeat(sizes), cells].astype(float)
    figures = np.column_stack(
        [
            *_best_points(best, grid, wet[best]),
            np.add.reduceat(_water_km2(cells, grid, wet[cells]), starts[:-1]).round(1),
            chances[starts[:-1]].round(4),
            (np.add.reduceat(chances, starts[:-1]) / sizes).round(4),
        ]
    )
    listed = cells.tolist()
    change = GroundChange(status="first", text="first forecast for this day", moved_nm=None, probability=None)
    for lead, numbers, said, reasons, own_cells, outline in zip(
        leads.tolist(),
        figures.tolist(),
        figures_at(outlook, at_best, ("usual", *EXPECTED)),
        reasons_at(forecast, explain, leads, best),
        (listed[first:end] for first, end in pairwise(starts.tolist())),
        outlines_of(cells, starts, grid, water),
        strict=True,
    ):
        said.update(zip(_FIGURES, numbers, strict=True), reasons=reasons, cells=own_cells, outline=outline)
        by_lead[lead].append(Ground(id="", lead=lead, rank=len(by_lead[lead]) + 1, change=change, **said))
    return by_lead


def _best_points(cells: Ints, grid: Grid, wet: Bools) -> tuple[Floats, Floats]:
    """The middle of each cell or, in one that holds land, of its part that is farthest from it."""
    from_land = np.where(wet[:, None], _APART.max() + 1, _APART).min(axis=2)
    spots = np.column_stack(np.divmod(cells, grid.columns)) * DETAIL_FACTOR
    north, east = (spots + _SPOTS[(from_land - _OFF_CENTRE / 100).argmax(axis=1)] + 0.5).T
    step = grid.resolution / DETAIL_FACTOR
    return (grid.south + north * step).round(5), wrap_longitude(grid.west + east * step).round(5)


def _water_km2(cells: Ints, grid: Grid, wet: Bools) -> Floats:
    fine = grid.refined(DETAIL_FACTOR)
    spot_km2 = (fine.resolution * KM_PER_DEGREE) ** 2 * np.cos(np.radians(fine.lats))
    by_row = spot_km2.reshape(grid.rows, DETAIL_FACTOR).repeat(DETAIL_FACTOR, axis=1)
    return np.einsum("cs,cs->c", by_row[cells // grid.columns], wet)
