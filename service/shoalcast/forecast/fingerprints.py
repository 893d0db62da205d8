"""Numbers that identify records by their content."""

import numpy as np
from numpy.typing import NDArray

from shoalcast.core.arrays import Floats, Ints

Prints = NDArray[np.uint64]


def fingerprints(*columns: Floats | Ints) -> Prints:
    """A well-mixed hash of each row."""
    mixed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mixed ^= (column.astype(np.float64) + 0.0).view(np.uint64)
        for _ in range(2):
            mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    return mixed ^ (mixed >> np.uint64(32))
