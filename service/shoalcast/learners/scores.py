"""How good a forecast was. A score that the records leave undefined is None."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import Result
from shoalcast.learners.auc import RankedPairs
from shoalcast.learners.folds import day_numbers
from shoalcast.learners.resampling import BLOCK_DAYS, Interval, middle, resample_blocks

SUMMARY = ("auc", "pr_auc", "brier", "brier_skill", "ece", "lift", "auc_within_day")
BINS = 10
TOP_SHARE = 0.1
CALLED_HIGH = 0.5

Scores = dict[str, float | None]


class Bin(Result):
    lower: float
    upper: float
    count: int
    forecast: float | None
    observed: float | None


def auc(high: ArrayLike, probability: ArrayLike) -> float | None:
    """The chance that a high catch is ranked above a low one. A tie counts half."""
    return _Forecast(high, probability).whole().auc()


def pr_auc(high: ArrayLike, probability: ArrayLike) -> float | None:
    """Average precision."""
    return _Forecast(high, probability).whole().pr_auc()


def brier_skill(high: ArrayLike, probability: ArrayLike, base_rate: ArrayLike) -> float | None:
    """The share of the base rate's Brier score that the forecast removes. Take that rate from the training data."""
    return _Forecast(high, probability, base_rate=base_rate).whole().brier_skill()


def ece(high: ArrayLike, probability: ArrayLike) -> float | None:
    """Expected calibration error, over the bins of `reliability`."""
    return _Forecast(high, probability).whole().ece()


def reliability(high: ArrayLike, probability: ArrayLike) -> list[Bin]:
    """Ten bins of equal width, each with its mean forecast and the share of its catches that were high."""
    high, probability = _paired(high, probability)
    bins = _bin_of(probability)
    counts, forecast, observed = (np.bincount(bins, values, BINS) for values in (None, probability, high))
    return [
        Bin(
            lower=k / BINS,
            upper=(k + 1) / BINS,
            count=int(n),
            forecast=_ratio(forecast[k], n),
            observed=_ratio(observed[k], n),
        )
        for k, n in enumerate(counts)
    ]


def precision(high: ArrayLike, probability: ArrayLike) -> float | None:
    hits, called, _ = _calls(high, probability)
    return _ratio(hits, called)


def recall(high: ArrayLike, probability: ArrayLike) -> float | None:
    hits, _, highs = _calls(high, probability)
    return _ratio(hits, highs)


def f1(high: ArrayLike, probability: ArrayLike) -> float | None:
    hits, called, highs = _calls(high, probability)
    return _ratio(2 * hits, called + highs)


def summary(
    high: ArrayLike, probability: ArrayLike, days: ArrayLike, base_rate: ArrayLike, names: Sequence[str] = SUMMARY
) -> Scores:
    return _Forecast(high, probability, days, base_rate).whole().summary(names)


def intervals(
    high: ArrayLike,
    probability: ArrayLike,
    days: ArrayLike,
    base_rate: ArrayLike,
    *,
    resamples: int = 500,
    seed: int = 0,
) -> dict[str, Interval | None]:
    """95% intervals for `summary`, from resampled weeks."""
    forecast = _Forecast(high, probability, days, base_rate)
    block, counts = resample_blocks(days, BLOCK_DAYS, resamples, seed)
    draws = [_Sample(forecast, row[block]).summary() for row in counts]
    return {name: middle([draw[name] for draw in draws]) for name in SUMMARY}


def rounded_intervals(
    high: ArrayLike, probability: ArrayLike, days: ArrayLike, base_rate: ArrayLike, decimals: int, resamples: int
) -> dict[str, Interval | None]:
    """Like `intervals`, less the score within days. Equal rounded forecasts are one row, so many cost little."""
    block, counts = resample_blocks(days, BLOCK_DAYS, resamples, seed=0)
    rates, rate = np.unique(np.broadcast_to(base_rate, len(block)).round(2), return_inverse=True)
    shape = (2, 10**decimals + 1, len(rates))
    steps = np.rint(np.multiply(probability, 10**decimals)).astype(np.intp)
    kinds, kind = np.unique(np.ravel_multi_index((np.asarray(high, int), steps, rate), shape), return_inverse=True)
    tally = np.zeros((counts.shape[1], len(kinds)))
    np.add.at(tally, (block, kind), 1)
    outcome, step, rate = np.unravel_index(kinds, shape)
    forecast = _Forecast(outcome, step / 10**decimals, base_rate=rates[rate])
    draws = [_Sample(forecast, weight) for weight in counts @ tally]
    return {name: middle([getattr(draw, name)() for draw in draws]) for name in SUMMARY if name != "auc_within_day"}


