"""Which cells of a day's map are its grounds' best points, and in what order."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.compiled import compiled
from shoalcast.core.grid import KM_PER_DEGREE, KM_PER_MILE, Grid

LEADING, SCOUTING, MOST_GROUNDS = 5, 3, 60
REACH_NM = 15
"""How far a boat works from a best point."""
REACH_KM = REACH_NM * KM_PER_MILE
_SHORTLIST = 10
_BEST_SHARE, _FAIR_SHARE = 0.1, 0.5
_PLATEAU = 0.8
"""On a coarse grid, a proven cell beside a best point is a ground of its own only with this share of its priority."""
_MOST_CANDIDATES = 2000
_SAMPLES = 4
"""Along a circle's radius, on a fine grid."""


class Ranking(NamedTuple):
    peaks: Ints
    """Best first: the proven ones, and then the scouting ones."""
    good: Ints
    """The best tenth of the cells."""


def shortlist(is_scouting: Sequence[bool]) -> list[int]:
    """The places of the grounds to show first. The scouting ones rank last, and would otherwise seldom be seen."""
    scouting = [place for place, is_one in enumerate(is_scouting) if is_one][:LEADING]
    proven = [place for place, is_one in enumerate(is_scouting) if not is_one]
    return proven[: _SHORTLIST - len(scouting)] + scouting


def spacing_km(grid: Grid) -> float:
    """Between the best points of all but the leading grounds."""
    return max(2 * REACH_KM, 1.5 * grid.resolution * KM_PER_DEGREE)


def rank_cells(grid: Grid, priority: Floats, proven: Bools) -> Ranking:
    """`priority` is NaN wherever there can be no ground.

    The leading grounds are the circles that together cover most priority. After them come the other peaks of the
    best tenth, and then a few in water that is not proven.
    """
    weight, proven = np.nan_to_num(priority.astype(np.float64)).ravel(), proven.ravel()
    usable = np.flatnonzero(~np.isnan(priority.ravel()))
    order = usable[np.argsort(-weight[usable], kind="stable")]
    good, fair = (order[: math.ceil(share * len(order))] for share in (_BEST_SHARE, _FAIR_SHARE))
    cell_km = grid.resolution * KM_PER_DEGREE
    widths, apart = cell_km * np.cos(np.radians(grid.lats)), spacing_km(grid)
    peaks = _covering(np.empty(0, np.int64), fair[proven[fair]][:_MOST_CANDIDATES], weight, _PLATEAU, widths, cell_km)
    peaks = _spaced(peaks, good[proven[good]], MOST_GROUNDS - SCOUTING, grid.columns, widths, cell_km, apart)
    # Where little is proven, scouting grounds fill the leading places.
    peaks = _covering(peaks, fair[~proven[fair]][:_MOST_CANDIDATES], weight, np.inf, widths, cell_km)
    most = proven[peaks].sum() + SCOUTING
    return Ranking(_spaced(peaks, fair[~proven[fair]], most, grid.columns, widths, cell_km, apart), good)


@compiled
def km_between(cell: int, other: int, columns: int, widths: Floats, height: float) -> float:
    """`widths` has a cell's width on each row."""
    rows = cell // columns - other // columns
    return math.hypot(rows * height, (cell % columns - other % columns) * widths[cell // columns])


@compiled
def _covering(peaks: Ints, candidates: Ints, weight: Floats, plateau: float, widths: Floats, height: float) -> Ints:
    """The peaks, made up to `LEADING` by the centres of the circles with most weight left in them. Uses that up."""
    columns, priority = len(weight) // len(widths), weight.copy()
    beside = 1.5 * height if height > 1.3 * REACH_KM else 0.0
    while len(peaks) < LEADING:
        best, most = -1, -1.0
        for cell in candidates:
            higher = peaks if plateau == np.inf else peaks[plateau * priority[peaks] > priority[cell]]
            is_flank = not _is_clear(cell, higher, beside, columns, widths, height)
            if not is_flank and _is_clear(cell, peaks, REACH_KM, columns, widths, height):
                covered = _circle(weight, cell, widths, height, False)
                if covered > most:
                    best, most = cell, covered
        if best < 0:
            break
        _circle(weight, best, widths, height, True)
        peaks = np.append(peaks, np.full(1, best))
    return peaks


@compiled
def _circle(weight: Floats, centre: int, widths: Floats, height: float, use_up: bool) -> float:
    """The weight within reach of a cell's centre. A cell on the rim counts in part."""
    columns = len(weight) // len(widths)
    row, column, total = centre // columns, centre % columns, 0.0
    rim = 0.7 * math.sqrt(height * widths[row])
    high, wide = int((REACH_KM + rim / 2) / height), min(int((REACH_KM + rim / 2) / widths[row]), columns)
    step = 1 if use_up else max(1, high // _SAMPLES)
    for north in range(-(high // step) * step, high + 1, step):
        for east in range(-(wide // step) * step, wide + 1, step):
            if 0 <= row + north < len(widths) and 0 <= column + east < columns:
                cell = centre + north * columns + east
                inside = min(max((REACH_KM - math.hypot(north * height, east * widths[row])) / rim + 0.5, 0), 1)
                inside = 1.0 if cell == centre else inside
                total += inside * weight[cell]
                if use_up:
                    weight[cell] *= 1 - inside
    return total


@compiled
def _spaced(
    peaks: Ints, candidates: Ints, most: int, columns: int, widths: Floats, height: float, apart: float
) -> Ints:
    """The peaks, and then each candidate in turn that is clear of all before it, up to `most` in all."""
    for cell in candidates:
        if len(peaks) < most and _is_clear(cell, peaks, apart, columns, widths, height):
            peaks = np.append(peaks, np.full(1, cell))
    return peaks


@compiled
def _is_clear(cell: int, peaks: Ints, km: float, columns: int, widths: Floats, height: float) -> bool:
    for peak in peaks:  # noqa: SIM110  Numba compiles no generator.
        if km_between(cell, peak, columns, widths, height) <= km:
            return False
    return True
