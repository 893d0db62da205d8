import catboost
import numpy as np
import pytest
import xgboost

from shoalcast.learners.boosters import import_lightgbm
from shoalcast.learners.conversions import from_catboost, from_lightgbm, from_xgboost

lightgbm = import_lightgbm()
CASES = ["usual", "deep", "stumps", "no splits"]


def sample(case, classify):
    """Columns with gaps, with none, of whole numbers around zero, constant, all missing, and telling only by gaps."""
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 7)).astype(np.float32)
    X[:, 2] = X[:, 2].round()
    gap = X[:, 6] > 0.5
    y = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + gap + random.normal(size=len(X))
    X[:, 4], X[:, 5], X[:, 6] = 3, np.nan, np.where(gap, np.nan, 1)
    X[random.random(len(X)) < 0.2, 0] = np.nan
    return (np.ones_like(X) if case == "no splits" else X), (y > 0.8 if classify else y)


def probes(X, trees):
    """Training rows, then rows with new gaps, and with values on each threshold and just either side of it."""
    random = np.random.default_rng(1)
    rows = X[:400].copy()
    for column in range(X.shape[1]):
        on = trees.nodes.threshold[trees.nodes.feature == column]
        near = np.concatenate([on, np.nextafter(on, np.float32(9)), np.nextafter(on, np.float32(-9)), [0, -0.0]])
        rows[100:, column] = random.choice(near[np.isfinite(near)], 300)
    rows[50:][random.random(rows[50:].shape) < 0.1] = np.nan
    return rows


@pytest.mark.parametrize("objective", ["binary", "cross_entropy", "regression"])
@pytest.mark.parametrize("case", CASES)
def test_lightgbm_keeps_its_predictions_and_attributions(case, objective):
    X, y = sample(case, objective != "regression")
    leaves = {"deep": 300, "stumps": 2}.get(case, 12)
    settings = {"objective": objective, "num_leaves": leaves, "min_data_in_leaf": 2, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(X, y), 20)
    trees = from_lightgbm(booster)
    rows = probes(X, trees)

    assert trees.predict(rows) == pytest.approx(booster.predict(rows, num_threads=1), abs=1e-12)
    assert trees.margin(rows) == pytest.approx(booster.predict(rows, raw_score=True, num_threads=1), abs=1e-12)
    assert trees.attributions(rows) == pytest.approx(booster.predict(rows, pred_contrib=True, num_threads=1), abs=1e-10)


@pytest.mark.parametrize("objective", ["binary:logistic", "reg:squarederror"])
@pytest.mark.parametrize("case", CASES)
def test_xgboost_keeps_its_predictions_and_attributions(case, objective):
    X, y = sample(case, objective == "binary:logistic")
    settings = {"objective": objective, "max_depth": {"deep": 14, "stumps": 1}.get(case, 4), "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(X, y, nthread=1), 20)
    trees = from_xgboost(booster)
    rows = probes(X, trees)
    matrix = xgboost.DMatrix(rows, nthread=1)

    assert trees.predict(rows) == pytest.approx(booster.predict(matrix), abs=1e-5)
    assert trees.margin(rows) == pytest.approx(booster.predict(matrix, output_margin=True), abs=1e-5)
    assert trees.attributions(rows) == pytest.approx(booster.predict(matrix, pred_contribs=True), abs=2e-5)


@pytest.mark.parametrize("loss", ["CrossEntropy", "RMSE"])
@pytest.mark.parametrize("depth", [1, 6])
def test_catboost_keeps_its_predictions_and_attributions(depth, loss):
    X, y = sample("usual", loss != "RMSE")
    settings = {"loss_function": loss, "depth": depth, "iterations": 20, "boost_from_average": True, "thread_count": 1}
    model = catboost.CatBoost(settings | {"verbose": False, "allow_writing_files": False}).fit(X, y * 1.0)
    trees = from_catboost(model)
    rows = probes(X, trees)
    expected = model.predict(rows) if loss == "RMSE" else model.predict(rows, "Probability")[:, 1]

    assert trees.predict(rows) == pytest.approx(expected, abs=1e-9)
    own = model.get_feature_importance(catboost.Pool(rows), type="ShapValues", thread_count=1)
    assert trees.attributions(rows) == pytest.approx(own, abs=1e-8)
