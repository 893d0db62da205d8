"""Which features repeat each other. As in the paper, they are reported and kept."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from shoalcast.core.arrays import Floats
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.design import PAPER_SET
from shoalcast.research.study.results import CorrelatedPair, VarianceInflation

PEARSON_LIMIT, VIF_LIMIT = 0.9, 10.0
LARGEST_VIF = 1e6


@dataclass(frozen=True)
class Collinearity:
    names: list[str]
    pearson: Floats
    """NaN for a feature that never varies."""
    correlated: list[CorrelatedPair]
    vif: list[VarianceInflation]
    """Within E1."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        frame = pd.DataFrame(data.same_day, columns=data.names, dtype=float)
        names = data.sets[PAPER_SET]
        pearson = frame[names].corr().to_numpy()
        correlated = [
            CorrelatedPair(names[a], names[b], float(pearson[a, b]))
            for a, b in combinations(range(len(names)), 2)
            if abs(pearson[a, b]) >= PEARSON_LIMIT
        ]
        base = frame[data.sets["E1"]].dropna().to_numpy()
        factors = {name: _inflation(base, column) for column, name in enumerate(data.sets["E1"])}
        vif = [VarianceInflation(name, vif, (vif or 0) >= VIF_LIMIT) for name, vif in factors.items()]
        return cls(names, pearson, correlated, vif)


def _inflation(X: Floats, column: int) -> float | None:
    """1 / (1 - R²) of one column on the others."""
    if len(X) <= X.shape[1] or not np.ptp(X[:, column]):
        return None
    centred = X - X.mean(axis=0)
    own, others = centred[:, column], np.delete(centred, column, axis=1)
    left = own - others @ np.linalg.lstsq(others, own)[0]
    return float(1 / max(left @ left / (own @ own), 1 / LARGEST_VIF))
