"""A fishery's catch memory: its coordinates and scales, and what the trees are told of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.compiled import in_parallel
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.records import Records
from shoalcast.forecast.basis import Basis, catch_rows
from shoalcast.forecast.features.table import Table
from shoalcast.forecast.presence import chooses_its_water
from shoalcast.forecast.recipes.best.coordinates import FIRST_PASSING, SURVEY_TERMS, TERMS, Areas, KernelCoordinates
from shoalcast.forecast.recipes.protocol import TrainingSet
from shoalcast.forecast.trials import LEARNING
from shoalcast.learners.memory.filter import Belief, Memory, Scales, State
from shoalcast.learners.memory.fitting import Guess, fit_memory

CATCHES = "catches"
LOG_ODDS_PER_PROBIT = 1.7
_SURVEY_SPREAD, _FLEET_SPREAD = 0.7, 1.2
_SETTLING_DAYS = 7
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class CatchMemory:
    coordinates: KernelCoordinates
    memory: Memory
    settling_days: int
    """Checkpoints stay this far behind the issue date, where late records seldom reach."""

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        basis, ocean, examples = training.basis, training.ocean, training.examples
        records, target, table = examples.records, basis.target, training.trials[LEARNING].table
        coordinates = KernelCoordinates.fit(ocean, table, examples.at_lead(0), records.lat, records.lon)
        _, points = catch_points(basis, coordinates, ocean, records, examples.cells)
        terms, spread = (TERMS, _FLEET_SPREAD) if chooses_its_water(training.hauls) else (SURVEY_TERMS, _SURVEY_SPREAD)
        guess = Guess(coordinates.first_guess(terms), spread, [term.knots for term in terms])
        grades = target.grades(target.amounts(records))
        memory = fit_memory(guess, points, records.day, grades, target.grade_count, target.high_grade, training.seed)
        return cls(coordinates, memory, training.delay.slow + _SETTLING_DAYS)

    def believe(self, state: State, days: Ints, areas: Areas) -> Belief:
        """On every core."""
        memory, count = self.memory, len(days)
        belief = Belief(np.empty((count, len(state.knots))), np.empty(count), np.empty(count))

        def fill(firsts: Sequence[int], share: slice) -> None:
            for part in (slice(first, first + _ROWS_AT_ONCE) for first in firsts[share]):
                for whole, values in zip(belief, memory.believe(state, days[part], *areas.at(part)), strict=True):
                    whole[part] = values

        firsts = range(0, count, _ROWS_AT_ONCE)
        in_parallel(partial(fill, firsts), len(firsts), least=2)
        return belief

    @property
    def sizes(self) -> Floats:
        """For each grade of catch, about how far it raises the log-odds of a high one."""
        return LOG_ODDS_PER_PROBIT * self.memory.grade_scores

    def card(self) -> dict[str, Any]:
        """Each term's fitted variance and scales. Conditions' scales are in standard deviations."""
        scales = self.memory.scales
        names = ("east_km", "north_km", "log_depth", "season_days", "season_days", *self.coordinates.conditions)
        return {
            term.name: {"variance": round(float(variance), 3), "life_days": round(1 / float(fading), 1)}
            | {name: round(1 / float(each), 1) for name, each in zip(names, sharpness, strict=True) if each}
            for term, variance, fading, sharpness in zip(
                TERMS, scales.variance, scales.fading, scales.sharpness, strict=False
            )
        }


MEMORY_NAMES: dict[type, str] = {
    CatchMemory: "space memory settling_days",
    KernelCoordinates: "conditions quantiles has_depth favour",
    Memory: "scales knots starts edges high_grade",
    Scales: "variance sharpness fading noise",
}


def catch_points(
    basis: Basis, coordinates: KernelCoordinates, ocean: Ocean, records: Records, cells: Ints
) -> tuple[Table, Floats]:
    """The features of each catch's cell, and the catch as the memory sees it."""
    rows = catch_rows(records, cells)
    table = basis.features(ocean.as_known(), rows)
    return table, coordinates.catches(ocean, table, rows, records.lat, records.lon)


def catch_features(belief: Belief) -> Table:
    passing = range(FIRST_PASSING, belief.terms.shape[1])
    by_term = {f"{CATCHES}:{TERMS[term].name}": belief.terms[:, term] for term in passing}
    return {f"{CATCHES}:log_odds": belief.log_odds, f"{CATCHES}:variance": belief.variance, **by_term}


def uncertainty_of(memory: Memory, belief: Belief) -> Floats:
    return np.sqrt(belief.variance / memory.scales.variance.sum()).clip(max=1)
