"""Keeping every dataset and version of a variable on the scale of the first one stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.times import to_date
from shoalcast.core.variables import Variable

OVERLAP_DAYS = 365
"""A whole year, so that no season's bias is applied to the others."""
_BY_RATIO = {"chl", "mld", "no3", "po4"}
"""These span orders of magnitude, and a shift could make them negative."""


@dataclass(frozen=True)
class BiasCorrection:
    offset: float = 0.0
    factor: float = 1.0
    note: str = ""

    @classmethod
    def between(
        cls, reference: Mapping[int, Floats], other: Mapping[int, Floats], variable: Variable, target: str, fewest: int
    ) -> Self | None:
        """What brings the mean of `other` to that of `reference`, on the days and cells that both have."""
        days = sorted(reference.keys() & other.keys())
        if len(days) < fewest:
            return None
        pairs = np.array([[series[day] for day in days] for series in (reference, other)], dtype=np.float64)
        wanted, given = pairs[:, np.isfinite(pairs).all(axis=0)]
        if not wanted.size:
            return None
        if variable.name in _BY_RATIO and min(wanted.mean(), given.mean()) > 0:
            offset, factor = 0.0, float(wanted.mean() / given.mean())
            change = f"scaled by {factor:.4g}"
        else:
            offset, factor = float(wanted.mean() - given.mean()), 1.0
            change = f"shifted by {offset:+.4g} {variable.units}".strip()
        left = np.sqrt(np.mean((given * factor + offset - wanted) ** 2))
        basis = f"{len(days)} days from {to_date(days[0])} to {to_date(days[-1])}"
        return cls(offset, factor, f"{change} to match {target} on {basis}, leaving an RMS difference of {left:.2g}")

    def __call__(self, values: Floats) -> Floats:
        return values * np.float32(self.factor) + np.float32(self.offset)


def regional_mean(values: Floats) -> float:
    return float(np.nanmean(values, dtype=np.float64))
