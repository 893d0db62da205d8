"""Testing the whole method, selection included, on cells that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import positions_km
from shoalcast.core.tasks import Arrays, Executor
from shoalcast.habitat.labels import Labels
from shoalcast.habitat.ranking import best_first, kept_count, rank_features
from shoalcast.habitat.regressors import REGRESSORS, fit_final, fit_quick, interpolate, predict_with, probability
from shoalcast.models.folds import Fold, grouped_folds, spatial_groups
from shoalcast.models.trees import Trees

FOLDS = 10
_CURVE_SHARES = (0.3, 0.1, 0.05, 0.02, 0.01, 0.005)
_SCORED = ("model", "without_coordinates", "mean", "coordinates", "interpolation")


@dataclass(frozen=True)
class Problem:
    X: Floats
    y: Floats
    lat: Floats
    lon: Floats
    is_coordinate: Bools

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
    fold_of: dict[str, Ints]
    """Each label's fold, under `random` and `blocks`."""
    held_out: dict[str, Floats]
    """Each label as it was predicted while held out, under `random` and `blocks`."""
    share_kept: Floats
    """For each feature, the share of the random folds that selected it."""
    metrics: dict[str, Any]


def validate(problem: Problem, labels: Labels, executor: Executor) -> Validation:
    rows = np.arange(len(problem.y))
    fold_of = {"random": random_folds(labels), "blocks": spatial_groups(problem.lat, problem.lon, FOLDS)}
    folds = {kind: grouped_folds(groups, FOLDS) for kind, groups in fold_of.items()}
    train, test = rows[fold_of["random"] >= 2], rows[fold_of["random"] < 2]
    whole, split = executor.map("Ranking features", _rank, problem, [rows, train])
    everywhere = best_first(whole["ranks"])
    tasks = [(*fold, everywhere if kind == "random" else None) for kind in folds for fold in folds[kind]]
    results = executor.map("Testing on held-out cells", _test_fold, problem, tasks)
    random, blocks = _joined(results[:FOLDS], folds["random"]), _joined(results[FOLDS:], folds["blocks"])
    metrics: dict[str, Any] = _four_scores(random["model"], blocks["model"], labels)
    metrics["rmse_random_optimistic"] = rmse(random["optimistic"][labels.listed], problem.y[labels.listed])
    metrics["methods"] = {name: _four_scores(random[name], blocks[name], labels) for name in _SCORED}
    metrics["selection"] = _selection(problem, random, labels)
    selected = best_first(split["ranks"])[: problem.kept]
    metrics["test_split"] = _compare(problem, train, test[labels.listed[test]], selected, executor)
    times_kept = np.bincount(np.concatenate([one["kept"] for one in results[:FOLDS]]), minlength=len(everywhere))
    held_out = {"random": random["model"], "blocks": blocks["model"]}
    return Validation(whole["ranks"], fold_of, held_out, times_kept / FOLDS, metrics)


def random_folds(labels: Labels) -> Ints:
    """Each label's fold. They are dealt in turn, so that every fold has its share of the listed cells."""
    dealt = np.lexsort((np.random.default_rng(0).permutation(len(labels.listed)), labels.listed))
    return np.argsort(dealt) % FOLDS


def rmse(predicted: Floats, actual: Floats) -> float:
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def _rank(problem: Problem, rows: Ints) -> Arrays:
    return {"ranks": rank_features(problem.X[rows], problem.y[rows])[0]}


