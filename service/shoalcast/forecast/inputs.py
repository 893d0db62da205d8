"""The one path from an ocean to a model's features."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.times import to_date
from shoalcast.core.variables import DEPTH_DETAIL
from shoalcast.forecast.features.catalogue import all_features
from shoalcast.forecast.features.currents import CURRENTS
from shoalcast.forecast.features.paper import paper_features
from shoalcast.forecast.features.table import Table

_PROBES = 2000
_LEAST_COVER = 0.1
"""A variable is used if it has a value for this share of the training records."""


@dataclass(frozen=True)
class Inputs:
    changing: tuple[str, ...]
    static: tuple[str, ...]
    feature_set: str
    """One of the paper's, or empty for all features."""
    features: tuple[str, ...]
    """By name and in order, so that a stored model is served the same columns whatever features are added later."""

    @classmethod
    def available(cls, ocean: Ocean, rows: Rows, feature_set: str = "") -> Self:
        """The region's variables that cover enough of these rows."""
        if feature_set and ocean.static and not ocean.timelines:
            raise ShoalcastError(
                "The paper's features need a variable that changes, such as sst, and the region's are all static. "
                "Add one, and ingest the region for the records' dates."
            )
        probes = rows[:: max(1, len(rows) // _PROBES)]
        changing = [
            name
            for name in sorted(ocean.timelines)
            if np.isfinite(ocean.sample(name, probes).value).mean() >= _LEAST_COVER
        ]
        static = [
            name
            for name in sorted(ocean.static.keys() - {DEPTH_DETAIL})
            if not feature_set and np.isfinite(ocean.static[name].ravel()[probes.cell]).mean() >= _LEAST_COVER
        ]
        if not changing and (ocean.timelines or not static):
            raise ShoalcastError(
                f"There are too few ocean fields for the records, which run from {to_date(rows.valid.min())} to "
                f"{to_date(rows.valid.max())}. Ingest the region for those dates, then try again."
            )
        return cls.of(ocean, tuple(changing), tuple(static), feature_set)

    @classmethod
    def of(cls, ocean: Ocean, changing: tuple[str, ...], static: tuple[str, ...], feature_set: str) -> Self:
        unnamed, no_rows = cls(changing, static, feature_set, ()), Rows(*np.zeros((3, 0), int))
        return replace(unnamed, features=tuple(unnamed._compute(ocean, no_rows)))

    def read(self, ocean: Ocean, rows: Rows) -> Table:
        table = self._compute(ocean, rows)
        if unknown := [name for name in self.features if name not in table]:
            raise ShoalcastError(f"The model reads {', '.join(unknown)}, which this Shoalcast lacks. Train again.")
        return {name: table[name] for name in self.features}

    def _compute(self, ocean: Ocean, rows: Rows) -> Table:
        if self.feature_set:
            return paper_features(ocean, self.changing, rows, self.feature_set)
        return all_features(ocean, self.changing, self.static, rows, flow=f"{CURRENTS}:spin" in self.features)
