"""Each library's fitted model as `Trees` that give the same predictions."""

import json
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shoalcast.core.arrays import Ints
from shoalcast.learners.nodes import Nodes
from shoalcast.learners.trees import Trees

LIGHTGBM_ZERO = float(np.float32(1e-35))  # LightGBM reads anything this close to zero as zero.
LIGHTGBM_DEFAULT_LEFT, LIGHTGBM_SAW_NAN = 2, 8  # Bits of a split's decision type.


def from_lightgbm(booster: Any) -> Trees:
    """From a `lightgbm.Booster` with numeric features, for two classes or squared error."""
    text = booster.model_to_string().partition("end of trees")[0]
    header, *trees = (dict(line.partition("=")[::2] for line in part.splitlines()) for part in text.split("\nTree="))
    logistic = header["objective"].split()[0] in ("binary", "cross_entropy")
    leaves = np.array([int(tree["num_leaves"]) for tree in trees])
    nodes = _lightgbm_nodes(trees, leaves)
    return Trees.join([nodes], booster.num_feature(), sizes=(2 * leaves - 1).tolist(), logistic=logistic)


def _lightgbm_nodes(trees: list[dict[str, str]], leaves: Ints) -> Nodes:
    """All the trees at once, each with its splits and then its leaves."""
    is_split = np.repeat(np.tile([True, False], len(trees)), np.column_stack([leaves - 1, leaves]).ravel())

    def read(name: str) -> np.ndarray:
        return np.array(" ".join(tree[name] for tree in trees).split(), float)

    def merged(at_splits: ArrayLike, at_leaves: ArrayLike = 0) -> np.ndarray:
        values = np.empty(len(is_split))
        values[is_split], values[~is_split] = at_splits, at_leaves
        return values

    threshold, decision = read("threshold"), read("decision_type").astype(int)
    threshold[threshold == -LIGHTGBM_ZERO] = np.nextafter(-LIGHTGBM_ZERO, -1)
    missing_left = np.where(decision & LIGHTGBM_SAW_NAN, decision & LIGHTGBM_DEFAULT_LEFT, threshold >= 0)
    last_split = np.repeat(leaves - 2, leaves - 1)  # Leaf k is written as -1 - k.
    left, right = (np.where(side < 0, last_split - side, side) for side in (read("left_child"), read("right_child")))
    return Nodes(
        feature=merged(read("split_feature"), -1),
        threshold=merged(threshold),
        missing_left=merged(missing_left),
        left=merged(left),
        right=merged(right),
        value=merged(0, read("leaf_value")),
        cover=merged(read("internal_count"), read("leaf_count")),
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
    sizes = [2 * len(tree["leaf_values"]) - 1 for tree in saved["oblivious_trees"]]
    runs = groupby(saved["oblivious_trees"], lambda tree: len(tree["leaf_values"]))
    nodes = [_catboost_nodes(list(trees), scale) for _, trees in runs]
    logistic = saved["model_info"]["params"]["loss_function"]["type"] != "RMSE"
    return Trees.join(nodes, len(saved["features_info"]["float_features"]), sizes=sizes, base=base, logistic=logistic)


def _catboost_nodes(trees: list[dict[str, Any]], scale: float) -> Nodes:
    """Trees of one depth. Split k sets bit k of a leaf's number, so the last split is the root. Gaps go left."""
    covers = [np.array([tree["leaf_weights"] for tree in trees], float)]
    while covers[0].shape[1] > 1:
        covers.insert(0, covers[0][:, ::2] + covers[0][:, 1::2])
    widths = [level.shape[1] for level in covers]
    node = np.tile(np.arange(sum(widths)), len(trees))

    def by_level(key: str, at_leaves: int) -> np.ndarray:
        levels = [[*(split[key] for split in (tree["splits"] or [])[::-1]), at_leaves] for tree in trees]
        return np.repeat(levels, widths, axis=1).ravel()

    return Nodes(
        feature=by_level("float_feature_index", -1),
        threshold=by_level("border", 0).astype(np.float32),
        missing_left=np.ones(len(node), bool),
        left=2 * node + 1,
        right=2 * node + 2,
        value=np.pad([tree["leaf_values"] for tree in trees], ((0, 0), (widths[-1] - 1, 0))).ravel() * scale,
        cover=np.hstack(covers).ravel(),
    )
