"""Testing the whole method, selection included, on cells that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import positions_km
from shoalcast.core.tasks import Arrays, Executor
from shoalcast.learners.folds import Fold, grouped_folds, spatial_groups
from shoalcast.learners.trees import Trees
from shoalcast.research.habitat.card import (
    BASELINES,
    EliminationPoint,
    Errors,
    HeldOutFifth,
    RegressorErrors,
    Selection,
)
from shoalcast.research.habitat.labels import Labels
from shoalcast.research.habitat.ranking import best_first, kept_count, rank_features
from shoalcast.research.habitat.regressors import (
    REGRESSORS,
    fit_final,
    fit_quick,
    interpolate,
    predict_with,
    probability,
)

FOLDS = 10
_CURVE_SHARES = (0.3, 0.1, 0.05, 0.02, 0.01, 0.005)
_SCORED = ("model", "without_coordinates", *BASELINES)


@dataclass(frozen=True)
class FeatureTable:
    """A row for each label."""

    X: Floats
    y: Floats
    lat: Floats
    lon: Floats
    is_coordinate: Bools
    catalogue: int
    """How many features there were before the constant and repeated ones were dropped."""

    @property
    def kept(self) -> int:
        return kept_count(self.X.shape[1])

    @property
    def counts(self) -> list[int]:
        """How many features each point of the elimination curve keeps, from all of them down."""
        total = self.X.shape[1]
        return sorted({total, self.kept, *(max(1, int(share * total)) for share in _CURVE_SHARES)}, reverse=True)

    def parts(self, train: Ints, test: Ints, columns: Ints) -> tuple[Floats, Floats, Floats]:
        return self.X[np.ix_(train, columns)], self.y[train], self.X[np.ix_(test, columns)]


@dataclass(frozen=True)
class Validation:
    ranks: Ints
    """From all the rows, shaped (rankers, features). These choose the map's features."""
    random_fold: Ints
    """Of each label."""
    held_out_in_blocks: Floats
    """Each label as it was predicted while its block was held out."""
    share_kept: Floats
    """For each feature, the share of the random folds that selected it."""
    methods: dict[str, Errors]
    rmse_random_optimistic: float
    selection: Selection
    test_split: HeldOutFifth


def validate(table: FeatureTable, labels: Labels, executor: Executor) -> Validation:
    rows = np.arange(len(table.y))
    fold_of = {"random": random_folds(labels), "blocks": spatial_groups(table.lat, table.lon, FOLDS)}
    folds = {kind: grouped_folds(groups, FOLDS) for kind, groups in fold_of.items()}
    train, test = rows[fold_of["random"] >= 2], rows[fold_of["random"] < 2]
    whole, split = executor.map("Ranking features", _rank, table, [rows, train])
    everywhere = best_first(whole["ranks"])
    tasks = [(*fold, everywhere if kind == "random" else None) for kind in folds for fold in folds[kind]]
    results = executor.map("Testing on held-out cells", _test_fold, table, tasks)
    random, blocks = _joined(results[:FOLDS], folds["random"]), _joined(results[FOLDS:], folds["blocks"])
    share_kept = (
        np.bincount(np.concatenate([one["kept"] for one in results[:FOLDS]]), minlength=len(everywhere)) / FOLDS
    )
    selected = best_first(split["ranks"])[: table.kept]
    return Validation(
        ranks=whole["ranks"],
        random_fold=fold_of["random"],
        held_out_in_blocks=blocks["model"],
        share_kept=share_kept,
        methods={name: _errors(random[name], blocks[name], labels) for name in _SCORED},
        rmse_random_optimistic=rmse(random["optimistic"][labels.listed], table.y[labels.listed]),
        selection=_selection(table, random, labels, stability=float(share_kept[everywhere[: table.kept]].mean())),
        test_split=_compare(table, train, test[labels.listed[test]], selected, executor),
    )


def random_folds(labels: Labels) -> Ints:
    """Each label's fold. They are dealt in turn, so that every fold has its share of the listed cells."""
    dealt = np.lexsort((np.random.default_rng(0).permutation(len(labels.listed)), labels.listed))
    return np.argsort(dealt) % FOLDS


def rmse(predicted: Floats, actual: Floats) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def _rank(table: FeatureTable, rows: Ints) -> Arrays:
    return {"ranks": rank_features(table.X[rows], table.y[rows])[0]}


