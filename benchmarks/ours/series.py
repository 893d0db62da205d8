"""The habitat's series features."""

from shoalcast.core.arrays import Floats
from shoalcast.research.habitat.features.series import compute_series
from sides import Work


def features(values: Floats, years: range, names: list[str]) -> Work:
    return lambda number: compute_series(values, years, names)
