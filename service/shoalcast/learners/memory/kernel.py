"""The Matérn 3/2 kernel between points and knots, which is most of the work of a forecast."""

import math

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.compiled import vectorised

_ROUNDING = 1e-8
"""Keeps a rounding error from making a squared distance negative."""
_FAR = 40.0


def squared_distances(points: Floats, others: Floats) -> Floats:
    """Between every pair, by one matrix product."""
    ours = np.column_stack([points, (points**2).sum(axis=1) + _ROUNDING, np.ones(len(points))])
    theirs = np.column_stack([-2 * others, np.ones(len(others)), (others**2).sum(axis=1)])
    return ours @ theirs.T


def distances(points: Floats, others: Floats) -> Floats:
    return np.sqrt(squared_distances(points, others))


@vectorised
def _correlate(squares: Floats) -> None:
    """(1 + d) exp(-d), in place and to 1e-12. The library's exp takes one number at a time, and this takes eight."""
    for knot in range(len(squares)):
        distance = min(math.sqrt(squares[knot]), _FAR)
        x = distance * (-1 / 64)
        decay = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))))))
        for _ in range(6):
            decay *= decay
        squares[knot] = (1 + distance) * decay


def matern(squares: Floats, variance: float) -> Floats:
    """Uses up `squares`."""
    _correlate(squares.reshape(-1))
    squares *= variance
    return squares


@vectorised
def over_spots(
    shared: Floats, spots: Floats, knots: Floats, shares: Floats, weights: Floats, near: Floats, first: int
) -> Floats:
    """Each spot's correlations with the knots, summed by `weights`. Their sum by `shares` goes to `near[:, first:]`.

    `shared` is the part of the squared distance that a row's spots have in common; `knots` holds the other coordinates.
    """
    count = len(weights)
    means, squares = np.empty(shares.shape), np.empty(count)
    for row in range(len(shared)):
        total = near[row, first : first + count]
        for spot in range(spots.shape[1]):
            for knot in range(count):
                squares[knot] = shared[row, knot]
            for axis in range(len(knots)):
                here = spots[row, spot, axis]
                for knot in range(count):
                    squares[knot] += (here - knots[axis, knot]) ** 2
            _correlate(squares)
            mean, share = 0.0, shares[row, spot]
            for knot in range(count):
                mean += squares[knot] * weights[knot]
                total[knot] += squares[knot] * share
            means[row, spot] = mean
    return means
