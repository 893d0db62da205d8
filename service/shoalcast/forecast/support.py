"""What the logbook itself says of each cell, as it stood on an issue date."""

import math
from functools import cached_property

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import KM_PER_DEGREE, KM_PER_MILE
from shoalcast.core.nearby import sums_near
from shoalcast.core.times import days_apart_in_year
from shoalcast.forecast.basis import HaulIndex

RECENT_DAYS = 14
_USUAL_KM, _USUAL_REACH_KM, _USUAL_DAYS = 30, 60, 30
_LEAST_SUPPORT = 0.25
"""In hauls made in the cell itself, on the same day of the year."""
_PROVEN_KM, _PROVEN_DAYS, _PROVEN_SEASON_DAYS, _EARLIER_DAYS = 20 * KM_PER_MILE, 30, 30, 180
_DISPROVING_HAULS = 10
"""So many hauls lately that do not bear a place out outweigh its earlier years."""
_FAMILIAR_KM, _FAMILIAR_DAYS = 40, 15


class Support:
    """Results are shaped (days, cells), or (cells,) where all days are alike."""

    def __init__(self, hauls: HaulIndex, issue: int, days: Ints, cells: Ints) -> None:
        self._hauls, self._issue, self._days, self._places = hauls, issue, days, hauls.centres(cells)
        self._known = hauls.known(issue)
        self._fished_on = hauls.records.day[self._known]

    def usual(self) -> Floats:
        """The share of high catches nearby at this time of year, and NaN where too few records bear on it."""
        chosen, apart = self._in_season
        # The last weeks are news, and become usual only gradually.
        settled = ((self._issue - self._hauls.records.day[chosen]) / RECENT_DAYS - 1).clip(0, 1)
        weights = settled[:, None] * (1 - (apart / _USUAL_DAYS) ** 2).clip(0) ** 2
        hauls, highs = self._counts(chosen, weights, _USUAL_KM, _USUAL_REACH_KM)
        # One imagined haul, at the season's share over the whole region, steadies the thin places.
        overall = (self._hauls.high[chosen] @ weights + 0.5) / (weights.sum(axis=0) + 1)
        return np.where(hauls >= _LEAST_SUPPORT, (highs + overall[:, None]) / (hauls + 1), np.nan)

    def proven(self) -> Bools:
        """Whether high catches were made nearby, lately or in this season of earlier years, and not just by luck."""
        seasonal, apart = self._in_season
        earlier = (apart <= _PROVEN_SEASON_DAYS) & (self._issue - self._hauls.records.day[seasonal] > _EARLIER_DAYS)[
            :, None
        ]
        lately = self._known[self._fished_on >= self._issue - _PROVEN_DAYS]
        now, tried = self._borne_out(lately, np.ones((len(lately), 1)))
        return now | (self._borne_out(seasonal, earlier)[0] & (tried < _DISPROVING_HAULS))

    def in_known_season(self) -> Bools:
        """For each day, whether anyone has fished at about that time of year."""
        return np.asarray((self._in_season[1] <= _FAMILIAR_DAYS).any(axis=0))

    def near_latest_hauls(self) -> Bools:
        """However old those are."""
        latest = self._known[self._fished_on >= self._fished_on.max(initial=0) - _PROVEN_DAYS]
        return near_fishing(self._hauls, self._places, np.unique(self._hauls.cells[latest]))

    def recent_hauls(self) -> Ints:
        """A row for each cell fished lately: its number, its hauls and its high catches."""
        chosen = self._known[self._fished_on >= self._issue - RECENT_DAYS]
        cells, counts = self._hauls.by_cell(chosen, np.column_stack([np.ones(len(chosen)), self._hauls.high[chosen]]))
        return np.column_stack([cells, counts]).astype(np.int64)

    @cached_property
    def _in_season(self) -> tuple[Ints, Floats]:
        """The hauls from about this time of any year, and how far each is from each day in the calendar."""
        span = _USUAL_DAYS + np.ptp(self._days)
        chosen = self._known[days_apart_in_year(self._fished_on, self._days[0]) <= span]
        return chosen, days_apart_in_year(self._hauls.records.day[chosen, None], self._days)

    def _borne_out(self, chosen: Ints, weights: Floats | Bools) -> tuple[Bools, Floats]:
        """And the number of hauls nearby."""
        # Hauls are counted at their cells' centres, which on a coarse grid are far apart.
        reach = _PROVEN_KM + 2.5 * self._hauls.grid.blur_km
        hauls, highs = self._counts(chosen, weights * 1.0, math.inf, reach)
        overall = (self._hauls.high[chosen] * 1.0) @ weights / weights.sum(axis=0).clip(1)
        return (highs > 0.5) & (highs >= hauls * overall[:, None] / 2), hauls

    def _counts(self, chosen: Ints, weights: Floats, scale_km: float, reach_km: float) -> list[Floats]:
        """Of hauls and of high catches. `weights` is shaped (chosen, days)."""
        cells, sums = self._hauls.by_cell(chosen, np.hstack([weights, weights * self._hauls.high[chosen, None]]))
        return np.split(sums_near(self._places, self._hauls.centres(cells), sums, scale_km, reach_km).T, 2)


def near_fishing(hauls: HaulIndex, places: Floats, fished: Ints) -> Bools:
    """Whether each place is near one of these cells, or beside it on a coarse grid."""
    reach = max(_FAMILIAR_KM, 1.05 * hauls.grid.resolution * KM_PER_DEGREE)
    return sums_near(places, hauls.centres(fished), np.ones((len(fished), 1)), math.inf, reach)[:, 0] > 0
