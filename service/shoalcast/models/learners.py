"""One way to fit any learner, with one vocabulary of parameters.

| Parameter    | Meaning                                                     |
|--------------|-------------------------------------------------------------|
| trees        | How many to grow                                            |
| rate         | Learning rate (boosting only)                               |
| leaves       | Most leaves in a tree; None for no limit                    |
| depth        | Most splits on a path; None for no limit                    |
| min_leaf     | Fewest records in a leaf. A row counts as `weight` records  |
| row_share    | Of the rows, drawn for each tree                            |
| column_share | Of the features, drawn for each tree (forests: each split)  |
| l2           | Penalty on leaf values (boosting only)                      |
| bins         | Most histogram bins for a feature (boosting only)           |

The boosters run on one thread. Their sums then never depend on the machine's cores, and OpenMP never spins while
other work waits. They release the interpreter, so use the cores by running several fits in threads.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib import metadata
from typing import Any, Literal

import numpy as np

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.compiled import CORES
from shoalcast.core.errors import NotFoundError, ShoalcastError, suggest
from shoalcast.models.conversions import from_forest, from_gradient_boosting, from_lightgbm, from_xgboost
from shoalcast.models.openmp import import_lightgbm
from shoalcast.models.trees import Trees

Task = Literal["classify", "regress"]
Params = Mapping[str, Any]


@dataclass(frozen=True)
class Training:
    """Checked inputs to one fit."""

    X: Floats
    y: Floats
    weight: Floats
    classify: bool
    seed: int

    def rows_for(self, records: float) -> int:
        return max(1, round(records / self.weight.mean()))


@dataclass(frozen=True)
class Learner:
    fit: Callable[[Training, Params], Trees]
    defaults: Params
    packages: tuple[str, ...]


def fit_trees(
    name: str,
    X: Floats,
    y: Floats | Bools,
    *,
    task: Task = "classify",
    weight: Floats | None = None,
    params: Params | None = None,
    seed: int = 0,
) -> Trees:
    """Fit the named learner. To classify, `y` is 0 or 1, or the share of ones among a row's `weight` records."""
    learner = find_learner(name)
    for key in params or {}:
        if key not in learner.defaults:
            raise ShoalcastError(f"The learner {name} has no parameter '{key}'. {suggest(key, learner.defaults)}")
    data = _training(X, y, task, weight, seed)
    trees = learner.fit(data, {**learner.defaults, **(params or {})})
    return _send_unseen_gaps_with_most_rows(trees, data.X)


def find_learner(name: str) -> Learner:
    if name not in LEARNERS:
        raise NotFoundError(f"There is no learner called '{name}'. {suggest(name, LEARNERS)}")
    return LEARNERS[name]


def library_versions() -> dict[str, str]:
    """The installed version of each library that shapes a model, for its card."""
    versions: dict[str, str] = {}
    for package in ("numpy", "numba", *(package for learner in LEARNERS.values() for package in learner.packages)):
        for installed in metadata.distributions(name=package):
            versions.setdefault(package, installed.version)
    return versions


def _training(X: Floats, y: Floats | Bools, task: Task, weight: Floats | None, seed: int) -> Training:
    X, y = np.ascontiguousarray(X, np.float32), np.asarray(y, np.float64)
    weight = np.ones(y.shape) if weight is None else np.asarray(weight, np.float64)
    if task not in ("classify", "regress"):
        raise ShoalcastError(f"There is no task called '{task}'. Choose 'classify' or 'regress'.")
    if X.ndim != 2 or not X.size or not y.shape == weight.shape == (len(X),):
        raise ShoalcastError(
            f"Cannot fit features of shape {X.shape} to {y.size} targets and {weight.size} weights. "
            "Give at least one row and one feature, and a target and weight for each row."
        )
    if np.isinf(X).any():
        raise ShoalcastError(f"Feature {np.isinf(X).any(axis=0).argmax()} has infinite values. Use NaN for missing.")
    if not np.isfinite(y).all():
        raise ShoalcastError("Some targets are missing or infinite. Leave those rows out.")
    if not (np.isfinite(weight).all() and weight.min() >= 0 and weight.any()):
        raise ShoalcastError("Weights must be finite, not negative and not all zero.")
    if not weight.all():
        X, y, weight = X[weight > 0], y[weight > 0], weight[weight > 0]
    if task == "classify" and not (y.min() >= 0 and y.max() <= 1):
        raise ShoalcastError("A classifier's targets must lie between 0 and 1. For other values, use task='regress'.")
    if task == "classify" and not 0 < y.mean() < 1:
        raise ShoalcastError("All the training records are of one class. Add records, or change the threshold.")
    return Training(X, y, weight, task == "classify", seed)


def _send_unseen_gaps_with_most_rows(trees: Trees, X: Floats) -> Trees:
    """If a feature was never missing in training, LightGBM would read a gap in it as zero, and XGBoost as extreme."""
    nodes, had_gaps = trees.nodes, np.asarray(np.isnan(X).any(axis=0))
    missing_left = np.where(
        had_gaps[nodes.feature], nodes.missing_left, nodes.cover[nodes.left] > nodes.cover[nodes.right]
    )
    return replace(trees, nodes=nodes._replace(missing_left=missing_left))