def _test_fold(table: FeatureTable, task: tuple[Ints, Ints, Ints | None]) -> Arrays:
    """With the order that ranking on all rows gave, the elimination curves are drawn as well."""
    train, test, leaked = task

    def predicted(columns: Ints, fit: Callable[[Floats, Floats], Trees] = fit_final) -> Floats:
        X, y, unseen = table.parts(train, test, columns)
        return probability(fit(X, y), unseen)

    ranks, booster = rank_features(table.X[train], table.y[train])
    order, kept = best_first(ranks), table.kept
    found = {"kept": order[:kept], "model": predicted(order[:kept])} | _baselines(table, train, test)
    found["without_coordinates"] = predicted(order[~table.is_coordinate[order]][:kept])
    if leaked is not None:
        found["optimistic"], unselected = predicted(leaked[:kept]), probability(booster, table.X[test])
        for name, ranking in (("curve", order), ("optimistic_curve", leaked)):
            fewer = (predicted(ranking[:count], fit_quick) for count in table.counts[1:])
            found[name] = np.column_stack([unselected, *fewer])
    return found


def _baselines(table: FeatureTable, train: Ints, test: Ints) -> Arrays:
    y, places = table.y[train], positions_km(table.lat, table.lon)
    coordinates = np.column_stack([table.lon, table.lat])
    return {
        "mean": np.full(len(test), y.mean()),
        "coordinates": predict_with("xgboost", coordinates[train], y, coordinates[test]),
        "interpolation": interpolate(places[train], y, places[test]),
    }


def _joined(results: list[Arrays], folds: list[Fold]) -> Arrays:
    order = np.argsort(np.concatenate([test for _, test in folds]))
    return {name: np.concatenate([one[name] for one in results])[order] for name in results[0] if name != "kept"}


def _errors(random: Floats, blocks: Floats, labels: Labels) -> Errors:
    on_listed = (rmse(predicted[labels.listed], labels.value[labels.listed]) for predicted in (random, blocks))
    return Errors(*on_listed, *(rmse(predicted, labels.value) for predicted in (random, blocks)))


def _selection(table: FeatureTable, random: Arrays, labels: Labels, stability: float) -> Selection:
    """One booster throughout, so that the features alone differ."""
    honest, leaked = ((random[name] - table.y[:, None])[labels.listed] ** 2 for name in ("curve", "optimistic_curve"))
    curve, optimistic = (np.sqrt(squares.mean(axis=0)) for squares in (honest, leaked))
    at, before = table.counts.index(table.kept), max(float(curve[0]), 1e-9)
    return Selection(
        features=table.X.shape[1],
        kept=table.kept,
        gain=float(curve[0] - curve[at]) / before,
        gain_standard_error=float(np.std(honest[:, 0] - honest[:, at]) / np.sqrt(len(honest)) / (2 * before**2)),
        gain_optimistic=float(curve[0] - optimistic[at]) / before,
        curve=list(map(EliminationPoint, table.counts, curve.tolist(), optimistic.tolist())),
        catalogue=table.catalogue,
        stability=stability,
    )


def _compare(table: FeatureTable, train: Ints, test: Ints, selected: Ints, executor: Executor) -> HeldOutFifth:
    """The paper's single split, of four fifths and one. It chooses nothing: the map's learner is fixed beforehand."""
    sets = {"all_features": np.arange(table.X.shape[1]), "selected": selected}
    pairs = [(regressor, name) for name in sets for regressor in REGRESSORS]
    tasks = [(regressor, train, test, sets[name]) for regressor, name in pairs]
    results = executor.map("Comparing regressors", _test_regressor, table, tasks)
    errors = {pair: rmse(result["predicted"], table.y[test]) for pair, result in zip(pairs, results, strict=True)}
    scores = {name: RegressorErrors(errors[name, "all_features"], errors[name, "selected"]) for name in REGRESSORS}
    baselines = {name: rmse(values, table.y[test]) for name, values in _baselines(table, train, test).items()}
    return HeldOutFifth(len(test), scores, baselines)


def _test_regressor(table: FeatureTable, task: tuple[str, Ints, Ints, Ints]) -> Arrays:
    regressor, train, test, columns = task
    return {"predicted": predict_with(regressor, *table.parts(train, test, columns))}
