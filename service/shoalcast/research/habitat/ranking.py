"""Five rankings of the features, and their fusion. Rank 1 is best, and ties all take the worst of their places."""

import numpy as np
from scipy.stats import rankdata

from shoalcast.core.arrays import Floats, Ints
from shoalcast.learners.catalogue import fit_trees
from shoalcast.learners.trees import Trees
from shoalcast.research.habitat.regressors import columns_to_try, fit_quick

RANKERS = ("mutual_information", "fisher", "shap", "random_forest", "xgboost")
TOP_SHARE, FLOOR = 0.02, 100
_FEATURE_BINS, _CLASSES = 8, 5


def kept_count(features: int) -> int:
    return min(features, max(FLOOR, int(TOP_SHARE * features)))


def rank_features(X: Floats, y: Floats) -> tuple[Ints, Trees]:
    """Shaped (rankers, features), with the booster on all the features that two of the rankers look into."""
    classes, booster = _classes(y), fit_quick(X, y)
    params = {"trees": 60, "min_leaf": 3, "column_share": columns_to_try(X, 60)}
    forest = fit_trees("random_forest", X, y, task="regress", params=params)
    shap = importance(booster, X)
    scores = [mutual_information(X, classes), fisher_scores(X, classes), shap, _gains(forest), _gains(booster)]
    return rankdata(-np.array(scores), method="max", axis=1), booster


def importance(trees: Trees, X: Floats) -> Floats:
    """Each feature's mean absolute Shapley value."""
    return np.abs(trees.attributions(X)[:, :-1]).mean(axis=0)


def fuse(ranks: Ints) -> Floats:
    """The reciprocal rank. Lower is better."""
    return 1 / (1 / ranks).sum(axis=0)


def best_first(ranks: Ints) -> Ints:
    return np.argsort(fuse(ranks), kind="stable")


def _classes(y: Floats) -> Ints:
    """Equal steps of the target's range, since quantiles would collapse where most cells are zero or one."""
    return np.digitize(y, np.linspace(y.min(), y.max(), _CLASSES + 1)[1:-1])


def mutual_information(X: Floats, classes: Ints) -> Floats:
    """In nats, between the classes and each feature's octiles, with a further bin for gaps."""
    ordered, known = np.sort(X, axis=0), np.isfinite(X).sum(axis=0)
    bins = np.isnan(X).astype(np.uint8) * np.uint8(_FEATURE_BINS)
    for step in range(1, _FEATURE_BINS):
        edges = ordered[known * step // _FEATURE_BINS, np.arange(X.shape[1])]
        bins += edges < X
    groups = (bins[classes == one] for one in np.unique(classes))
    joint = np.array([[(group == one).sum(axis=0) for one in range(_FEATURE_BINS + 1)] for group in groups]) / len(X)
    apart = joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True)
    return (joint * np.log(np.divide(joint, apart, out=np.ones_like(joint), where=joint > 0))).sum(axis=(0, 1))


def fisher_scores(X: Floats, classes: Ints) -> Floats:
    """The spread between the classes' means, over the spread within them."""
    known = np.isfinite(X)
    centred = np.where(known, X - np.nansum(X, axis=0, dtype=np.float64) / known.sum(axis=0).clip(min=1), 0)
    members = (classes == one for one in np.unique(classes))
    between = np.sum([centred[rows].sum(axis=0) ** 2 / known[rows].sum(axis=0).clip(min=1) for rows in members], axis=0)
    return between / (np.einsum("ij,ij->j", centred, centred) - between).clip(min=1e-30)


def _gains(trees: Trees) -> Floats:
    """For each feature, the variance of the trees' outputs that its splits account for."""
    nodes = trees.nodes
    splits = np.flatnonzero(nodes.feature >= 0)
    left, right, total = nodes.left[splits], nodes.right[splits], nodes.value * nodes.cover
    while not np.array_equal(sums := total[left] + total[right], total[splits]):
        total[splits] = sums
    mean = total / nodes.cover
    gain = nodes.cover[left] * nodes.cover[right] / nodes.cover[splits] * (mean[left] - mean[right]) ** 2
    return np.bincount(nodes.feature[splits], gain, trees.feature_count).astype(np.float64)
