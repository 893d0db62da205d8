"""Fitting the default recipe, and forecasting with it as the logbook grows."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.forecast.basis import Basis
from shoalcast.forecast.expected import expected_catch
from shoalcast.forecast.features.table import Table, matrix, rows_of
from shoalcast.forecast.layers import Outlook
from shoalcast.forecast.packing import Arrays, StoredNames
from shoalcast.forecast.recipes.best.catches import MEMORY_NAMES, CatchMemory, catch_features, uncertainty_of
from shoalcast.forecast.recipes.best.coordinates import TERMS, Areas
from shoalcast.forecast.recipes.best.experts import (
    EXPERTS,
    MEMORY,
    WINDOW_DAYS,
    WOODS,
    Opinions,
    Standings,
    first_shares,
    opinions,
)
from shoalcast.forecast.recipes.best.reasons import pushes_of_memory, summed_pushes
from shoalcast.forecast.recipes.best.walk import MemoryWalk
from shoalcast.forecast.recipes.protocol import Fit, Question, TrainingSet
from shoalcast.forecast.recipes.trees import TreeTrainer, pushes_of_trees
from shoalcast.forecast.trials import LEARNING, joined
from shoalcast.learners.catalogue import Predictor
from shoalcast.learners.memory.filter import Belief, Mean, State
from shoalcast.learners.stacking import chance_of, log_odds

BOOSTERS = ("lightgbm", "xgboost")


@dataclass(frozen=True)
class Settled:
    """What is fixed before the trees are grown."""

    catches: CatchMemory
    centre: float
    """The base rate's log-odds."""
    until: int
    """The cut-off. Only hauls that training did not see move the knots or test the trees."""
    room: Ints
    """For each term's knots."""


@dataclass(frozen=True)
class Woods:
    trees: Predictor
    """Boosted, and told what the memory thinks."""
    forest: Predictor
    """Of extra-trees, which see only the water and so make other mistakes."""
    shares: Floats
    """Of each, as the forward folds found. Their weights in the standings multiply these."""

    def terms(self, said: Opinions, features: Table, belief: Belief) -> Floats:
        terms, of_trees = said.terms.copy(), self.trees.predict(matrix(features | catch_features(belief)))
        terms[:, WOODS] = self.shares * said.departures(of_trees, self.forest.predict(matrix(features)))
        return terms

    def weights(self, standings: Standings) -> Floats:
        weights = standings.weights.copy()
        weights[WOODS] *= self.shares
        return weights


