"""Named features. A name is `subject:measure`, where the subject is a variable, `place`, `season` or `catches`."""

import numpy as np

from shoalcast.core.arrays import Floats, Ints

Table = dict[str, Floats]
"""A value for each row, under each name. Missing is NaN."""


def subject(name: str) -> str:
    return name.rpartition(":")[0]


def measure(name: str) -> str:
    return name.rpartition(":")[2]


def rows_of(table: Table, chosen: Ints | slice) -> Table:
    return {name: values[chosen] for name, values in table.items()}


def matrix(table: Table) -> Floats:
    """Shaped (rows, features). It lies in memory by feature, which is how the trees read it."""
    return np.array(list(table.values()), np.float32).T
