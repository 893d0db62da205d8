"""The catch memory: a Gaussian process over past catches, kept as a Kalman filter on a fixed set of knots.

A catch is seen as a grade: which interval a latent value, plus noise, fell in. The latent field is a sum of terms. Each
has a Matérn 3/2 kernel with its own scales over the coordinates of a point, and fades with age at its own rate.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.compiled import compiled
from shoalcast.core.times import NEVER
from shoalcast.models.memory_kernel import matern, over_spots, squared_distances

_BATCH = 128


@dataclass(frozen=True)
class Scales:
    variance: Floats
    """Of each term."""
    sharpness: Floats
    """One over each term's scale in each coordinate, shaped (terms, coordinates). Zero ignores the coordinate."""
    fading: Floats
    """One over each term's life in days."""
    noise: float


@dataclass(frozen=True)
class Mean:
    """The field that the catches up to `day` point to."""

    day: int
    weights: Floats
    """Its value at a point is these times the point's covariance with each knot."""


@dataclass(frozen=True)
class State(Mean):
    """All that those catches say. It is never changed in place."""

    explained: Floats
    """Gives the variance that they remove at a point, as a quadratic form of the same covariances."""


class Belief(NamedTuple):
    terms: Floats
    """Each term's mean, shaped (rows, terms)."""
    variance: Floats
    log_odds: Floats
    """Of a high catch."""


@dataclass(frozen=True)
class Memory:
    scales: Scales
    knots: Floats
    starts: Ints
    """Term t's knots are those from `starts[t]` up to `starts[t + 1]`."""
    edges: Floats
    """Grade g lies between latent values `edges[g]` and `edges[g + 1]`."""
    high_grade: int
    """The lowest grade that is a high catch."""

    def blank(self) -> State:
        return State(-NEVER, np.zeros(len(self.knots)), np.zeros((len(self.knots), len(self.knots))))

    def absorb(self, state: State, day: int, points: Floats, grades: Ints) -> State:
        """The state after one more day's catches."""
        for first in range(0, len(points), _BATCH):
            state = self._absorb(state, day, points[first : first + _BATCH], grades[first : first + _BATCH])
        return state

    def believe(self, state: State, days: Ints, centres: Floats, spots: Floats, shares: Floats) -> Belief:
        """The forecast for areas. Each has `spots` (rows, spots, some), in place of its centre's first axes."""
        terms, near = self._over_spots(state, days, centres, spots, shares)
        near *= np.repeat(self.kept(state, days), np.diff(self.starts), axis=1)
        return self._belief(terms, (self.scales.variance.sum() - _quadratic(near, state.explained)).clip(0), shares)

    def believe_again(
        self, mean: Mean, variance: Floats, days: Ints, centres: Floats, spots: Floats, shares: Floats
    ) -> Belief:
        """What `believe` gave, from the variance that it gave and the small part of its state."""
        return self._belief(self._over_spots(mean, days, centres, spots, shares)[0], variance, shares)

    def term_mean(self, mean: Mean, term: int, days: Ints, points: Floats) -> Floats:
        near = self._covariance(term, points, self.knots[self._parts[term]])
        return near @ mean.weights[self._parts[term]] * self.kept(mean, days)[:, term]

    def kept(self, mean: Mean, days: Ints) -> Floats:
        """The share of each term that has not faded by these days."""
        kept = np.exp(-np.abs(days - mean.day)[:, None] * self.scales.fading)
        # Numbers near the smallest float slow every sum that they enter.
        return np.where(kept < 1e-9, 0, kept)

    def _over_spots(
        self, mean: Mean, days: Ints, centres: Floats, spots: Floats, shares: Floats
    ) -> tuple[Floats, Floats]:
        """Each term's mean at each spot, and each area's covariance with the knots."""
        kept, varying = self.kept(mean, days), spots.shape[2]
        near, terms = np.zeros((len(days), len(self.knots))), np.empty((*shares.shape, len(self._parts)))
        for term, part in enumerate(self._parts):
            sharpness, variance = self.scales.sharpness[term], self.scales.variance[term]
            knots = self.knots[part] * sharpness
            shared = squared_distances((centres * sharpness)[:, varying:], knots[:, varying:])
            own, own_knots = spots * sharpness[:varying], knots[:, :varying].T.copy()
            means = over_spots(shared, own, own_knots, shares * variance, mean.weights[part], near, int(part.start))
            terms[:, :, term] = means * variance * kept[:, term, None]
        return terms, near

    def _belief(self, terms: Floats, variance: Floats, shares: Floats) -> Belief:
        above = (terms.sum(axis=2) - self.edges[self.high_grade]) / np.sqrt(variance + self.scales.noise)[:, None]
        chance = (shares * _normal_cdf(above.ravel()).reshape(above.shape)).sum(axis=1).clip(1e-4, 1 - 1e-4)
        return Belief(np.einsum("rs,rst->rt", shares, terms), variance, np.log(chance / (1 - chance)))

    def _absorb(self, state: State, day: int, points: Floats, grades: Ints) -> State:
        kept_by_term = self.kept(state, np.array([day]))[0]
        kept = np.repeat(kept_by_term, np.diff(self.starts))
        weights, near = state.weights * kept, self._near_knots(points)
        explained = (near * kept) @ state.explained * kept
        prior = sum(self._covariance(term, points, points) for term in range(len(self._parts)))
        lower, upper = self.edges[grades], self.edges[grades + 1]
        factor, surprise = match_moments(prior - explained @ near.T, near @ weights, lower, upper, self.scales.noise)
        pull = np.hstack([near[:, part] @ inverse for part, inverse in zip(self._parts, self._inverses, strict=True)])
        gain = np.linalg.inv(factor) @ (pull - explained)
        total = gain.T.copy() @ gain
        _add_faded(total, state.explained, kept)
        return State(day, weights + surprise @ gain, total)

    def _near_knots(self, points: Floats) -> Floats:
        return np.hstack([self._covariance(term, points, self.knots[part]) for term, part in enumerate(self._parts)])

    def _covariance(self, term: int, points: Floats, others: Floats) -> Floats:
        sharpness = self.scales.sharpness[term]
        return matern(squared_distances(points * sharpness, others * sharpness), self.scales.variance[term])

    @cached_property
    def _parts(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self.starts)]

    @cached_property
    def _inverses(self) -> list[Floats]:
        knots = [self.knots[part] for part in self._parts]
        grams = [self._covariance(term, points, points) for term, points in enumerate(knots)]
        return [np.linalg.inv(gram + 1e-4 * gram[0, 0] * np.eye(len(gram))) for gram in grams]