def _fit_lightgbm(data: Training, params: Params) -> Trees:
    lightgbm = import_lightgbm()
    settings = {
        "objective": "cross_entropy" if data.classify else "regression",
        "learning_rate": params["rate"],
        "num_leaves": params["leaves"] or min(2 ** (params["depth"] or 17), len(data.y) + 1, 2**17),
        "max_depth": params["depth"] or -1,
        "min_data_in_leaf": data.rows_for(params["min_leaf"]),
        "bagging_fraction": params["row_share"],
        "bagging_freq": 1,
        "feature_fraction": params["column_share"],
        "lambda_l2": params["l2"],
        "max_bin": params["bins"],
        "seed": data.seed,
        "deterministic": True,
        "force_col_wise": True,  # Left alone, LightGBM picks a method by timing both.
        "num_threads": 1,
        "verbosity": -1,
    }
    rows = lightgbm.Dataset(data.X, data.y, weight=data.weight)
    return from_lightgbm(lightgbm.train(settings, rows, params["trees"], keep_training_booster=True))


def _fit_xgboost(data: Training, params: Params) -> Trees:
    import xgboost

    mean = float(np.average(data.y, weights=data.weight))
    settings = {
        "objective": "binary:logistic" if data.classify else "reg:squarederror",
        "base_score": mean,
        "tree_method": "hist",
        "grow_policy": "lossguide" if params["leaves"] else "depthwise",
        "eta": params["rate"],
        "max_leaves": params["leaves"] or 0,
        "max_depth": params["depth"] or (0 if params["leaves"] else len(data.y)),
        # XGBoost sizes a leaf by its sum of second derivatives, which start at p (1 - p) a record.
        "min_child_weight": params["min_leaf"] * (mean * (1 - mean) if data.classify else 1),
        "subsample": params["row_share"],
        "colsample_bytree": params["column_share"],
        "lambda": params["l2"],
        "max_bin": params["bins"],
        "seed": data.seed,
        "nthread": 1,
    }
    rows = xgboost.QuantileDMatrix(data.X, data.y, weight=data.weight, max_bin=params["bins"], nthread=1)
    return from_xgboost(xgboost.train(settings, rows, params["trees"]))


def _fit_forest(data: Training, params: Params, *, extra: bool, bootstrap: bool) -> Trees:
    """On targets of 0 and 1, squared error picks the same splits as Gini impurity, so one forest serves both tasks."""
    from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

    forest = (ExtraTreesRegressor if extra else RandomForestRegressor)(
        n_estimators=params.get("trees", 1),
        max_leaf_nodes=params["leaves"],
        max_depth=params["depth"],
        min_samples_leaf=data.rows_for(params["min_leaf"]),
        bootstrap=bootstrap,
        max_samples=max(1, round(params["row_share"] * len(data.y))) if bootstrap else None,
        max_features=float(params["column_share"]),
        random_state=data.seed,
        n_jobs=CORES,
    )
    return from_forest(forest.fit(data.X, data.y, sample_weight=data.weight if np.ptp(data.weight) else None))


def _fit_gbm(data: Training, params: Params) -> Trees:
    """Friedman's gradient boosting, with exact splits. It takes no gaps, so each is read as its feature's median."""
    from sklearn.ensemble import GradientBoostingRegressor
    from sklearn.impute import SimpleImputer

    if data.classify:
        raise ShoalcastError("The learner gbm only does regression. To classify, choose lightgbm or xgboost.")
    gaps = SimpleImputer(strategy="median", keep_empty_features=True)
    model = GradientBoostingRegressor(
        n_estimators=params["trees"],
        learning_rate=params["rate"],
        max_leaf_nodes=params["leaves"],
        max_depth=params["depth"],
        min_samples_leaf=data.rows_for(params["min_leaf"]),
        subsample=params["row_share"],
        max_features=float(params["column_share"]),
        random_state=data.seed,
    )
    trees = from_gradient_boosting(model.fit(gaps.fit_transform(data.X), data.y, sample_weight=data.weight))
    missing_left = gaps.statistics_[trees.nodes.feature] <= trees.nodes.threshold
    return replace(trees, nodes=trees.nodes._replace(missing_left=missing_left))


BOOSTING = {
    "trees": 200,
    "rate": 0.03,
    "leaves": 12,
    "depth": None,
    "min_leaf": 40,
    "row_share": 1.0,
    "column_share": 1.0,
    "l2": 1.0,
    "bins": 255,
}
FOREST = {"trees": 200, "leaves": None, "depth": None, "min_leaf": 5, "row_share": 1.0, "column_share": 1 / 3}
TREE = {"leaves": None, "depth": None, "min_leaf": 1, "column_share": 1.0}
GBM = {"trees": 100, "rate": 0.1, "leaves": None, "depth": 3, "min_leaf": 1, "row_share": 1.0, "column_share": 1.0}

LEARNERS = {
    "lightgbm": Learner(_fit_lightgbm, BOOSTING, ("lightgbm",)),
    "xgboost": Learner(_fit_xgboost, BOOSTING, ("xgboost", "xgboost-cpu")),
    "random_forest": Learner(partial(_fit_forest, extra=False, bootstrap=True), FOREST, ("scikit-learn",)),
    "extra_trees": Learner(partial(_fit_forest, extra=True, bootstrap=False), TREE | {"trees": 200}, ("scikit-learn",)),
    "decision_tree": Learner(partial(_fit_forest, extra=False, bootstrap=False), TREE, ("scikit-learn",)),
    "gbm": Learner(_fit_gbm, GBM, ("scikit-learn",)),
}
