import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor

from shoalcast.learners.catalogue import fit_trees
from shoalcast.learners.scores import auc
from shoalcast.learners.training_set import TrainingSet
from shoalcast.learners.trees import Trees


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_tree_makes_the_splits_that_scikit_learn_makes(gaps):
    random = np.random.default_rng(0)
    X = random.integers(200, size=(900, 4)).astype(np.float32)
    y, weight = np.sin(X[:, 0] / 30) + X[:, 1] / 100 + random.normal(size=900), random.integers(1, 4, 900)
    X[random.random(X.shape) < gaps] = np.nan
    ours = fit_trees("decision_tree", X, y, task="regress", weight=weight, params={"depth": 5})
    theirs = DecisionTreeRegressor(max_depth=5).fit(X, y, sample_weight=weight)
    assert ours.predict(X) == pytest.approx(theirs.predict(X))


@pytest.mark.parametrize(
    ("name", "peer"), [("random_forest", RandomForestClassifier), ("extra_trees", ExtraTreesClassifier)]
)
def test_a_forest_scores_as_scikit_learn_s_does(name, peer):
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 6))
    high = random.normal(X[:, 0] * X[:, 1] + X[:, 2]) > 0
    ours = fit_trees(name, X[:2000], high[:2000], params={"trees": 60, "min_leaf": 3, "column_share": "sqrt"})
    theirs = peer(60, min_samples_leaf=3, random_state=0).fit(X[:2000], high[:2000])
    expected = auc(high[2000:], theirs.predict_proba(X[2000:])[:, 1])
    assert auc(high[2000:], ours.predict(X[2000:])) == pytest.approx(expected, abs=0.012)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 700), st.sampled_from([1, 2, 9, 10**6]), st.sampled_from([0, 0.3, 1]), st.integers(1, 30))
def test_each_leaf_holds_the_records_that_reach_it_and_enough_of_them(rows, distinct, gaps, min_leaf):
    random = np.random.default_rng(rows)
    X = (1 + random.integers(distinct, size=(rows, 3)) * 2.0**-23).astype(np.float32)
    X[random.random(X.shape) < gaps] = np.nan
    y, weight = random.normal(size=rows), random.integers(1, 5, rows)
    tree = fit_trees("extra_trees", X, y, task="regress", weight=weight, params={"trees": 1, "min_leaf": min_leaf})

    values, leaf = np.unique(Trees.from_arrays(tree.to_arrays()).predict(X), return_inverse=True)
    records = np.bincount(leaf, weight)
    assert np.bincount(leaf, weight * y) / records == pytest.approx(values)
    assert records.min() >= min(min_leaf, weight.sum())


def test_collapsing_equal_rows_leaves_a_tree_as_it_was():
    random = np.random.default_rng(0)
    X = random.normal(size=(150, 3))[random.integers(150, size=1500)]
    y, params = random.normal(X[:, 0]), {"min_leaf": 40}
    data = TrainingSet.of(X, y, task="regress").collapsed()
    whole = fit_trees("decision_tree", X, y, task="regress", params=params)
    collapsed = fit_trees("decision_tree", data.X, data.y, task="regress", weight=data.weight, params=params)
    assert len(data.y) == 150
    assert collapsed.predict(X) == pytest.approx(whole.predict(X))
