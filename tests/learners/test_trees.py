import io
import subprocess
import sys
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoalcast.core.errors import ShoalcastError
from shoalcast.learners.nodes import Nodes
from shoalcast.learners.trees import Trees

FEATURES = 4


def random_tree(random, splits):
    """Few features, so paths repeat them; some leaves have no cover."""
    size = 2 * splits + 1
    feature, left, right = np.full((3, size), -1)
    cover = random.integers(0, 9, size).astype(float)
    for child in range(1, size, 2):
        node = random.choice(np.flatnonzero(feature[:child] < 0))
        feature[node], left[node], right[node] = random.integers(FEATURES), child, child + 1
    for node in np.flatnonzero(feature >= 0)[np.argsort(-left[feature >= 0])]:
        cover[right[node]] += feature[right[node]] < 0
        cover[node] = cover[left[node]] + cover[right[node]]
    return Nodes(
        feature, random.integers(-2, 3, size), random.random(size) < 0.5, left, right, random.normal(size=size), cover
    )


def random_rows(random, count):
    return random.choice(np.float32([-np.inf, -2, -1, -0.5, 0, 1, 2, np.inf, np.nan]), (count, FEATURES))


def expectation(tree, row, known, node=0):
    if tree.feature[node] < 0:
        return tree.value[node]
    left, right, x = tree.left[node], tree.right[node], row[tree.feature[node]]
    if tree.feature[node] in known:
        goes_left = tree.missing_left[node] if np.isnan(x) else x <= tree.threshold[node]
        return expectation(tree, row, known, left if goes_left else right)
    return sum(tree.cover[child] * expectation(tree, row, known, child) for child in (left, right)) / tree.cover[node]


def shapley(tree, row, feature):
    others = set(range(FEATURES)) - {feature}
    return sum(
        (expectation(tree, row, {*known, feature}) - expectation(tree, row, known)) / FEATURES / comb(len(others), size)
        for size in range(FEATURES)
        for known in combinations(others, size)
    )


@pytest.fixture(scope="module")
def trees():
    random = np.random.default_rng(0)
    return Trees.join(
        [random_tree(random, splits) for splits in (0, 1, 11, 30, 200)], FEATURES, base=0.3, logistic=True
    )


@given(st.integers(0, 2**32), st.sampled_from([0, 1, 2, 5, 12, 40, 150]))
def test_margins_and_attributions_match_their_definitions(seed, splits):
    random = np.random.default_rng(seed)
    tree, rows = random_tree(random, splits), random_rows(random, 3)
    trees = Trees.join([tree], FEATURES, base=2)

    for row, margin, values in zip(rows, trees.margin(rows), trees.attributions(rows), strict=True):
        assert margin == 2 + expectation(tree, row, range(FEATURES))
        expected = [*(shapley(tree, row, feature) for feature in range(FEATURES)), 2 + expectation(tree, row, ())]
        assert values == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("method", ["margin", "predict", "attributions"])
def test_a_row_gets_the_same_bits_alone_as_in_a_batch(trees, method):
    score, rows = getattr(trees, method), random_rows(np.random.default_rng(1), 5003)
    batch = score(rows)

    assert np.array_equal(score(np.asfortranarray(rows[::-1]))[::-1], batch)
    assert all(np.array_equal(score(rows[[row]])[0], batch[row]) for row in range(0, len(rows), 61))


def test_no_rows_and_no_trees_are_scored(trees):
    assert trees.predict(np.empty((0, FEATURES))).shape == (0,)
    assert trees.attributions(np.empty((0, FEATURES))).shape == (0, FEATURES + 1)
    empty = Trees.join([], 1, base=1.5)
    assert empty.predict([[7]]).tolist() == [1.5]
    assert empty.attributions([[7]]).tolist() == [[0, 1.5]]


@pytest.mark.parametrize("method", ["margin", "predict", "attributions"])
@pytest.mark.parametrize("shape", [(2, FEATURES - 1), (2, FEATURES + 1), (FEATURES,)])
def test_the_wrong_number_of_columns_is_refused(trees, method, shape):
    with pytest.raises(ShoalcastError, match="rows of 4 features"):
        getattr(trees, method)(np.zeros(shape, np.float32))


def test_a_stored_model_needs_no_pickle_and_scores_the_same(trees):
    file, rows = io.BytesIO(), random_rows(np.random.default_rng(2), 50)
    np.savez(file, **trees.to_arrays())
    file.seek(0)
    loaded = Trees.from_arrays(np.load(file, allow_pickle=False))

    assert np.array_equal(loaded.predict(rows), trees.predict(rows))
    assert np.array_equal(loaded.attributions(rows), trees.attributions(rows))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("left", np.zeros_like),
        ("right", lambda right: right + 10**6),
        ("feature", lambda feature: feature * FEATURES),
        ("threshold", lambda threshold: threshold[:-1]),
        ("value", lambda value: value * np.nan),
        ("starts", lambda starts: starts[:0]),
        ("base", lambda base: None),
    ],
)
def test_damaged_arrays_are_refused(trees, name, damage):
    arrays = trees.to_arrays()
    with pytest.raises(ShoalcastError, match="damaged"):
        Trees.from_arrays(arrays | {name: damage(arrays[name])})


def test_no_learning_library_is_imported_until_a_fit():
    code = "import sys; from shoalcast.learners import catalogue, scores, trees; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in modules
    assert not {"numba", "lightgbm", "xgboost", "sklearn", "pandas", "scipy.sparse"} & set(modules)
