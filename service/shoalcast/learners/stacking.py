"""Weighing forecasts against each other by logistic regression."""

from dataclasses import dataclass

import numpy as np

from shoalcast.core.arrays import Bools, Floats


def log_odds(chance: Floats | float) -> Floats:
    chance = np.clip(chance, 1e-3, 1 - 1e-3)
    return np.log(chance / (1 - chance))


def chance_of(odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-odds))


@dataclass(frozen=True)
class WeightPrior:
    usual: Floats
    stiffness: Floats
    """The inverse of the weights' covariance, before any record."""
    never_negative: Bools

    def improve(self, weights: Floats, terms: Floats, centre: Floats | float, high: Bools, counts: Floats) -> Floats:
        """One Newton step towards the likeliest weights of `terms`, whose sum is the log-odds less `centre`."""
        chance = chance_of(centre + terms @ weights)
        curvature = (terms.T * (counts * chance * (1 - chance))) @ terms + self.stiffness
        slope = terms.T @ (counts * (high - chance)) - self.stiffness @ (weights - self.usual)
        aim, free = curvature @ weights + slope, np.ones(len(weights), bool)
        while True:
            improved = np.zeros(len(weights))
            improved[free] = np.linalg.solve(curvature[np.ix_(free, free)], aim[free])
            if (below := improved * self.never_negative).min() >= 0:
                return improved
            free[below.argmin()] = False
