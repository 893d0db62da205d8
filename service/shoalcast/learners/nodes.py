"""The nodes of decision trees, as parallel arrays."""

from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints


class Nodes(NamedTuple):
    """A row goes left if its value is at most the threshold. Children come after their parent."""

    feature: Ints  # -1 at a leaf
    threshold: Floats
    missing_left: Bools
    left: Ints
    right: Ints
    value: Floats  # What a leaf adds to the margin
    cover: Floats  # How much of the training data came this way


NODE_TYPES = (np.int32, np.float32, np.bool_, np.int32, np.int32, np.float64, np.float64)
