"""The coordinates in which the memory judges two catches alike, and its first guess at their scales."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.grid import KM_PER_DEGREE, Grid
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.times import YEAR
from shoalcast.forecast.features.seabed import SPOT_OFFSETS, spot_depths
from shoalcast.forecast.features.table import Table, measure, subject
from shoalcast.learners.memory.filter import Scales


class Term(NamedTuple):
    """A part of the memory, with scales that are only a start for fitting. An infinite scale ignores a coordinate."""

    name: str
    knots: int
    variance: float
    life_days: float
    km: float
    log_depth: float
    season_days: float
    conditions: float
    """In standard deviations, for two conditions together."""


SURVEY_TERMS = (
    Term("water", 350, 0.5, 25_000, 500, 0.8, 80, 2),
    Term("place", 150, 0.06, 8_000, 80, 1, 100, np.inf),
    Term("stock", 20, 0.03, 200, 1500, 4, 400, np.inf),
    Term("year", 130, 0.05, 300, 110, 0.5, 100, 1.2),
    Term("days", 250, 0.08, 5, 50, 0.7, np.inf, np.inf),
)
"""Their first guesses were found on a survey. It never fishes one spot twice, so further terms only add noise."""
TERMS = (
    *SURVEY_TERMS,
    Term("area", 30, 0.08, 40, 200, 3, np.inf, np.inf),
    Term("fleet", 2, 0.03, 3, 3000, np.inf, np.inf, np.inf),
    Term("spot", 120, 0.06, 30, 10, 1, np.inf, np.inf),
)
"""Stored models count on this order."""
WATER, FIRST_PASSING = 0, 2
_NOISE = 0.25
_MEASURES = ("value", "mean_30d", "front", "range")
_SHARES = np.linspace(0.005, 0.995, 34)
_SCORES = np.array([NormalDist().inv_cdf(share) for share in _SHARES])
_DEPTH_BANDS = np.linspace(-3.5, 0, 25)
_FIXED = ("place", "place", "depth", "season", "season")
_WITHIN_CELL = 3
"""The first coordinates, which differ between the spots of a cell."""


class Areas(NamedTuple):
    """Cells as the memory sees them."""

    centres: Floats
    spots: Floats
    """The coordinates that differ inside a cell, shaped (rows, spots, 3)."""
    shares: Floats

    def at(self, chosen: Ints | slice) -> "Areas":
        return Areas(self.centres[chosen], self.spots[chosen], self.shares[chosen])


@dataclass(frozen=True)
class KernelCoordinates:
    """East and north in km, log depth, the season on a circle in days, and then the conditions as normal scores."""

    conditions: tuple[str, ...]
    quantiles: Floats
    has_depth: bool
    favour: Floats
    """How readily the fleet fishes each band of depth, given the choice within a cell."""

    @classmethod
    def fit(cls, ocean: Ocean, table: Table, rows: Rows, lat: Floats, lon: Floats) -> Self:
        names = tuple(name for name in table if measure(name) in _MEASURES and name != "depth:value")
        quantiles = np.array([np.quantile(table[name].astype(np.float64), _SHARES) for name in names])
        even = cls(names, quantiles, "depth:value" in table, np.ones(len(_DEPTH_BANDS) + 1))
        if not even.has_depth:
            return even
        spots, shares = even._spots(ocean, table, rows)
        fished = np.digitize(even.catches(ocean, table, rows, lat, lon)[:, 2], _DEPTH_BANDS)
        return replace(even, favour=_favour(np.digitize(spots[:, :, 2], _DEPTH_BANDS), shares, fished))

    @property
    def subjects(self) -> list[str]:
        return [*_FIXED, *map(subject, self.conditions)]

    def first_guess(self, terms: Sequence[Term]) -> Scales:
        count = len(self.conditions)
        lengths = [
            [*[term.km] * 2, term.log_depth, *[term.season_days] * 2, *[term.conditions * (count / 2) ** 0.5] * count]
            for term in terms
        ]
        variance, life = np.array([(term.variance, term.life_days) for term in terms]).T
        return Scales(variance, 1 / np.array(lengths), 1 / life, _NOISE)

    def catches(self, ocean: Ocean, table: Table, rows: Rows, lat: Floats, lon: Floats) -> Floats:
        """Points at the exact position, and at the depth of the nearest spot at sea."""
        points = self._points(ocean.grid, table, rows, lat, lon)
        if self.has_depth:
            spots, shares = self._spots(ocean, table, rows)
            apart = np.where(shares > 0, ((spots[:, :, :2] - points[:, None, :2]) ** 2).sum(axis=2), np.inf)
            points[:, 2] = spots[np.arange(len(rows)), apart.argmin(axis=1), 2]
        return points

    def areas(self, ocean: Ocean, table: Table, rows: Rows) -> Areas:
        centres = self._points(ocean.grid, table, rows, *ocean.grid.centres(rows.cell))
        if self.has_depth:
            return Areas(centres, *self._spots(ocean, table, rows))
        return Areas(centres, centres[:, None, :_WITHIN_CELL], np.ones((len(rows), 1)))

    def _points(self, grid: Grid, table: Table, rows: Rows, lat: Floats, lon: Floats) -> Floats:
        angle, radius = 2 * np.pi * rows.valid / YEAR, YEAR / (2 * np.pi)
        depth = _log_depth(table["depth:value"]) if self.has_depth else np.zeros(len(rows))
        scores = (np.interp(table[name], q, _SCORES) for name, q in zip(self.conditions, self.quantiles, strict=True))
        return np.column_stack([*_km(grid, lat, lon), depth, radius * np.cos(angle), radius * np.sin(angle), *scores])

    def _spots(self, ocean: Ocean, table: Table, rows: Rows) -> tuple[Floats, Floats]:
        depths = spot_depths(ocean, rows.cell)
        at_sea = np.isfinite(depths) | np.isnan(depths).all(axis=1, keepdims=True)
        depths = np.where(np.isnan(depths), table["depth:value"][:, None], depths)
        lat, lon = np.array(ocean.grid.centres(rows.cell))[:, :, None] + ocean.grid.resolution * SPOT_OFFSETS[:, None]
        spots = np.stack([*_km(ocean.grid, lat, lon), _log_depth(depths)], axis=2)
        shares = at_sea * self.favour[np.digitize(spots[:, :, 2], _DEPTH_BANDS)]
        return spots, shares / shares.sum(axis=1, keepdims=True)


def _favour(offered: Ints, shares: Floats, fished: Ints) -> Floats:
    """Scale each band until it is expected to be fished as often as it was."""
    favour = np.ones(len(_DEPTH_BANDS) + 1)
    counts = np.bincount(fished, minlength=len(favour))
    for _ in range(5):
        chances = shares * favour[offered]
        chances /= chances.sum(axis=1, keepdims=True)
        favour *= (counts + 1) / (np.bincount(offered.ravel(), chances.ravel(), len(favour)) + 1)
    return favour


def _log_depth(metres: Floats) -> Floats:
    """Levels off in the shallows, where a grid's depth is rough, and in the deep, where it hardly matters."""
    depth = metres.astype(np.float64).clip(0)
    return np.log((depth + 20) / (depth + 600))


def _km(grid: Grid, lat: Floats, lon: Floats) -> tuple[Floats, Floats]:
    """East and north of the grid's middle."""
    east = (grid.unwrap(lon) - (grid.west + grid.east) / 2) * np.cos(np.radians(lat))
    return east * KM_PER_DEGREE, (lat - (grid.south + grid.north) / 2) * KM_PER_DEGREE
