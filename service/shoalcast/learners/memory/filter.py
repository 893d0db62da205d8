"""The catch memory: a Gaussian process over past catches, kept as a Kalman filter on a limited number of knots.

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
from shoalcast.learners.memory.kernel import over_spots, squared_distances
from shoalcast.learners.memory.knots import Knots

_BATCH = 128
_SPARE = 1.12
"""A term may outgrow its room by this factor, so that it is seldom thinned."""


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
    knots: tuple[Knots, ...]
    """Of each term."""
    weights: Floats
    """Its value at a point is these times the point's covariance with each knot."""

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum([0, *map(len, self.knots)])

    @cached_property
    def parts(self) -> list[slice]:
        """Each term's share of the weights."""
        return [slice(*ends) for ends in pairwise(self.starts.tolist())]

    @property
    def points(self) -> Floats:
        return np.vstack([term.points for term in self.knots])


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
    first_knots: Floats
    starts: Ints
    """Term t's first knots are those from `starts[t]` up to `starts[t + 1]`."""
    edges: Floats
    """Grade g lies between latent values `edges[g]` and `edges[g + 1]`."""
    high_grade: int
    """The lowest grade that is a high catch."""

    def knots_at(self, points: Floats, starts: Ints) -> tuple[Knots, ...]:
        terms = zip(np.split(points, starts[1:-1]), self.scales.sharpness, self.scales.variance, strict=True)
        return tuple(Knots(*term) for term in terms)

    @cached_property
    def grade_scores(self) -> Floats:
        """The mean latent value of each grade."""
        density, below = np.exp(-(self.edges**2) / 2) / math.sqrt(2 * math.pi), _normal_cdf(self.edges)
        return -np.diff(density) / np.diff(below)

    def blank(self) -> State:
        count = len(self.first_knots)
        return State(-NEVER, self.knots_at(self.first_knots, self.starts), np.zeros(count), np.zeros((count, count)))

    def absorb(self, state: State, days: Ints, points: Floats, grades: Ints, room: Ints | None = None) -> State:
        """The state after more catches, sorted by day. Given `room` for each term's knots, those follow the catches."""
        for first in range(0, len(points), _BATCH):
            part = slice(first, first + _BATCH)
            if room is None:
                state = self._absorb(state, days[part], points[part], grades[part])
            else:
                state = _thinned(
                    self._absorb(_grown(state, points[part]), days[part], points[part], grades[part]), room
                )
        return state

    def believe(self, state: State, days: Ints, centres: Floats, spots: Floats, shares: Floats) -> Belief:
        """The forecast for areas. Each has `spots` (rows, spots, some), in place of its centre's first axes."""
        terms, near = self._over_spots(state, days, centres, spots, shares)
        near *= np.repeat(self._kept(days - state.day), np.diff(state.starts), axis=1)
        return self._belief(terms, (self.scales.variance.sum() - _quadratic(near, state.explained)).clip(0), shares)

    def believe_again(
        self, mean: Mean, variance: Floats, days: Ints, centres: Floats, spots: Floats, shares: Floats
    ) -> Belief:
        """What `believe` gave, from the variance that it gave and the small part of its state."""
        return self._belief(self._over_spots(mean, days, centres, spots, shares)[0], variance, shares)

    def term_mean(self, mean: Mean, term: int, days: Ints, points: Floats) -> Floats:
        return mean.knots[term].near(points) @ mean.weights[mean.parts[term]] * self._kept(days - mean.day)[:, term]

    def _kept(self, days: Ints) -> Floats:
        """The share of each term that has not faded over so many days, along a new last axis."""
        kept = np.exp(-np.abs(days)[..., None] * self.scales.fading)
        # Numbers near the smallest float slow every sum that they enter.
        return np.where(kept < 1e-9, 0, kept)

    def _over_spots(
        self, mean: Mean, days: Ints, centres: Floats, spots: Floats, shares: Floats
    ) -> tuple[Floats, Floats]:
        """Each term's mean at each spot, and each area's covariance with the knots."""
        kept, varying = self._kept(days - mean.day), spots.shape[2]
        near, terms = np.zeros((len(days), len(mean.weights))), np.empty((*shares.shape, len(mean.knots)))
        for term, (knots, part) in enumerate(zip(mean.knots, mean.parts, strict=True)):
            scaled = knots.points * knots.sharpness
            shared = squared_distances((centres * knots.sharpness)[:, varying:], scaled[:, varying:])
            own, own_knots = spots * knots.sharpness[:varying], scaled[:, :varying].T.copy()
            means = over_spots(shared, own, own_knots, shares * knots.variance, mean.weights[part], near, part.start)
            terms[:, :, term] = means * knots.variance * kept[:, term, None]
        return terms, near

    def _belief(self, terms: Floats, variance: Floats, shares: Floats) -> Belief:
        above = (terms.sum(axis=2) - self.edges[self.high_grade]) / np.sqrt(variance + self.scales.noise)[:, None]
        chance = (shares * _normal_cdf(above.ravel()).reshape(above.shape)).sum(axis=1).clip(1e-4, 1 - 1e-4)
        return Belief(np.einsum("rs,rst->rt", shares, terms), variance, np.log(chance / (1 - chance)))

    def _absorb(self, state: State, days: Ints, points: Floats, grades: Ints) -> State:
        """A catch from before the state's day tells only of what has not faded since."""
        day = max(state.day, int(days[-1]))
        kept = np.repeat(self._kept(np.array(day - state.day)), np.diff(state.starts))
        fresh, together = self._kept(day - days), self._kept(days[:, None] - days)
        by_term = [knots.near(points) * fresh[:, term, None] for term, knots in enumerate(state.knots)]
        weights, near = state.weights * kept, np.hstack(by_term)
        explained = (near * kept) @ state.explained * kept
        prior = sum(knots.between(points, points) * together[..., term] for term, knots in enumerate(state.knots))
        lower, upper = self.edges[grades], self.edges[grades + 1]
        factor, surprise = match_moments(prior - explained @ near.T, near @ weights, lower, upper, self.scales.noise)
        pull = np.hstack([part @ knots.inverse for part, knots in zip(by_term, state.knots, strict=True)])
        gain = np.linalg.inv(factor) @ (pull - explained)
        total = gain.T.copy() @ gain
        _add_faded(total, state.explained, kept)
        return State(day, state.knots, weights + surprise @ gain, total)


def _grown(state: State, points: Floats) -> State:
    """A new knot has no weight, so the field stays as it was."""
    knots = tuple(term.covering(points) for term in state.knots)
    places = np.repeat(state.starts[1:], [len(new) - len(old) for new, old in zip(knots, state.knots, strict=True)])
    if not len(places):
        return state
    explained = np.insert(np.insert(state.explained, places, 0, axis=1), places, 0, axis=0)
    return State(state.day, knots, np.insert(state.weights, places, 0), explained)


def _thinned(state: State, room: Ints) -> State:
    """What a dropped knot held is handed to those that stay."""
    for term, old in enumerate(state.knots):
        if len(old) > _SPARE * room[term]:
            part = state.parts[term]
            new = old.thinned(state.explained[part, part], room[term])
            handover = new.inverse @ new.near(old.points).T
            explained = _handed(_handed(state.explained, part, handover).T, part, handover)
            knots = (*state.knots[:term], new, *state.knots[term + 1 :])
            state = State(state.day, knots, _handed(state.weights, part, handover), np.ascontiguousarray(explained))
    return state


def _handed(values: Floats, part: slice, handover: Floats) -> Floats:
    return np.concatenate([values[: part.start], handover @ values[part], values[part.stop :]])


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
