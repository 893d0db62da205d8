"""Random forests (Breiman 2001) and extra trees (Geurts et al. 2006), grown on binned features.

Splits minimise squared error. On targets of 0 and 1 that picks the same splits as Gini impurity, so one forest serves
both tasks.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shoalcast.core.arrays import Ints
from shoalcast.core.compiled import in_parallel
from shoalcast.learners.bins import Bins, bin_features
from shoalcast.learners.nodes import NODE_TYPES, Nodes
from shoalcast.learners.training_set import Params, TrainingSet
from shoalcast.learners.trees import Trees

NO_LIMIT = 2**30
BATCH_VALUES = 2**22
SHORT_OF_ONE = 1 - 1e-12  # Or rounding would carry a unanimous vote past a probability of 1.


def fit_forest(data: TrainingSet, params: Params, *, random_cuts: bool) -> Trees:
    bins, rows = data.once("bins", lambda: bin_features(data.X)), np.arange(len(data.y))
    seeds = np.random.default_rng(data.seed).integers(2**63, size=int(params.get("trees", 1)))
    return grow_forest(bins, data, rows, params, seeds, random_cuts=random_cuts)


def grow_forest(bins: Bins, data: TrainingSet, rows: Ints, params: Params, seeds: Ints, *, random_cuts: bool) -> Trees:
    """A tree for each seed, on the given rows. With a `row_share`, each tree gets a bootstrap sample."""
    from shoalcast.learners.forest_kernel import Growth, grow_trees  # It imports Numba.

    features, share = len(bins.codes), params["column_share"]
    growth = Growth(
        tried=max(1, int(features**0.5 if share == "sqrt" else share * features + 1e-9)),
        depth=int(params["depth"] or NO_LIMIT),
        leaves=int(params.get("leaves") or NO_LIMIT),
        min_leaf=float(params["min_leaf"]) if params["min_leaf"] > 1 else 0.0,
        draws=max(1, round(params["row_share"] * len(rows))) if "row_share" in params else 0,
        random_cuts=random_cuts,
    )
    size = max(1, BATCH_VALUES // (len(rows) * (growth.tried + 2)))
    firsts, grown = range(0, len(seeds), size), {}

    def grow(part: slice) -> None:
        for first in firsts[part]:
            batch = seeds[first : first + size]
            room = Nodes._make(np.empty(2 * len(rows) * len(batch), kind) for kind in NODE_TYPES)
            starts = grow_trees(bins, data.y, data.weight, rows, growth, batch, room)
            grown[first] = Trees(
                Nodes._make(array[: starts[-1]].copy() for array in room), starts, features, 0.0, False
            )

    in_parallel(grow, len(firsts), least=1)
    return scaled(summed([grown[first] for first in firsts]), SHORT_OF_ONE / len(seeds))


def summed(forests: Sequence[Trees]) -> Trees:
    offsets = np.cumsum([0, *(forest.starts[-1] for forest in forests)], dtype=np.int32)
    nodes = Nodes(*map(np.concatenate, zip(*(forest.nodes for forest in forests), strict=True)))
    shift = np.repeat(offsets[:-1], np.diff(offsets)) * (nodes.feature >= 0)
    starts = [forest.starts[:-1] + offset for forest, offset in zip(forests, offsets, strict=False)]
    nodes = nodes._replace(left=nodes.left + shift, right=nodes.right + shift)
    return replace(forests[0], nodes=nodes, starts=np.concatenate([*starts, offsets[-1:]]))


def scaled(forest: Trees, factor: float) -> Trees:
    return replace(forest, nodes=forest.nodes._replace(value=forest.nodes.value * factor))


def first_of_forest(forest: Trees, count: int) -> Trees:
    return scaled(forest.first(count), (len(forest.starts) - 1) / count)
