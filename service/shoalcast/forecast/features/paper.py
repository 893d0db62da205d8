"""The mackerel paper's four feature sets."""

from collections.abc import Iterable

import numpy as np

from shoalcast.core.errors import NotFoundError, suggest
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.times import month_of
from shoalcast.forecast.features.currents import subjects_of, with_speed
from shoalcast.forecast.features.table import Table

FEATURE_SETS = {
    "E1": ("value",),
    "E2": ("value", "mean_7d", "mean_30d"),
    "E3": ("value", "mean_7d"),
    "E4": ("value", "mean_30d"),
}


def paper_features(ocean: Ocean, variables: Iterable[str], rows: Rows, feature_set: str) -> Table:
    """Each variable on the day, its past means if the set has them, and the month on a circle."""
    if feature_set not in FEATURE_SETS:
        raise NotFoundError(f"There is no feature set called '{feature_set}'. {suggest(feature_set, FEATURE_SETS)}")
    ocean = with_speed(ocean)
    table: Table = {}
    for name in dict.fromkeys(subjects_of(variables).values()):
        sample = ocean.sample(name, rows)
        table |= {f"{name}:{measure}": getattr(sample, measure) for measure in FEATURE_SETS[feature_set]}
    month, angles = month_of(rows.valid), 2 * np.pi * np.arange(13) / 12
    return table | {"season:month_sin": np.sin(angles)[month], "season:month_cos": np.cos(angles)[month]}
