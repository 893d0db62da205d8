"""What each baseline would have said of some hauls. The backtest and the track record ask alike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.records import Hauls, Records
from shoalcast.core.times import day_of_year
from shoalcast.forecast.baselines import recent_catches
from shoalcast.forecast.booster import Booster
from shoalcast.forecast.evaluation.baseline_grounds import RECENT_WINDOW, best_of_maps, recent_circles, seasonal_circles
from shoalcast.forecast.examples import Examples
from shoalcast.forecast.model import Model
from shoalcast.learners.worth import within_reach

_SEASON_STEP = 7


class Said(NamedTuple):
    """Of each haul."""

    probability: Floats
    near: Bools | None
    """Whether it was a high catch near one of that day's five best grounds. None for a forecast without grounds."""


@dataclass(frozen=True)
class Asked:
    """Hauls to be scored, each with the forecast that it is scored on."""

    hauls: Hauls
    high: Bools
    rows: Rows

    @classmethod
    def of(cls, model: Model, hauls: Hauls, cells: Ints, leads: Ints | int) -> Self:
        return cls(hauls, model.is_high(hauls), Rows(cells, hauls.day, hauls.day - leads))

    def near(self, grounds_on: Callable[[Ints, Ints], Floats]) -> Bools:
        """`grounds_on` gives the `best_points` for valid and issue dates. Only days with a high catch need any."""
        near, hauls, rows = np.zeros(len(self.high), bool), self.hauls[self.high], self.rows[self.high]
        if len(rows):
            dates, place = np.unique(np.column_stack([rows.valid, rows.issue]), axis=0, return_inverse=True)
            near[self.high] = within_reach(hauls.lat, hauls.lon, grounds_on(*dates.T)[place.ravel()])
        return near


class Rivals:
    """`logbook` is all that the baselines may read: every version of each haul, from the day on which it counts."""

    def __init__(self, model: Model, logbook: Records) -> None:
        self._model, self._logbook = model, logbook
        self._in_season = cache(lambda day: seasonal_circles(self._high_catches, day))

    @cached_property
    def training(self) -> Examples:
        model = self._model
        return Examples.of(self._logbook[self._logbook.day <= model.until], model.grid, model.sea)

    @cached_property
    def training_high(self) -> Bools:
        return self._model.is_high(self.training.records)

    @cached_property
    def _high_catches(self) -> Hauls:
        return self.training.records[self.training_high]

    @cached_property
    def _fished(self) -> Ints:
        """The most fished cell first, so that it wins where a map is flat."""
        cells, hauls = np.unique(self.training.cells, return_counts=True)
        return cells[np.argsort(-hauls, kind="stable")]

    def base_rate(self, asked: Asked) -> Said:
        return Said(np.full(len(asked.rows), self._model.climatology.base_rate), None)

    def climatology(self, asked: Asked) -> Said:
        def grounds_on(valid: Ints, _: Ints) -> Floats:
            middles = day_of_year(valid) // _SEASON_STEP * _SEASON_STEP + _SEASON_STEP // 2
            return np.array([self._in_season(day) for day in middles.tolist()])

        return Said(self._model.climatology.predict(self._model.grid, asked.rows), asked.near(grounds_on))

    def recent_catches(self, asked: Asked) -> Said:
        model, rows, days = self._model, asked.rows, self._logbook.day
        lately = self._logbook[(rows.issue.min() - RECENT_WINDOW <= days) & (days <= rows.issue.max() + 1)]
        circles = cache(partial(recent_circles, lately))
        chance = recent_catches(model.grid, lately, model.is_high(lately), rows, model.climatology.base_rate)
        return Said(chance, asked.near(lambda _, issue: np.array([circles(day) for day in issue.tolist()])))

    def booster(self, asked: Asked, booster: Booster, ocean: Ocean) -> Said:
        return self.mapped(asked, partial(booster.predict, ocean))

    def mapped(self, asked: Asked, chance_of: Callable[[Rows], Floats]) -> Said:
        """For a baseline that draws a map. Its grounds keep to the cells that training saw fished."""
        grounds_on = partial(best_of_maps, self._model.grid, self._fished, chance_of=chance_of)
        return Said(chance_of(asked.rows), asked.near(grounds_on))
