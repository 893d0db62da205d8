"""The named features of one monthly series. Each is a statistic of a view: a year, a window, a filtered copy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.research.habitat.features import signals
from shoalcast.research.habitat.features.statistics import STATISTICS, Values, category_of

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SUMMARIES = STATISTICS | {"trend": Values.trend, "count": lambda values: values.values.sum(axis=-1)}
_WINDOWED = ("mean", "min", "max", "median", "q25", "q75", "skewness")
_FILTERS: dict[str, Callable[[Floats], Floats]] = {
    "hilbert": signals.envelope,
    "hann": signals.hann,
    "spline": signals.spline,
    "gaussian_spline": signals.gaussian_spline,
    "median_filter": signals.median_filtered,
    "wiener": signals.wiener,
    "savitzky_golay": signals.savitzky_golay,
}
_BLOCK_VALUES = 60_000
"""Cells are taken a block at a time, so that a view and its copies stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class _View:
    name: str
    categories: tuple[str, ...]
    of: Callable[[Floats], Floats]
    statistics: Sequence[str] = ("mean",)
    plain: bool = False
    """Whether it only picks months, so that a statistic of it counts in that statistic's category."""


def series_features(years: range | None) -> dict[str, tuple[str, ...]]:
    """Names and their categories, for whole calendar years or, with None, for a climatology."""
    return {
        name: view.categories + ((category_of(statistic),) if view.plain else ())
        for name, (view, statistic) in _recipes(years).items()
    }


def compute_series(series: Floats, years: range | None, names: Sequence[str]) -> Floats:
    """From (cells, months) to (cells, names). A cell that lacks any month is all NaN."""
    recipes = _recipes(years)
    found = np.full((len(series), len(names)), np.nan, np.float32)
    whole, step = np.flatnonzero(np.isfinite(series).all(axis=1)), _BLOCK_VALUES // series.shape[1]
    for start in range(0, len(whole), step):
        cells = whole[start : start + step]
        block, columns = series[cells].astype(np.float64), []
        for view, group in groupby(map(recipes.__getitem__, names), key=lambda recipe: recipe[0]):
            values = Values(np.ascontiguousarray(view.of(block)))
            columns += [_SUMMARIES[statistic](values) for _, statistic in group]
        found[cells] = np.transpose(columns)
    return found


@cache
def _recipes(years: range | None) -> dict[str, tuple[_View, str]]:
    views = [*_calendar_views(years), *_window_views(years), *_signal_views(years)]
    return {f"{view.name}_{statistic}": (view, statistic) for view in views for statistic in view.statistics}


def _calendar_views(years: range | None) -> Iterator[_View]:
    def months(chosen: slice) -> Callable[[Floats], Floats]:
        return lambda series: series[:, chosen]

    count, every = len(years or [0]), tuple(STATISTICS)
    yield _View("all", ("whole series",), months(slice(None)), (*every, "trend") if count > 1 else every, plain=True)
    for place, year in enumerate(years if years and count > 1 else ()):
        yield _View(str(year), ("year",), months(slice(12 * place, 12 * place + 12)), every, plain=True)
    across_years = every if count > 3 else ("mean", "min", "max") if count > 1 else ("mean",)
    for place, month in enumerate(MONTHS):
        yield _View(month, ("month",), months(slice(place, None, 12)), across_years, plain=True)


def _window_views(years: range | None) -> Iterator[_View]:
    long = len(years or ()) > 1
    for statistic in _WINDOWED:
        for width in (6, 12) if long else (6,):
            of = partial(signals.moving, width=width, statistic=statistic)
            yield _View(f"moving{width}_{statistic}", ("moving window", category_of(statistic)), of, ("mean", "std"))
        if long:
            of = partial(signals.expanding, statistic=statistic)
            yield _View(f"expanding_{statistic}", ("expanding window", category_of(statistic)), of)
    for span in (3, 12):
        of = partial(signals.exponential, span=span)
        yield _View(f"exponential{span}", ("exponential window",), of, ("mean", "std"))


def _signal_views(years: range | None) -> Iterator[_View]:
    long = len(years or ()) > 1
    yield _View("change", ("change rate",), np.diff)
    yield _View("absolute_change", ("change rate",), lambda series: np.abs(np.diff(series)))
    yield _View("change_rate", ("change rate",), signals.change_rate)
    for short, longer in ((3, 12), (6, 24)) if long else ((2, 6),):
        of = partial(signals.sta_lta, short=short, long=longer)
        yield _View(f"sta{short}_lta{longer}", ("sta/lta",), of, ("mean", "max"))
    for name, smooth in _FILTERS.items():
        yield _View(name, (name.replace("_", " "),), smooth, ("mean", "std"))
    yield _View("quarters", ("downsample",), signals.downsampled, ("std", "min", "max"))
    if long:
        yield _View("detrended", ("detrend",), signals.detrended, ("std", "min", "max"))
    for kind, reach in (("local", 1), ("relative", 3)):
        for name, sign in (("maxima", 1), ("minima", -1)):
            of = partial(signals.extrema, reach=reach, sign=sign)
            yield _View(f"{kind}_{name}", (f"{kind} extrema",), of, ("count",))
