"""Each library's fitted model as `Trees` that give the same predictions."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from shoalcast.models.trees import Nodes, Trees

LIGHTGBM_ZERO = float(np.float32(1e-35))  # LightGBM reads anything this close to zero as zero.
LIGHTGBM_DEFAULT_LEFT, LIGHTGBM_SAW_NAN = 2, 8  # Bits of a split's decision type.


def from_lightgbm(booster: Any) -> Trees:
    """From a `lightgbm.Booster` with numeric features, for two classes or squared error."""
    text = booster.model_to_string().partition("end of trees")[0]
    header, *trees = (dict(line.partition("=")[::2] for line in part.splitlines()) for part in text.split("\nTree="))
    logistic = header["objective"].split()[0] in ("binary", "cross_entropy")
    return Trees.join([_lightgbm_tree(tree) for tree in trees], booster.num_feature(), logistic=logistic)


def _lightgbm_tree(tree: dict[str, str]) -> Nodes:
    def read(name: str) -> np.ndarray:
        return np.array(tree[name].split(), float)

    leaves = int(tree["num_leaves"])
    threshold, decision = read("threshold"), read("decision_type").astype(int)
    threshold[threshold == -LIGHTGBM_ZERO] = np.nextafter(-LIGHTGBM_ZERO, -1)
    missing_left = np.where(decision & LIGHTGBM_SAW_NAN, decision & LIGHTGBM_DEFAULT_LEFT, threshold >= 0)
    # Leaf k is written as -1 - k. Here the leaves follow the splits.
    left, right = (np.where(side < 0, leaves - 2 - side, side) for side in (read("left_child"), read("right_child")))
    blank = np.zeros(leaves)
    return Nodes(
        feature=np.append(read("split_feature"), blank - 1),
        threshold=np.append(threshold, blank),
        missing_left=np.append(missing_left, blank),
        left=np.append(left, blank),
        right=np.append(right, blank),
        value=np.append(blank[1:], read("leaf_value")),
        cover=np.append(read("internal_count"), read("leaf_count")),
    )


def from_xgboost(booster: Any) -> Trees:
    """From an `xgboost.Booster` grown by the histogram method, for two classes or squared error."""
    learner = json.loads(booster.save_raw("json"))["learner"]
    logistic = learner["objective"]["name"].endswith(":logistic")
    start = float(np.float32(learner["learner_model_param"]["base_score"].strip("[]")))
    trees = [_xgboost_tree(tree) for tree in learner["gradient_booster"]["model"]["trees"]]
    base = np.log(start / (1 - start)) if logistic else start
    return Trees.join(trees, booster.num_features(), base=base, logistic=logistic)


def _xgboost_tree(tree: dict[str, Any]) -> Nodes:
    left, condition = np.array(tree["left_children"]), np.array(tree["split_conditions"], np.float32)
    return Nodes(
        feature=np.where(left < 0, -1, tree["split_indices"]),
        threshold=np.nextafter(condition, np.float32(-np.inf)),  # XGBoost goes left only below its threshold.
        missing_left=np.array(tree["default_left"]),
        left=left,
        right=np.array(tree["right_children"]),
        value=np.where(left < 0, condition, 0),
        cover=np.array(tree["sum_hessian"]),
    )


def from_catboost(model: Any) -> Trees:
    """From a CatBoost model of symmetric trees on numeric features, for two classes or squared error."""
    with TemporaryDirectory() as folder:
        model.save_model(str(path := Path(folder, "model.json")), format="json")
        saved = json.loads(path.read_bytes())
    scale, (base,) = saved["scale_and_bias"]
    trees = [_catboost_tree(tree, scale) for tree in saved["oblivious_trees"]]
    logistic = saved["model_info"]["params"]["loss_function"]["type"] != "RMSE"
    return Trees.join(trees, len(saved["features_info"]["float_features"]), base=base, logistic=logistic)


def _catboost_tree(tree: dict[str, Any], scale: float) -> Nodes:
    """Split k sets bit k of a leaf's number, so the last split is the root. A gap counts as the lowest value."""
    splits, covers = (tree["splits"] or [])[::-1], [np.array(tree["leaf_weights"], float)]
    for _ in splits:
        covers.insert(0, covers[0][::2] + covers[0][1::2])
    sizes, node = [len(level) for level in covers], np.arange(2 * len(covers[-1]) - 1)
    return Nodes(
        feature=np.repeat([*(split["float_feature_index"] for split in splits), -1], sizes),
        threshold=np.repeat(np.array([*(split["border"] for split in splits), 0], np.float32), sizes),
        missing_left=np.ones(len(node), bool),
        left=2 * node + 1,
        right=2 * node + 2,
        value=np.append(np.zeros(sizes[-1] - 1), tree["leaf_values"]) * scale,
        cover=np.concatenate(covers),
    )


def from_gradient_boosting(model: Any) -> Trees:
    """From scikit-learn's `GradientBoostingRegressor`."""
    trees = [_sklearn_tree(each.tree_, model.learning_rate) for each in model.estimators_[:, 0]]
    return Trees.join(trees, model.n_features_in_, base=model.init_.constant_.item())


def _sklearn_tree(tree: Any, scale: float) -> Nodes:
    return Nodes(
        feature=np.maximum(tree.feature, -1),
        threshold=tree.threshold,
        missing_left=tree.missing_go_to_left,
        left=tree.children_left,
        right=tree.children_right,
        value=np.where(tree.feature < 0, tree.value[:, 0, 0] * scale, 0),
        cover=tree.weighted_n_node_samples,
    )
