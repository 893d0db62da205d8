"""What advice was worth to the fleet: hit rate and gain. A score that the hauls leave undefined is None."""

import numpy as np
from pydantic import Field

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import distance_km
from shoalcast.core.ranking import LEADING, REACH_KM
from shoalcast.core.results import Result
from shoalcast.learners.resampling import BLOCK_DAYS, middle, resample_blocks

WORTH = ("gain", "hit_rate")
_PARTS = 3
"""Gain is of the best-ranked third, and a day with fewer hauls than this has none."""
_A_MONDAY = 4


class Scored(Result):
    scores: dict[str, float | None] = Field(description="A `gain` of 1.24 is 24% more.")
    intervals: dict[str, tuple[float, float] | None] = Field(description="95%.")


def best_points(lat: Floats | list[float], lon: Floats | list[float]) -> Floats:
    """One day's grounds, given best first, as five rows of latitude and longitude. NaN where there are fewer."""
    points = np.full((LEADING, 2), np.nan)
    points[: min(len(lat), LEADING)] = np.column_stack([lat, lon])[:LEADING]
    return points


def within_reach(lat: Floats, lon: Floats, points: Floats) -> Bools:
    """Whether each haul was near a ground. `points` has the `best_points` of each haul's day."""
    return np.asarray((distance_km(lat[:, None], lon[:, None], points[..., 0], points[..., 1]) <= REACH_KM).any(axis=1))


class Worth:
    """Some hauls, ready to score any number of forecasts on the same resampled weeks."""

    def __init__(self, days: Ints, amounts: Floats, high: Bools, *, resamples: int = 500) -> None:
        self._high, self._group = high, _groups(days)
        self._sizes = np.bincount(self._group)
        # A haul with no other beside it was never ranked, and would only pull the gain towards 1.
        self._amounts = np.where(self._sizes[self._group] > 1, amounts, 0.0)
        self._week, self._draws = resample_blocks(days, BLOCK_DAYS, resamples, seed=0)
        # A group is drawn whole, or the weights within it would no longer balance.
        first_week = np.full(len(self._sizes), len(days))
        np.minimum.at(first_week, self._group, self._week)
        self._week_of_group = first_week[self._group]

    def of(self, probability: Floats, near: Bools | None) -> Scored:
        """`near` is from `within_reach`, or None for a forecast that has no grounds."""
        gain = self._ratio(self._weights(probability) * self._amounts, self._amounts, self._week_of_group)
        hit_rate = (None, None) if near is None else self._ratio(self._high & near, self._high, self._week)
        return Scored(
            scores={"gain": gain[0], "hit_rate": hit_rate[0]}, intervals={"gain": gain[1], "hit_rate": hit_rate[1]}
        )

    def _weights(self, probability: Floats) -> Floats:
        """3 for a haul in its group's best third and 0 outside it. Hauls that tie at its edge share the room left."""
        rank = np.unique(-probability, return_inverse=True)[1]
        ties, tie, tied = np.unique(self._group * len(rank) + rank, return_inverse=True, return_counts=True)
        group = ties // max(len(rank), 1)
        ahead = (tied.cumsum() - tied) - (self._sizes.cumsum() - self._sizes)[group]
        return ((self._sizes[group] - _PARTS * ahead).clip(0, _PARTS * tied) / tied)[tie]

    def _ratio(
        self, top: Floats | Bools, bottom: Floats | Bools, week: Ints
    ) -> tuple[float | None, tuple[float, float] | None]:
        by_week = [np.bincount(week, values, self._draws.shape[1]) for values in (top, bottom)]
        if not by_week[1].sum():
            return None, None
        tops, bottoms = (np.einsum("dw,w->d", self._draws, sums) for sums in by_week)
        span = middle((tops / np.where(bottoms > 0, bottoms, np.nan)).tolist())
        return float(by_week[0].sum() / by_week[1].sum()), span


def _groups(days: Ints) -> Ints:
    """Hauls are ranked within their day. Those of thinner days are ranked together, Monday to Sunday."""
    _, day, hauls = np.unique(days, return_inverse=True, return_counts=True)
    keys = np.where(hauls[day] >= _PARTS, 2 * days, 2 * ((days - _A_MONDAY) // 7) + 1)
    return np.unique(keys, return_inverse=True)[1]
