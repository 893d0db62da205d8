"""The rival that an analyst would build first: LightGBM on position, day of the year, depth and sea temperature."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.times import day_of_year
from shoalcast.forecast.examples import Examples
from shoalcast.learners.catalogue import Predictor, fit_trees
from shoalcast.learners.trees import Trees

READS = ("depth", "sst")
_SETTINGS = {"trees": 100, "rate": 0.04, "leaves": 12, "row_share": 0.5, "l2": 20.0}
_LEAF_SHARE, _SMALLEST_LEAF, _FULL_LEAF = 0.04, 3, 40
"""A small logbook gets small leaves, or its trees could not split at all."""


@dataclass(frozen=True)
class Booster:
    trees: Predictor

    @classmethod
    def fit(cls, ocean: Ocean, examples: Examples, high: Bools, seed: int) -> Self:
        leaf = int(np.clip(_LEAF_SHARE * len(examples), _SMALLEST_LEAF, _FULL_LEAF))
        features = _features(ocean, examples.at_lead(1))
        if high.all() or not high.any():
            return cls(Trees.join([], features.shape[1], base=float(high.mean())))
        return cls(fit_trees("lightgbm", features, high, params=_SETTINGS | {"min_leaf": leaf}, seed=seed))

    def predict(self, ocean: Ocean, rows: Rows) -> Floats:
        return self.trees.predict(_features(ocean, rows))


def _features(ocean: Ocean, rows: Rows) -> Floats:
    """What the region lacks is missing throughout, so no tree splits on it."""
    depth = ocean.static["depth"].ravel()[rows.cell] if "depth" in ocean.static else np.full(len(rows), np.nan)
    columns = [*ocean.grid.centres(rows.cell), day_of_year(rows.valid), depth, ocean.sample("sst", rows).value]
    return np.stack(columns, axis=1, dtype=np.float32)
