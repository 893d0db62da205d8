"""The trees' and the memory's log-odds, weighed and calibrated in one logistic regression."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.times import LEADS

_USUAL = np.array([0.25, 0.8, 0.0, 0.0])
_STIFFNESS = 200.0
"""How firmly each weight is held to its usual value, so that it moves only where forward folds show a gain."""


def log_odds(chance: Floats | float) -> Floats:
    chance = np.clip(chance, 1e-3, 1 - 1e-3)
    return np.log(chance / (1 - chance))


def chance_of(odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-odds))


@dataclass(frozen=True)
class Blend:
    centre: float
    """The base rate's log-odds, from which both forecasts are measured."""
    weights: Floats
    """Of the trees and the memory, and the change in each with the lead.

    There is no offset: it would carry one period's good or bad luck into the next, which the memory already tracks.
    """

    @classmethod
    def fit(cls, base_rate: float, trees: Floats, memory: Floats, leads: Ints, high: Bools) -> Self:
        centre, weights = float(log_odds(base_rate)), _USUAL
        terms = _terms(trees - centre, memory - centre, leads)
        for _ in range(12):
            chance = chance_of(centre + terms @ weights)
            slope = terms.T @ (high - chance) - _STIFFNESS * (weights - _USUAL)
            weights = weights + np.linalg.solve(
                (terms.T * chance * (1 - chance)) @ terms + _STIFFNESS * np.eye(len(weights)), slope
            )
        return cls(centre, weights)

    def predict(self, trees: Floats, memory: Floats, leads: Ints) -> Floats:
        terms = _terms(trees - self.centre, memory - self.centre, leads)
        return chance_of(self.centre + (terms * self.weights).sum(axis=1))

    def shares(self, leads: Ints) -> tuple[Floats, Floats]:
        """The weights of the trees and of the memory."""
        return self.weights[0] + self.weights[2] * _reach(leads), self.weights[1] + self.weights[3] * _reach(leads)


def _reach(leads: Ints) -> Floats:
    return leads.clip(LEADS[0], LEADS[-1]) / LEADS[-1] - 0.5


def _terms(trees: Floats, memory: Floats, leads: Ints) -> Floats:
    return np.column_stack([trees, memory, trees * _reach(leads), memory * _reach(leads)])
