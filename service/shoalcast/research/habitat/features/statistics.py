"""Statistics along the last axis, which share their sorting and their moments."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from shoalcast.core.arrays import Floats

_FLAT = 1e-7
"""A spread below this share of the mean is float32 rounding, and has no shape."""


class Values:
    def __init__(self, values: Floats) -> None:
        self.values = values

    @cached_property
    def ordered(self) -> Floats:
        return np.sort(self.values, axis=-1)

    @cached_property
    def mean(self) -> Floats:
        return self.values.mean(axis=-1)

    @cached_property
    def deviations(self) -> Floats:
        return self.values - self.mean[..., None]

    @cached_property
    def squares(self) -> Floats:
        return self.deviations * self.deviations

    @cached_property
    def std(self) -> Floats:
        return np.sqrt(self.squares.mean(axis=-1))

    def quantile(self, share: float) -> Floats:
        below, part = divmod(share * (self.values.shape[-1] - 1), 1)
        low = self.ordered[..., int(below)]
        return low + part * (self.ordered[..., int(below) + 1] - low) if part else low

    def skewness(self) -> Floats:
        """Adjusted for sample size, as in pandas."""
        n = self.values.shape[-1]
        third = (self.squares * self.deviations).mean(axis=-1)
        return self._unless_flat(third * np.sqrt(n * (n - 1)) / (n - 2), self.std * self.std * self.std)

    def kurtosis(self) -> Floats:
        """In excess of a normal distribution's, and adjusted for sample size, as in pandas."""
        n, scale = self.values.shape[-1], np.square(np.square(self.std))
        excess = (n + 1) * (self.squares * self.squares).mean(axis=-1) - 3 * (n - 1) * scale
        return self._unless_flat(excess * (n - 1) / ((n - 2) * (n - 3)), scale)

    def trend(self) -> Floats:
        """The least-squares slope, per step."""
        steps = np.arange(self.values.shape[-1]) - (self.values.shape[-1] - 1) / 2
        return (self.deviations * steps).sum(axis=-1) / (steps @ steps)

    def _unless_flat(self, moment: Floats, scale: Floats) -> Floats:
        return np.divide(moment, scale, out=np.zeros_like(moment), where=self.std > _FLAT * np.abs(self.mean))


QUANTILES = {"q05": 0.05, "q25": 0.25, "q75": 0.75, "q95": 0.95}
STATISTICS: dict[str, Callable[[Values], Floats]] = {
    "mean": lambda values: values.mean,
    "median": partial(Values.quantile, share=0.5),
    "std": lambda values: values.std,
    "min": partial(Values.quantile, share=0),
    "max": partial(Values.quantile, share=1),
    "range": lambda values: values.quantile(1) - values.quantile(0),
    "skewness": Values.skewness,
    "kurtosis": Values.kurtosis,
    "mad": lambda values: np.abs(values.deviations).mean(axis=-1),
    **{name: partial(Values.quantile, share=share) for name, share in QUANTILES.items()},
}


def category_of(statistic: str) -> str:
    return "quantile" if statistic in QUANTILES else statistic