@dataclass(frozen=True)
class Best:
    FORMAT: ClassVar[int] = 2
    AS_PUBLISHED: ClassVar[bool] = False
    settled: Settled
    woods: Woods
    carried_key: str
    carried: Arrays
    """A checkpoint from the training cut-off, if the logbook was long enough for one."""

    @classmethod
    def fit(cls, training: TrainingSet) -> Fit:
        centre, catches = float(log_odds(training.high.mean())), CatchMemory.fit(training)
        room = np.array([term.knots for term in TERMS[: len(catches.memory.scales.variance)]])
        settled = Settled(catches, centre, training.until, room)
        # One walk through the logbook answers every trial, and ends at the cut-off.
        rows, table, parts = joined(training.trials)
        question = Question(training.basis, training.ocean, training.hauls, np.append(rows.issue, training.until))
        walk = LiveWalk(settled, None, question, {})
        belief, said, weights = walk.consult(rows, table)
        told = {key: rows_of(table | catch_features(belief), part) for key, part in parts.items()}
        trees = TreeTrainer(training, told, _tree_settings).best_of(
            [training.learner] if training.learner else BOOSTERS
        )
        plain = {key: trial.table for key, trial in training.trials.items()}
        forest = TreeTrainer(training, plain, _forest_settings).best_of(["extra_trees"])
        chances = (np.concatenate(list(grown.forecasts.values())) for grown in (trees, forest))
        of_woods, of_others = said.departures(*chances), centre + (said.terms * weights).sum(axis=1)
        shares = first_shares(of_woods[parts[LEARNING]], of_others[parts[LEARNING]], training.high)
        woods, forecasts = Woods(trees.trees, forest.trees, shares), chance_of(of_others + of_woods @ shares)
        final = woods.weights(walk.on(training.until).standings).round(3).tolist()
        experts = {expert.name: weight for expert, weight in zip(EXPERTS, final, strict=True)}
        return Fit(
            cls(settled, woods, *next(iter(walk.checkpoints(1).items()), ("", {}))),
            {key: forecasts[part] for key, part in parts.items()},
            trees.card | {"memory": settled.catches.card(), "experts": experts},
        )

    @classmethod
    def load(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return _NAMES.unpack(cls, arrays, "")

    def save(self) -> Arrays:
        return _NAMES.pack(self, "")

    def start(self, question: Question) -> "LiveWalk":
        return LiveWalk(self.settled, self.woods, question, {self.carried_key: self.carried} if self.carried else {})

    def explain(self, basis: Basis, ocean: Ocean, rows: Rows, features: Table, said: Outlook, notes: Floats) -> Table:
        catches, (day, of_memory, of_trees, of_forest) = self.settled.catches, notes[:4]
        starts, rest = np.split(notes[4:], [len(self.settled.room) + 1])
        weights, points = np.split(rest, [int(starts[-1])])
        mean = Mean(int(day), catches.memory.knots_at(points.reshape(len(weights), -1), starts.astype(int)), weights)
        belief, by_memory = pushes_of_memory(catches, mean, self.settled.centre, ocean, rows, features, said)
        by_trees = pushes_of_trees(self.woods.trees, features | catch_features(belief), basis.normals)
        by_forest = pushes_of_trees(self.woods.forest, features, basis.normals)
        parts = [(of_memory - of_trees - of_forest, by_memory), (of_trees, by_trees), (of_forest, by_forest)]
        return summed_pushes(parts, self.settled.centre, said)


_NAMES = StoredNames(
    MEMORY_NAMES
    | {Best: "settled woods carried_key carried", Settled: "catches centre until room"}
    | {Woods: "trees forest shares", Standings: "terms high amounts weights"}
)


class Learned(NamedTuple):
    memory: State
    standings: Standings


class LiveWalk(MemoryWalk[Learned]):
    """Hauls are learned in the order of their arrival, so a late one never winds the walk back."""

    def __init__(
        self, settled: Settled, woods: Woods | None, question: Question, carried: Mapping[str, Arrays]
    ) -> None:
        self._own, self._woods = settled, woods
        super().__init__(settled.catches, question, question.hauls.records.known_from, carried)

    def blank(self) -> Learned:
        return Learned(self.catches.memory.blank(), Standings.blank())

    def learn(self, state: Learned, chosen: Ints, issue: int) -> Learned:
        """First the experts are tested on the hauls."""
        hauls, new, rows = self.question.hauls, self.new[chosen], self._new_rows[chosen]
        eve = int(hauls.records.known_from[new[0]]) - 1
        is_later = np.maximum(rows.valid, eve) > self._own.until
        known = hauls.known(issue, eve - WINDOW_DAYS)
        known = known[hauls.records.known_from[known] <= eve]
        belief = self.catches.believe(state.memory, rows.valid, self._new_areas.at(chosen))
        said = opinions(hauls, known, eve, rows, belief.log_odds, self._own.centre, self.catches.sizes)
        terms = said.terms
        if self._woods and is_later.any():
            terms = np.where(is_later[:, None], self._woods.terms(said, rows_of(self.features, chosen), belief), terms)
        room = self._own.room if is_later.any() else None
        return Learned(
            self.catches.memory.absorb(state.memory, rows.valid, self.points[chosen], hauls.grades[new], room),
            state.standings.after(terms, hauls.high[new], hauls.amounts[new], self._own.centre),
        )

    def consult(self, rows: Rows, features: Table) -> tuple[Belief, Opinions, Floats]:
        """What the memory and the experts say of each row, and the experts' weights on its issue date."""
        areas, count = self.catches.coordinates.areas(self.question.ocean, features, rows), len(rows)
        belief = Belief(np.empty((count, len(self._own.room))), np.empty(count), np.empty(count))
        said = Opinions(np.empty((count, len(EXPERTS))), np.empty(count), np.empty(count))
        weights, hauls = np.empty((count, len(EXPERTS))), self.question.hauls
        for issue, state, chosen in self.by_issue(rows):
            believed = self.catches.believe(state.memory, rows.valid[chosen], areas.at(chosen))
            known = hauls.known(issue, issue - WINDOW_DAYS)
            heard = opinions(hauls, known, issue, rows[chosen], believed.log_odds, self._own.centre, self.catches.sizes)
            for whole, values in zip(
                (*belief, *said, weights), (*believed, *heard, state.standings.weights), strict=True
            ):
                whole[chosen] = values
        return belief, said, weights

    def predict(self, rows: Rows, features: Table) -> Outlook:
        assert self._woods
        outlook: Outlook = {}
        for _, state, chosen in self.by_issue(rows):
            own, standings = rows_of(features, chosen), state.standings
            belief, said, _ = self.consult(rows[chosen], own)
            terms = self._woods.terms(said, own, belief)
            chance, past = (chance_of(self._own.centre + each @ standings.weights) for each in (terms, standings.terms))
            layers = {"probability": chance, "uncertainty": uncertainty_of(self.catches.memory, belief)}
            layers |= expected_catch(chance, past, standings.amounts, self.question.basis.target)
            for name, values in layers.items():
                outlook.setdefault(name, np.empty(len(rows)))[chosen] = values
        return outlook

    def notes(self, issue: int) -> Floats:
        assert self._woods
        memory, standings = self.on(issue)
        heading = [memory.day, standings.weights[MEMORY], *self._woods.weights(standings)[WOODS], *memory.starts]
        return np.concatenate([heading, memory.weights, memory.points.ravel()])

    def pack(self, state: Learned) -> Arrays:
        memory = state.memory
        arrays = {"knots": memory.points, "starts": memory.starts, "weights": memory.weights}
        return (
            arrays
            | {"day": np.asarray(memory.day), "explained": memory.explained}
            | _NAMES.pack(state.standings, "standings")
        )

    def unpack(self, arrays: Mapping[str, np.ndarray]) -> Learned:
        knots = self.catches.memory.knots_at(arrays["knots"], arrays["starts"])
        memory = State(int(arrays["day"]), knots, arrays["weights"], arrays["explained"])
        return Learned(memory, _NAMES.unpack(Standings, arrays, "standings"))

    @cached_property
    def _new_rows(self) -> Rows:
        hauls = self.question.hauls
        return Rows(hauls.cells[self.new], *[hauls.records.day[self.new]] * 2)

    @cached_property
    def _new_areas(self) -> Areas:
        return self.catches.coordinates.areas(self.question.ocean, self.features, self._new_rows)


def _tree_settings(learner: str, records: int) -> dict[str, Any]:
    """Larger logbooks bear larger trees."""
    min_leaf = int(np.clip(records // 20, 5, 40))
    if learner == "catboost":  # Its symmetric trees have no leaf size.
        return {"depth": 4}
    if learner not in BOOSTERS:
        return {"min_leaf": min_leaf}
    leaves = int(np.clip(records**0.5 / 14, 3, 16))
    return {"trees": 150, "rate": 0.03, "leaves": leaves, "min_leaf": min_leaf, "row_share": 0.7, "bins": 63}


def _forest_settings(learner: str, records: int) -> dict[str, Any]:
    """Leaves grow with the logbook, so that the forest does not."""
    return {"trees": 60, "min_leaf": max(5, records // 2000), "column_share": 0.5}
