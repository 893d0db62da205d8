"""The knots at which one term of the catch memory is kept, and how they follow the catches."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.learners.memory.kernel import matern, squared_distances

_JITTER = 1e-4
_NOVEL = 0.2
"""A catch becomes a knot if the others leave more than this share of the term's variance there unexplained."""


@dataclass(frozen=True)
class Knots:
    points: Floats
    sharpness: Floats
    variance: float

    def __len__(self) -> int:
        return len(self.points)

    def between(self, points: Floats, others: Floats) -> Floats:
        """The term's covariance."""
        return matern(squared_distances(points * self.sharpness, others * self.sharpness), self.variance)

    def near(self, points: Floats) -> Floats:
        return self.between(points, self.points)

    @cached_property
    def inverse(self) -> Floats:
        gram = self.near(self.points)
        return np.linalg.inv(gram + _JITTER * gram[0, 0] * np.eye(len(gram)))

    def covering(self, points: Floats) -> Self:
        """With as many of these points added, at the end, as it takes to represent them all."""
        near, added = self.near(points), []
        left = self.between(points, points) - near @ self.inverse @ near.T
        while left.diagonal().max() > _NOVEL * self.variance:
            added.append(worst := left.diagonal().argmax())
            left -= np.outer(left[worst], left[worst] / left[worst, worst])
        return replace(self, points=np.vstack([self.points, points[added]])) if added else self

    def thinned(self, explained: Floats, count: int) -> Self:
        """Drops, one by one, the knot that holds least which its neighbours do not. `explained` is the term's own."""
        gram, inverse, kept = self.near(self.points), self.inverse.copy(), np.ones(len(self), bool)
        learned = np.einsum("ij,ij->i", gram @ explained, gram).clip(0) + _JITTER * self.variance
        for _ in range(len(self) - count):
            least = np.flatnonzero(kept)[(learned[kept] / inverse.diagonal()[kept]).argmin()]
            inverse -= np.outer(inverse[least], inverse[least] / inverse[least, least])
            kept[least] = False
        return replace(self, points=self.points[kept])
