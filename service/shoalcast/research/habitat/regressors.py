"""The map's booster, the ten regressors that are compared, and the baselines. All predict within 0 to 1."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from shoalcast.core.arrays import Floats
from shoalcast.learners.catalogue import fit_trees
from shoalcast.learners.trees import Trees

FINAL = {"trees": 300, "rate": 0.04, "leaves": None, "depth": 4, "min_leaf": 2, "row_share": 0.7, "column_share": 0.7}
_QUICK = FINAL | {"trees": 60, "rate": 0.15, "row_share": 0.8, "bins": 32}
_MOST_COLUMNS = 300
# The libraries' own defaults, as in the paper.
_TREES: dict[str, dict[str, Any]] = {
    "xgboost": {"trees": 100, "rate": 0.3, "leaves": None, "depth": 6, "min_leaf": 1, "bins": 63},
    "lightgbm": {"trees": 100, "rate": 0.1, "leaves": 31, "min_leaf": 20, "l2": 0.0, "bins": 63},
    "extra_trees": {"trees": 100},
    "random_forest": {"trees": 100, "min_leaf": 1},
    "decision_tree": {},
}
REGRESSORS = (
    *("xgboost", "gbm", "lightgbm", "extra_trees", "random_forest", "decision_tree"),
    *("adaboost", "lasso_lars", "svr", "linear"),
)


def columns_to_try(X: Floats, most: int) -> float:
    """The share of a wide table that one tree or split looks at."""
    return min(1.0, most / X.shape[1])


def fit_final(X: Floats, y: Floats) -> Trees:
    return fit_trees("xgboost", X, y, task="regress", params=FINAL)


def fit_quick(X: Floats, y: Floats) -> Trees:
    """A smaller booster, for the many fits on thousands of features."""
    params = _QUICK | {"column_share": min(0.5, columns_to_try(X, 1000))}
    return fit_trees("xgboost", X, y, task="regress", params=params)


def probability(trees: Trees, X: Floats) -> Floats:
    return trees.predict(X).clip(0, 1)


def predict_with(regressor: str, X: Floats, y: Floats, unseen: Floats) -> Floats:
    if regressor in _TREES:
        share = 1.0 if regressor == "decision_tree" else columns_to_try(X, _MOST_COLUMNS)
        params = _TREES[regressor] | {"column_share": share}
        return probability(fit_trees(regressor, X, y, task="regress", params=params), unseen)
    return _scikit_learn(regressor, X).fit(X.astype(np.float64), y).predict(unseen.astype(np.float64)).clip(0, 1)


def _scikit_learn(regressor: str, X: Floats) -> Any:
    """Gaps are filled and columns scaled from the training rows alone."""
    from sklearn import ensemble, impute, linear_model, pipeline, preprocessing, svm, tree

    share = columns_to_try(X, _MOST_COLUMNS)
    if regressor == "gbm":
        medians = impute.SimpleImputer(strategy="median", keep_empty_features=True)
        return pipeline.make_pipeline(medians, ensemble.GradientBoostingRegressor(max_features=share, random_state=0))
    stump = tree.DecisionTreeRegressor(max_depth=3, max_features=share)
    models = {
        "adaboost": ensemble.AdaBoostRegressor(stump, random_state=0),
        # The default penalty and margin suit a target with a spread of 1 or more: here they would leave a constant.
        "lasso_lars": linear_model.LassoLars(alpha=0.002, precompute=False, max_iter=200),
        "svr": svm.SVR(epsilon=0.02),
        "linear": linear_model.LinearRegression(),
    }
    gaps = impute.SimpleImputer(keep_empty_features=True)
    return pipeline.make_pipeline(gaps, preprocessing.StandardScaler(), models[regressor])


def interpolate(places: Floats, y: Floats, unseen: Floats) -> Floats:
    """The eight nearest labels, weighted by inverse square distance."""
    km, nearest = KDTree(places).query(unseen, k=range(1, min(8, len(y)) + 1))
    return np.average(y[nearest], weights=km**-2, axis=1)
