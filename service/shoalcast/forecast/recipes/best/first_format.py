"""Models of this recipe that release 0.1.0 stored: a memory on fixed knots, and trees, in a fixed blend."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.times import LEADS
from shoalcast.forecast.basis import Basis
from shoalcast.forecast.features.table import Table, matrix, rows_of
from shoalcast.forecast.layers import Outlook
from shoalcast.forecast.packing import Arrays, StoredNames
from shoalcast.forecast.recipes.best.catches import MEMORY_NAMES, CatchMemory, catch_features, uncertainty_of
from shoalcast.forecast.recipes.best.reasons import pushes_of_memory, summed_pushes
from shoalcast.forecast.recipes.best.walk import MemoryWalk
from shoalcast.forecast.recipes.protocol import Question
from shoalcast.forecast.recipes.trees import pushes_of_trees
from shoalcast.learners.catalogue import Predictor
from shoalcast.learners.memory.filter import Mean, State
from shoalcast.learners.stacking import chance_of, log_odds


@dataclass(frozen=True)
class Blend:
    centre: float
    weights: Floats
    """Of the trees and the memory, and the change in each with the lead."""

    def shares(self, rows: Rows) -> tuple[Floats, Floats]:
        reach = (rows.valid - rows.issue).clip(LEADS[0], LEADS[-1]) / LEADS[-1] - 0.5
        return self.weights[0] + self.weights[2] * reach, self.weights[1] + self.weights[3] * reach


@dataclass(frozen=True)
class FirstBest:
    FORMAT: ClassVar[int] = 1
    catches: CatchMemory
    trees: Predictor
    blend: Blend

    @classmethod
    def load(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return _NAMES.unpack(cls, arrays, "")

    def save(self) -> Arrays:
        return _NAMES.pack(self, "")

    def start(self, question: Question) -> "FirstWalk":
        return FirstWalk(self, question)

    def explain(self, basis: Basis, ocean: Ocean, rows: Rows, features: Table, said: Outlook, notes: Floats) -> Table:
        mean = Mean(int(notes[0]), self.catches.memory.blank().knots, notes[1:])
        belief, by_memory = pushes_of_memory(self.catches, mean, self.blend.centre, ocean, rows, features, said)
        by_trees = pushes_of_trees(self.trees, features | catch_features(belief), basis.normals)
        return summed_pushes(
            list(zip(self.blend.shares(rows), (by_trees, by_memory), strict=True)), self.blend.centre, said
        )


_NAMES = StoredNames(MEMORY_NAMES | {FirstBest: "catches trees blend", Blend: "centre weights"})


class FirstWalk(MemoryWalk[State]):
    """Hauls are learned in the order of their fishing days."""

    def __init__(self, recipe: FirstBest, question: Question) -> None:
        self._recipe = recipe
        super().__init__(recipe.catches, question, question.hauls.records.day, {})

    def blank(self) -> State:
        return self.catches.memory.blank()

    def learn(self, state: State, chosen: Ints, issue: int) -> State:
        hauls, new = self.question.hauls, self.new[chosen]
        return self.catches.memory.absorb(state, hauls.records.day[new], self.points[chosen], hauls.grades[new])

    def predict(self, rows: Rows, features: Table) -> Outlook:
        areas, blend = self.catches.coordinates.areas(self.question.ocean, features, rows), self._recipe.blend
        odds, uncertainty = np.empty((2, len(rows)))
        for _, state, chosen in self.by_issue(rows):
            belief = self.catches.believe(state, rows.valid[chosen], areas.at(chosen))
            of_trees = log_odds(self._recipe.trees.predict(matrix(rows_of(features, chosen) | catch_features(belief))))
            trees_share, memory_share = blend.shares(rows[chosen])
            odds[chosen] = trees_share * (of_trees - blend.centre) + memory_share * (belief.log_odds - blend.centre)
            uncertainty[chosen] = uncertainty_of(self.catches.memory, belief)
        return {"probability": chance_of(blend.centre + odds), "uncertainty": uncertainty}

    def notes(self, issue: int) -> Floats:
        return np.append((state := self.on(issue)).day, state.weights)

    def pack(self, state: State) -> Arrays:
        return {"day": np.asarray(state.day), "weights": state.weights, "explained": state.explained}

    def unpack(self, arrays: Mapping[str, np.ndarray]) -> State:
        return replace(self.blank(), day=int(arrays["day"]), weights=arrays["weights"], explained=arrays["explained"])
