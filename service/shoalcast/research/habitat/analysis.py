"""One species, from labels and layers to a tested model and its map."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.tasks import Executor
from shoalcast.learners.training_set import varying_columns
from shoalcast.learners.trees import Trees
from shoalcast.research.habitat.card import Friedman, GroupScore, HabitatCard
from shoalcast.research.habitat.downscaling import HIGH, Nesting, nudged, unfamiliar
from shoalcast.research.habitat.features.catalogue import Feature, LayerStack, catalogue, compute
from shoalcast.research.habitat.labels import Labels
from shoalcast.research.habitat.layers import Basin
from shoalcast.research.habitat.ranking import TOP_SHARE, best_first, fuse, importance
from shoalcast.research.habitat.regressors import fit_final, probability
from shoalcast.research.habitat.validation import FeatureTable, Validation, validate

MOST_VALUES = 200_000_000
_LEEWAY = 0.6
"""The share of the tested error that downscaling may add. The model's own misfit takes up the rest."""


@dataclass(frozen=True)
class Species:
    """What a habitat is of, and where its data came from."""

    habitat: str
    name: str
    aquamaps: bool
    credits: list[str]
    simulated: bool


@dataclass(frozen=True)
class MappedHabitat:
    card: HabitatCard
    aquamaps: bool
    grid: Grid
    land: Bools
    probability: Floats
    """Shaped like the grid, and NaN outside the basin."""
    unfamiliar: Floats
    """1 or 0, and NaN outside the basin."""
    labels: Labels
    averaged_back: Floats
    features: list[Feature]
    """The catalogue, less what was constant or repeated."""
    trees: Trees
    validation: Validation


def analyse(species: Species, basin: Basin, labels: Labels, executor: Executor) -> MappedHabitat:
    stack, grid = basin.stack, basin.stack.grid
    features, table = feature_table(stack, labels)
    validation = validate(table, labels, executor)
    selected, errors = best_first(validation.ranks)[: table.kept], validation.methods["model"]
    X, inputs = table.X[:, selected], [features[column] for column in selected]
    trees = fit_final(X, labels.value)

    cells = np.flatnonzero(stack.sea)
    fine = compute(stack, inputs, grid, cells, labels.grid.resolution)
    nesting = Nesting(grid, cells, labels, labels.holding(grid, cells))
    raw = probability(trees, fine)
    tolerance = (_LEEWAY * errors.rmse_random, _LEEWAY * errors.rmse_random_all_cells)
    values = nudged(raw, probability(trees, X), nesting, tolerance).astype(np.float32)
    strange = unfamiliar(fine, X, importance(trees, X), validation.random_fold)

    on_listed_cells, on_all_cells = nesting.errors(values, labels.value)
    card = HabitatCard(
        habitat=species.habitat,
        species=species.name,
        basin=basin.name,
        **vars(errors),
        rmse_random_optimistic=validation.rmse_random_optimistic,
        methods=validation.methods,
        selection=validation.selection,
        test_split=validation.test_split,
        rmse_averaged_back=on_listed_cells,
        rmse_averaged_back_all_cells=on_all_cells,
        rmse_averaged_back_before_nudging=nesting.errors(raw, labels.value)[0],
        share_high=float(np.average(values >= HIGH, weights=nesting.area)),
        share_unfamiliar=float(np.average(strange, weights=nesting.area)),
        absences=labels.absences,
        cell_size=labels.grid.resolution,
        listed_cells=int(labels.listed.sum()),
        zero_filled_cells=int((~labels.listed).sum()),
        rows_outside_basin=labels.left_out,
        map_cells=len(values),
        predictors=_group_scores([[feature.predictor] for feature in features], validation.ranks),
        categories=_group_scores([feature.categories for feature in features], validation.ranks),
        simulated=species.simulated,
        credits=species.credits,
        features=[feature.name for feature in inputs],
        layers=basin.inventory,
    )
    maps, averages = (nesting.on_grid(values), nesting.on_grid(strange)), nesting.averaged_back(values)
    return MappedHabitat(card, species.aquamaps, grid, basin.land, *maps, labels, averages, features, trees, validation)


def feature_table(stack: LayerStack, labels: Labels) -> tuple[list[Feature], FeatureTable]:
    """The features that vary and repeat no other, and their values in the labels' cells."""
    offered = catalogue(stack)
    if len(offered) * len(labels.cells) > MOST_VALUES:
        raise ShoalcastError(
            f"{len(offered):,} features for {len(labels.cells):,} cells pass the limit of {MOST_VALUES:,} values. "
            "Set a larger `cell_size`, or fewer `years`."
        )
    X = compute(stack, offered, labels.grid, labels.cells, labels.grid.resolution)
    useful = _distinct_columns(X)
    features, X = [offered[column] for column in useful], np.ascontiguousarray(X[:, useful])
    is_coordinate = np.array(["coordinates" in feature.categories for feature in features])
    if is_coordinate.all():
        raise ShoalcastError("None of the region's variables varies across the basin. Add some, and ingest them.")
    return features, FeatureTable(X, labels.value, *labels.grid.centres(labels.cells), is_coordinate, len(offered))


def _distinct_columns(X: Floats) -> list[int]:
    firsts: dict[bytes, int] = {}
    for column in varying_columns(X).tolist():
        firsts.setdefault(X[:, column].tobytes(), column)
    return list(firsts.values())


def _group_scores(groups_of_features: Sequence[Iterable[str]], ranks: Ints) -> dict[str, GroupScore]:
    """A group's score is the 2% quantile of its features' reciprocal ranks. Best first."""
    members = defaultdict(list)
    for groups, rank in zip(groups_of_features, fuse(ranks), strict=True):
        for group in groups:
            members[group].append(rank)
    found = {name: GroupScore(float(np.quantile(its, TOP_SHARE)), len(its)) for name, its in members.items()}
    return dict(sorted(found.items(), key=lambda entry: entry[1].score))


def friedman(species: Sequence[Mapping[str, GroupScore]]) -> Friedman:
    """From each species' scores of its predictors."""
    shared = [name for name in species[0] if all(name in scores for scores in species)]
    ranks = stats.rankdata([[scores[name].score for name in shared] for scores in species], axis=1)
    means = sorted(zip(shared, ranks.mean(axis=0).tolist(), strict=True), key=lambda entry: entry[1])
    testable = len(shared) > 2 and np.ptp(ranks) > 0
    return Friedman(dict(means), float(stats.friedmanchisquare(*ranks.T).pvalue) if testable else None)
