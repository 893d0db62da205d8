"""Fitting the catch memory's scales to a fishery, and placing its knots."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.learners.memory.filter import Memory, Scales, match_moments
from shoalcast.learners.memory.kernel import distances

_BLOCK = 384
_MOST_STEPS, _FEWEST_STEPS = 200, 30
_RATE = 0.1
_LEAST_NOISE = 0.05
_OPEN_END = 50.0
_KNOT_SAMPLE = 8000


class Guess(NamedTuple):
    scales: Scales
    """A coordinate that these ignore stays ignored."""
    spread: float
    """How far, in natural logarithms, a scale is expected to lie from them."""
    knots: Sequence[int]
    """The most that each term may have."""


def fit_memory(
    guess: Guess, points: Floats, days: Ints, grades: Ints, grade_count: int, high_grade: int, seed: int
) -> Memory:
    random = np.random.default_rng(seed)
    shares = np.cumsum(np.bincount(grades, minlength=grade_count) + 0.5)
    edges = np.array([-_OPEN_END, *map(NormalDist().inv_cdf, shares[:-1] / shares[-1]), _OPEN_END])
    scales = _fit_scales(guess.scales, guess.spread, points, days, edges[grades], edges[grades + 1], random)
    sample = points[random.permutation(len(points))[:_KNOT_SAMPLE]]
    placed = [_place_knots(sample, sharp, count) for sharp, count in zip(scales.sharpness, guess.knots, strict=True)]
    return Memory(scales, np.vstack(placed), np.cumsum([0, *map(len, placed)]), edges, high_grade)


def _fit_scales(
    guess: Scales, spread: float, points: Floats, days: Ints, lower: Floats, upper: Floats, random: np.random.Generator
) -> Scales:
    """Climb the likelihood of small blocks of records with Adam, so the cost does not grow with the logbook."""
    steps = int(np.clip(8 * len(points) / _BLOCK, _FEWEST_STEPS, _MOST_STEPS))
    blocks = max(1.0, len(points) / _BLOCK)
    views = [(points * sharpness)[:, sharpness > 0] for sharpness in guess.sharpness]
    ages = np.outer(guess.fading, days)
    change, drift, power = np.zeros((3, guess.sharpness.size + 2 * len(guess.variance) + 1))
    for step in range(1, steps + 1):
        chosen = _block(views, ages, random)
        slope = _gradient(_scaled(guess, change), points[chosen], days[chosen], lower[chosen], upper[chosen])
        slope -= change / (blocks * spread**2)
        drift, power = 0.8 * drift + 0.2 * slope, 0.98 * power + 0.02 * slope**2
        rate = _RATE * min(1.0, 2 * (1 - step / (steps + 1)))
        change = change + rate * drift / (1 - 0.8**step) / (np.sqrt(power / (1 - 0.98**step)) + 1e-3)
    return _scaled(guess, change)


def _scaled(guess: Scales, change: Floats) -> Scales:
    terms = len(guess.variance)
    noise, variance, fading, sharpness = np.split(np.exp(change), [1, 1 + terms, 1 + 2 * terms])
    return Scales(
        guess.variance * variance,
        guess.sharpness * sharpness.reshape(terms, -1),
        guess.fading * fading,
        max(_LEAST_NOISE, guess.noise * float(noise[0])),
    )


def _block(views: list[Floats], ages: Floats, random: np.random.Generator) -> Ints:
    """Records around a random one, as each term sees it, thinning out with distance."""
    count = ages.shape[1]
    anchor, pull = random.integers(count), np.zeros(count)
    for view, age in zip(views, ages, strict=True):
        apart = distances(view[[anchor]], view)[0] + np.abs(age - age[anchor])
        pull[np.argsort(apart, kind="stable")] += (np.arange(count) + _BLOCK / 4) ** -1.5
    return random.permutation(np.argsort(random.exponential(size=count) / pull)[:_BLOCK])


def _gradient(scales: Scales, points: Floats, days: Ints, lower: Floats, upper: Floats) -> Floats:
    """Of the log likelihood, by the logarithm of each parameter, in the order that `_scaled` reads them."""
    ages = np.abs(days[:, None] - days).astype(np.float64)
    scaled = [points * sharpness for sharpness in scales.sharpness]
    apart = [distances(each, each) for each in scaled]
    terms = [
        variance * (1 + distance) * np.exp(-np.minimum(distance + fading * ages, 40))
        for variance, distance, fading in zip(scales.variance, apart, scales.fading, strict=True)
    ]
    factor, surprise = match_moments(np.sum(terms, axis=0), np.zeros(len(days)), lower, upper, scales.noise)
    inverse = np.linalg.inv(factor)
    weights = surprise @ inverse
    by_covariance = (np.outer(weights, weights) - inverse.T @ inverse) / 2
    by_variance, by_fading, by_sharpness = [], [], []
    for term, distance, each, fading in zip(terms, apart, scaled, scales.fading, strict=True):
        term *= by_covariance
        by_variance.append(term.sum())
        by_fading.append(-fading * np.vdot(term, ages))
        term /= 1 + distance
        by_sharpness.append(2 * ((each * (term @ each)).sum(axis=0) - term.sum(axis=1) @ each**2))
    return np.concatenate([[scales.noise * np.trace(by_covariance)], by_variance, by_fading, *by_sharpness])


def _place_knots(points: Floats, sharpness: Floats, count: int) -> Floats:
    """K-means, as the term measures distance. `points` come shuffled."""
    knots = points[: min(count, max(1, len(points) // 2))]
    for _ in range(8):
        nearest = distances(points * sharpness, knots * sharpness).argmin(axis=1)
        members = np.bincount(nearest)
        sums = np.column_stack([np.bincount(nearest, column) for column in points.T])
        knots = sums[members > 0] / members[members > 0, None]
    return knots
