"""One species, from labels and layers to a tested model and its map."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.tasks import Executor
from shoalcast.features.habitat.catalogue import Feature, Waters, catalogue, compute
from shoalcast.habitat import mapping
from shoalcast.habitat.labels import Labels
from shoalcast.habitat.ranking import TOP_SHARE, best_first, fuse, importance
from shoalcast.habitat.regressors import fit_final, probability
from shoalcast.habitat.validation import Problem, Validation, validate
from shoalcast.models.rows import varying_columns
from shoalcast.models.trees import Trees

MOST_VALUES = 200_000_000
_LEEWAY = 0.6
"""The share of the tested error that downscaling may add. The model's own misfit takes up the rest."""


@dataclass(frozen=True)
class Analysis:
    grid: Grid
    probability: Floats
    """Shaped like the grid, and NaN outside the basin."""
    unfamiliar: Floats
    """1 or 0, and NaN outside the basin."""
    labels: Labels
    averaged_back: Floats
    features: list[Feature]
    """The catalogue, less what was constant or repeated."""
    selected: Ints
    """The model's inputs, as places in `features`."""
    trees: Trees
    validation: Validation
    metrics: dict[str, Any]


def analyse(waters: Waters, labels: Labels, executor: Executor) -> Analysis:
    offered = catalogue(waters)
    features, problem = pose(waters, offered, labels)
    validation = validate(problem, labels, executor)
    metrics, selected = dict(validation.metrics), best_first(validation.ranks)[: problem.kept]
    X = problem.X[:, selected]
    trees = fit_final(X, labels.value)

    cells = np.flatnonzero(waters.sea)
    fine = compute(waters, [features[column] for column in selected], waters.grid, cells, labels.grid.resolution)
    nesting = mapping.Nesting(waters.grid, cells, labels, labels.holding(waters.grid, cells))
    raw = probability(trees, fine)
    tolerance = (_LEEWAY * metrics["rmse_random"], _LEEWAY * metrics["rmse_random_all_cells"])
    values = mapping.reconciled(raw, probability(trees, X), nesting, tolerance).astype(np.float32)
    strange = mapping.unfamiliar(fine, X, importance(trees, X), validation.fold_of["random"])
    metrics |= _map_metrics(nesting, values, raw, strange) | _rankings(features, validation.ranks)
    metrics["selection"] |= {"catalogue": len(offered), "stability": validation.share_kept[selected].mean().item()}
    maps = (nesting.on_grid(values), nesting.on_grid(strange))
    return Analysis(
        waters.grid, *maps, labels, nesting.averaged_back(values), features, selected, trees, validation, metrics
    )


def pose(waters: Waters, offered: Sequence[Feature], labels: Labels) -> tuple[list[Feature], Problem]:
    """The features that vary and repeat no other, and their values in the labels' cells."""
    if len(offered) * len(labels.cells) > MOST_VALUES:
        raise ShoalcastError(
            f"{len(offered):,} features for {len(labels.cells):,} cells pass the limit of {MOST_VALUES:,} values. "
            "Set a larger `cell_size`, or fewer `years`."
        )
    X = compute(waters, offered, labels.grid, labels.cells, labels.grid.resolution)
    useful = _distinct_columns(X)
    features, X = [offered[column] for column in useful], np.ascontiguousarray(X[:, useful])
    is_coordinate = np.array(["coordinates" in feature.categories for feature in features])
    if is_coordinate.all():
        raise ShoalcastError("None of the region's variables varies across the basin. Add some, and ingest them.")
    return features, Problem(X, labels.value, *labels.grid.centres(labels.cells), is_coordinate)


def _distinct_columns(X: Floats) -> list[int]:
    firsts: dict[bytes, int] = {}
    for column in varying_columns(X).tolist():
        firsts.setdefault(X[:, column].tobytes(), column)
    return list(firsts.values())


def _map_metrics(nesting: mapping.Nesting, values: Floats, raw: Floats, strange: Bools) -> dict[str, Any]:
    labels, (listed, every) = nesting.labels, nesting.errors(values, nesting.labels.value)
    return {
        "rmse_averaged_back": listed,
        "rmse_averaged_back_all_cells": every,
        "rmse_averaged_back_before_nudging": nesting.errors(raw, labels.value)[0],
        "share_high": float(np.average(values >= mapping.HIGH, weights=nesting.area)),
        "share_unfamiliar": float(np.average(strange, weights=nesting.area)),
        "absences": labels.absences,
        "cell_size": labels.grid.resolution,
        "listed_cells": int(labels.listed.sum()),
        "zero_filled_cells": int((~labels.listed).sum()),
        "rows_outside_basin": labels.left_out,
        "map_cells": len(values),
    }


def _rankings(features: Sequence[Feature], ranks: Ints) -> dict[str, Any]:
    """A group's score is the 2% quantile of its features' reciprocal ranks. Best first."""

    def scores(groups_of: Callable[[Feature], Iterable[str]]) -> dict[str, dict[str, float]]:
        members = defaultdict(list)
        for feature, rank in zip(features, fuse(ranks), strict=True):
            for group in groups_of(feature):
                members[group].append(rank)
        found = {
            name: {"score": float(np.quantile(its, TOP_SHARE)), "features": len(its)} for name, its in members.items()
        }
        return dict(sorted(found.items(), key=lambda entry: entry[1]["score"]))

    return {"predictors": scores(lambda one: [one.predictor]), "categories": scores(lambda one: one.categories)}


def friedman(species: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """From each species' metrics, the mean rank of each predictor that they all have, best first."""
    tables = [metrics["predictors"] for metrics in species.values()]
    shared = [name for name in tables[0] if all(name in table for table in tables)]
    ranks = stats.rankdata([[table[name]["score"] for name in shared] for table in tables], axis=1)
    testable = len(shared) > 2 and np.ptp(ranks) > 0
    return {
        "ranks": dict(sorted(zip(shared, ranks.mean(axis=0).tolist(), strict=True), key=lambda entry: entry[1])),
        "p_value": float(stats.friedmanchisquare(*ranks.T).pvalue) if testable else None,
    }
