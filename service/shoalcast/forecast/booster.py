"""The rival that an analyst would build first: LightGBM on position, day of the year, depth and sea temperature."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.times import day_of_year
from shoalcast.forecast.examples import Examples
from shoalcast.models.learners import Predictor, fit_trees

READS = ("depth", "sst")
_SETTINGS = {"trees": 200, "rate": 0.03, "leaves": 12, "row_share": 0.8, "l2": 5.0}
_LEAF_RECORDS = 5, 40
_FULL_LOGBOOK = 1000
"""A smaller one gets fewer trees and smaller leaves, so that they can split without learning it by heart."""


@dataclass(frozen=True)
class Booster:
    trees: Predictor

    @classmethod
    def fit(cls, ocean: Ocean, examples: Examples, high: Bools, seed: int) -> Self:
        size = min(1.0, len(examples) / _FULL_LOGBOOK)
        fewest, most = _LEAF_RECORDS
        scaled = {"trees": round(_SETTINGS["trees"] * size**0.5), "min_leaf": max(fewest, round(most * size))}
        features = _features(ocean, examples.at_lead(1))
        return cls(fit_trees("lightgbm", features, high, params=_SETTINGS | scaled, seed=seed))

    def predict(self, ocean: Ocean, rows: Rows) -> Floats:
        return self.trees.predict(_features(ocean, rows))


def _features(ocean: Ocean, rows: Rows) -> Floats:
    """What the region lacks is missing throughout, so no tree splits on it."""
    depth = ocean.static["depth"].ravel()[rows.cell] if "depth" in ocean.static else np.full(len(rows), np.nan)
    columns = [*ocean.grid.centres(rows.cell), day_of_year(rows.valid), depth, ocean.sample("sst", rows).value]
    return np.stack(columns, axis=1, dtype=np.float32)