class _Forecast:
    """What can be worked out once for each record, leaving only weighted sums for each resample."""

    def __init__(self, high: ArrayLike, probability: ArrayLike, days: ArrayLike = 0, base_rate: ArrayLike = 0) -> None:
        self.high, self.probability = _paired(high, probability)
        if not np.isin(self.high, (0, 1)).all():
            raise ShoalcastError("Outcomes must be 0 or 1. Compare each catch with the threshold before scoring.")
        self.day, base_rate = (
            _paired(self.high, np.full(len(self.high), values) if np.ndim(values) == 0 else values)[1]
            for values in (day_numbers(days), base_rate)
        )
        self.error = self.probability - self.high
        self.squared_error = self.error**2
        self.base_squared_error = (base_rate - self.high) ** 2
        self.bin = _bin_of(self.probability)

    def whole(self) -> "_Sample":
        return _Sample(self, np.ones(len(self.high)))

    @cached_property
    def rank(self) -> np.ndarray:
        """Zero for the highest probability. Ties share a rank."""
        return np.unique(-self.probability, return_inverse=True)[1]

    @cached_property
    def pairs(self) -> RankedPairs:
        return RankedPairs(self.high == 1, self.probability)

    @cached_property
    def same_day_pairs(self) -> tuple[Floats, Floats]:
        """For each high catch, how many of that day's low catches it outranks, and how many there are."""
        return RankedPairs(self.high == 1, self.probability, self.day.astype(np.int64)).by_record()


class _Sample:
    """A forecast's scores when each record is counted `weight` times."""

    def __init__(self, forecast: _Forecast, weight: Floats) -> None:
        self.forecast, self.weight, self.count = forecast, weight, weight.sum()

    def summary(self, names: Sequence[str] = SUMMARY) -> Scores:
        return {name: getattr(self, name)() for name in names}

    @cached_property
    def ranked(self) -> tuple[np.ndarray, ...]:
        """High and all catches at each rank, and their running totals."""
        highs, records = (
            np.bincount(self.forecast.rank, w, 1) for w in (self.weight * self.forecast.high, self.weight)
        )
        return highs, records, highs.cumsum(), records.cumsum()

    def auc(self) -> float | None:
        return _ratio(*map(float, self.forecast.pairs.weighted(self.weight)))

    def pr_auc(self) -> float | None:
        highs, _, highs_so_far, records_so_far = self.ranked
        return _ratio(_dot(highs, highs_so_far / np.maximum(records_so_far, 1)), highs_so_far[-1])

    def lift(self) -> float | None:
        """The rate of high catches in the best tenth, over the rate in all. Ties at its edge share the room left."""
        highs, records, highs_so_far, records_so_far = self.ranked
        if not highs_so_far[-1]:
            return None
        edge = np.searchsorted(records_so_far, TOP_SHARE * self.count)
        left_out = (records_so_far[edge] - TOP_SHARE * self.count) / records[edge]
        return _ratio(highs_so_far[edge] - left_out * highs[edge], TOP_SHARE * highs_so_far[-1])

    def brier(self) -> float | None:
        return _ratio(_dot(self.weight, self.forecast.squared_error), self.count)

    def brier_skill(self) -> float | None:
        reference = _dot(self.weight, self.forecast.base_squared_error)
        return _ratio(reference - _dot(self.weight, self.forecast.squared_error), reference)

    def ece(self) -> float | None:
        return _ratio(np.abs(np.bincount(self.forecast.bin, self.weight * self.forecast.error)).sum(), self.count)

    def auc_within_day(self) -> float | None:
        """Over pairs from the same day, so knowing the good days earns nothing."""
        wins, pairs = self.forecast.same_day_pairs
        return _ratio(_dot(self.weight, wins), _dot(self.weight, pairs))


def same_day_pairs(high: ArrayLike, probability: ArrayLike, days: ArrayLike) -> tuple[Floats, Floats]:
    return _Forecast(high, probability, days).same_day_pairs


def _paired(observed: ArrayLike, predicted: ArrayLike) -> tuple[Floats, Floats]:
    first, second = np.asarray(observed, np.float64), np.asarray(predicted, np.float64)
    if first.ndim != 1 or first.shape != second.shape:
        raise ShoalcastError(
            f"Cannot score arrays of shapes {first.shape} and {second.shape}. Give one value a record."
        )
    if not (np.isfinite(first).all() and np.isfinite(second).all()):
        raise ShoalcastError("Cannot score missing values. Leave out the records that have no forecast or no outcome.")
    return first, second


def _calls(high: ArrayLike, probability: ArrayLike) -> tuple[float, float, float]:
    """Hits, records called high, and high catches."""
    forecast = _Forecast(high, probability)
    called = forecast.probability >= CALLED_HIGH
    return forecast.high[called].sum(), called.sum(), forecast.high.sum()


def _bin_of(probability: Floats) -> np.ndarray:
    return np.clip(probability * BINS, 0, BINS - 1).astype(np.intp)


def _dot(first: Floats, second: Floats) -> float:
    """Not `@`: its threads would make the last bits depend on the machine's cores."""
    return float(np.einsum("i,i", first, second))


def _ratio(top: float, bottom: float) -> float | None:
    return float(top / bottom) if bottom else None
