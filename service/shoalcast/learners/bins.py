"""Features as one byte each, which is how a forest sees them."""

from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Floats, Ints

MISSING = 255


class Bins(NamedTuple):
    codes: Ints  # Shaped (features, rows)
    edges: Floats  # A value is in bin b or lower if it is at most edges[feature, b]


def bin_features(X: Floats) -> Bins:
    """Cuts lie halfway between distinct values: all of them if there is room, or else evenly spaced in rank."""
    codes, edges = np.empty(X.shape[::-1], np.uint8), np.full((X.shape[1], MISSING), np.inf, np.float32)
    for feature, column in enumerate(np.ascontiguousarray(X.T)):
        values, place = np.unique(column, return_inverse=True)
        known = len(values) - int(np.isnan(values[-1]))
        code = np.arange(known) * min(known, MISSING) // max(known, 1)
        codes[feature] = np.append(code, MISSING)[place]
        last = np.flatnonzero(np.diff(code))
        halfway = values[last] / 2 + values[last + 1] / 2
        edges[feature, : len(last)] = np.where(halfway < values[last + 1], halfway, values[last])
    return Bins(codes, edges)
