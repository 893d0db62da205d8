"""Folds that test on other times or other places than they train on."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import positions_km

Fold = tuple[Ints, Ints]


def day_numbers(days: ArrayLike) -> Ints:
    """Dates, or numbers of days, as numbers of days."""
    return np.asarray(days).astype("datetime64[D]").astype(np.int64)


def forward_folds(days: ArrayLike, count: int, gap: int) -> list[Fold]:
    """Training and test indices for `count` folds, oldest first, or for fewer if there are too few days.

    The records are cut between days into `count + 1` periods of about equal size. Each period but the first is tested,
    by training on everything before it except the last `gap` calendar days.
    """
    if count < 1 or gap < 0:
        raise ShoalcastError(f"Cannot make {count} folds with a gap of {gap} days. Ask for 1 or more, and 0 or more.")
    day = day_numbers(days)
    testable = np.sort(day[day > day.min() + gap]) if len(day) else day
    if not len(testable):
        raise ShoalcastError(f"A forward test needs records that span more than {gap + 1} days. Import more records.")
    first = max(0, len(day) // (count + 1) - (len(day) - len(testable)))
    starts = np.unique(testable[first + (len(testable) - first) * np.arange(count) // count])
    return [
        (np.flatnonzero(day < start - gap), np.flatnonzero((start <= day) & (day < end)))
        for start, end in pairwise([*starts, testable[-1] + 1])
    ]


def spatial_groups(lat: ArrayLike, lon: ArrayLike, count: int, *, seed: int = 0) -> Ints:
    """Each row's group, by k-means. Equal positions share a group, so there may be fewer than `count`."""
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    places, place, rows = np.unique(positions_km(lat, lon), axis=0, return_inverse=True, return_counts=True)
    with threadpool_limits(1):  # Or the sums, and so the groups, would depend on the machine's cores.
        means = KMeans(min(count, len(places)), n_init=4, random_state=seed).fit(places, sample_weight=rows)
    return means.labels_[place].astype(np.int64)


def grouped_folds(groups: ArrayLike, count: int) -> list[Fold]:
    """Training and test indices for `count` folds of about equal size, each of which keeps every group whole."""
    from sklearn.model_selection import GroupKFold

    held = len(np.unique(groups))
    if not 2 <= count <= held:
        raise ShoalcastError(f"Cannot make {count} folds from {held} groups. Add records from more places.")
    return list(GroupKFold(count).split(groups, groups=groups))


def space_time_folds(places: Floats, days: Ints, spatial: list[Fold], periods: int, km: float, gap: int) -> list[Fold]:
    """Each spatial fold in each period, trained on rows that are both over `km` and over `gap` days from its tests.

    `places` are from `positions_km`. Every row is tested once. A fold may be left with nothing to train on.
    """
    from scipy.spatial import KDTree

    period = np.searchsorted(np.sort(days)[len(days) * np.arange(1, periods) // periods], days, side="right")
    folds = []
    for elsewhere, here in spatial:
        far = elsewhere[KDTree(np.unique(places[here], axis=0)).query(places[elsewhere])[0] > km]
        for test in (here[period[here] == each] for each in np.unique(period[here])):
            folds.append((far[(days[far] < days[test].min() - gap) | (days[far] > days[test].max() + gap)], test))
    return folds