def _test_fold(problem: Problem, task: tuple[Ints, Ints, Ints | None]) -> Arrays:
    """With the order that ranking on all rows gave, the elimination curves are drawn as well."""
    train, test, leaked = task

    def predicted(columns: Ints, fit: Callable[[Floats, Floats], Trees] = fit_final) -> Floats:
        X, y, unseen = problem.parts(train, test, columns)
        return probability(fit(X, y), unseen)

    ranks, booster = rank_features(problem.X[train], problem.y[train])
    order, kept = best_first(ranks), problem.kept
    found = {"kept": order[:kept], "model": predicted(order[:kept])} | _baselines(problem, train, test)
    found["without_coordinates"] = predicted(order[~problem.is_coordinate[order]][:kept])
    if leaked is not None:
        found["optimistic"], unselected = predicted(leaked[:kept]), probability(booster, problem.X[test])
        for name, ranking in (("curve", order), ("optimistic_curve", leaked)):
            fewer = (predicted(ranking[:count], fit_quick) for count in problem.counts[1:])
            found[name] = np.column_stack([unselected, *fewer])
    return found


def _baselines(problem: Problem, train: Ints, test: Ints) -> Arrays:
    y, places = problem.y[train], positions_km(problem.lat, problem.lon)
    coordinates = np.column_stack([problem.lon, problem.lat])
    return {
        "mean": np.full(len(test), y.mean()),
        "coordinates": predict_with("xgboost", coordinates[train], y, coordinates[test]),
        "interpolation": interpolate(places[train], y, places[test]),
    }


def _joined(results: list[Arrays], folds: list[Fold]) -> Arrays:
    order = np.argsort(np.concatenate([test for _, test in folds]))
    return {name: np.concatenate([one[name] for one in results])[order] for name in results[0] if name != "kept"}


def _four_scores(random: Floats, blocks: Floats, labels: Labels) -> dict[str, float]:
    return {
        f"rmse_{kind}{suffix}": rmse(predicted[scored], labels.value[scored])
        for suffix, scored in (("", labels.listed), ("_all_cells", np.s_[:]))
        for kind, predicted in (("random", random), ("blocks", blocks))
    }


def _selection(problem: Problem, random: Arrays, labels: Labels) -> dict[str, Any]:
    """One booster throughout, so that the features alone differ. A gain is the share of the error that is removed."""
    honest, leaked = ((random[name] - problem.y[:, None])[labels.listed] ** 2 for name in ("curve", "optimistic_curve"))
    curve, optimistic = (np.sqrt(squares.mean(axis=0)) for squares in (honest, leaked))
    at, before = problem.counts.index(problem.kept), max(float(curve[0]), 1e-9)
    return {
        "features": problem.X.shape[1],
        "kept": problem.kept,
        "gain": float(curve[0] - curve[at]) / before,
        "gain_standard_error": float(np.std(honest[:, 0] - honest[:, at]) / np.sqrt(len(honest)) / (2 * before**2)),
        "gain_optimistic": float(curve[0] - optimistic[at]) / before,
        "curve": [
            {"features": count, "rmse": float(one), "rmse_optimistic": float(other)}
            for count, one, other in zip(problem.counts, curve, optimistic, strict=True)
        ],
    }


def _compare(problem: Problem, train: Ints, test: Ints, selected: Ints, executor: Executor) -> dict[str, Any]:
    """The paper's single split, of four fifths and one. It chooses nothing: the map's learner is fixed beforehand."""
    sets = {"all_features": np.arange(problem.X.shape[1]), "selected": selected}
    pairs = [(regressor, name) for name in sets for regressor in REGRESSORS]
    tasks = [(regressor, train, test, sets[name]) for regressor, name in pairs]
    results = executor.map("Comparing regressors", _test_regressor, problem, tasks)
    scores: dict[str, dict[str, float]] = {regressor: {} for regressor in REGRESSORS}
    for (regressor, name), result in zip(pairs, results, strict=True):
        scores[regressor][name] = rmse(result["predicted"], problem.y[test])
    baselines = {name: rmse(values, problem.y[test]) for name, values in _baselines(problem, train, test).items()}
    return {"cells": len(test), "regressors": scores, "baselines": baselines}


def _test_regressor(problem: Problem, task: tuple[str, Ints, Ints, Ints]) -> Arrays:
    regressor, train, test, columns = task
    return {"predicted": predict_with(regressor, *problem.parts(train, test, columns))}