def _quadratic(rows: Floats, symmetric: Floats) -> Floats:
    """Each row's quadratic form, from the matrix's upper half in strips."""
    total = np.zeros(len(rows))
    for first in range(0, len(symmetric), _BATCH):
        product = rows[:, first : first + _BATCH] @ symmetric[first : first + _BATCH, first:]
        product[:, :_BATCH] /= 2
        total += 2 * np.einsum("rk,rk->r", product, rows[:, first:])
    return total


@compiled
def match_moments(
    covariance: Floats, mean: Floats, lower: Floats, upper: Floats, noise: float
) -> tuple[Floats, Floats]:
    """Learn, one after another, that each of some correlated normals plus noise lies between its bounds.

    Each fact is replaced by the normal observation that leaves the same mean and variance. Returns the Cholesky factor
    of those observations' covariance, and their whitened departures from `mean`.
    """
    size = len(mean)
    columns, surprise, mean = np.zeros((size, size)), np.zeros(size), mean.copy()
    for i in range(size):
        column = columns[i, i:]
        for j in range(size - i):
            column[j] = covariance[i, i + j]
        for earlier in range(i):
            other, link = columns[earlier, i:], columns[earlier, i]
            for j in range(size - i):
                column[j] -= link * other[j]
        spread = math.sqrt(max(column[0], 0.0) + noise)
        a, b = (lower[i] - mean[i]) / spread, (upper[i] - mean[i]) / spread
        side = math.sqrt(0.5) if a + b > 0 else -math.sqrt(0.5)
        mass = max(abs(math.erfc(side * a) - math.erfc(side * b)) * math.sqrt(math.pi / 2), 1e-300)
        at_a, at_b = math.exp(-a * a / 2) / mass, math.exp(-b * b / 2) / mass
        shift = at_a - at_b
        narrowing = math.sqrt(min(max(shift * shift + b * at_b - a * at_a, 1e-9), 1.0))
        surprise[i] = shift / narrowing
        for j in range(1, size - i):
            column[j] *= narrowing / spread
            mean[i + j] += column[j] * surprise[i]
        column[0] = spread / narrowing
    return columns.T, surprise


@compiled
def _add_faded(total: Floats, earlier: Floats, kept: Floats) -> None:
    for i in range(len(kept)):
        for j in range(len(kept)):
            total[i, j] += kept[i] * kept[j] * earlier[i, j]


@compiled
def _normal_cdf(values: Floats) -> Floats:
    chance = np.empty(len(values))
    for i in range(len(values)):
        chance[i] = 0.5 * math.erfc(-values[i] * math.sqrt(0.5))
    return chance
