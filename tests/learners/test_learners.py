import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from shoalcast.core.errors import NotFoundError, ShoalcastError
from shoalcast.learners.catalogue import fit_candidates, fit_learner, fit_trees, library_versions, restore
from shoalcast.learners.scores import auc
from shoalcast.learners.training_set import TrainingSet
from shoalcast.research.habitat.validation import rmse

every_learner = pytest.mark.parametrize("name", ["lightgbm", "xgboost", "random_forest"])
FIVE = ["deep_forest", "random_forest", "xgboost", "lightgbm", "catboost"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Relies on the Linux loader and scheduler")

random = np.random.default_rng(0)
X = random.normal(size=(1200, 4)).astype(np.float32)
VALUE = 2 * X[:, 0] + np.abs(X[:, 1])
HIGH = random.normal(VALUE) > 1
FEW = {"trees": 10}

FINGERPRINTS = """
import hashlib, numpy as np
from shoalcast.learners.catalogue import fit_learner
X = np.random.default_rng(0).normal(size=(5000, 6))
for name in ("lightgbm", "xgboost", "random_forest", "extra_trees", "catboost", "deep_forest"):
    params = {"trees": 5, "column_share": 0.7} | ({} if name in ("extra_trees", "deep_forest") else {"row_share": 0.7})
    trees = fit_learner(name, X[:, 1:], X[:, 0] + X[:, 1] > 0, params=params)
    print(hashlib.sha256(b"".join(array.tobytes() for array in trees.to_arrays().values())).hexdigest())
"""


def python(code, **environment):
    return subprocess.run([sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True)


def leaf_counts(trees):
    return np.add.reduceat(trees.nodes.feature < 0, trees.starts[:-1], dtype=int)


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "random_forest", "extra_trees", "catboost"])
def test_the_defaults_learn_both_tasks(name):
    probability = fit_trees(name, X[:900], HIGH[:900]).predict(X[900:])
    assert auc(HIGH[900:], probability) > 0.88
    assert probability.mean() == pytest.approx(HIGH[900:].mean(), abs=0.05)
    value = fit_trees(name, X[:900], VALUE[:900], task="regress").predict(X[900:])
    assert rmse(VALUE[900:], value) < 0.4 * VALUE.std()


def test_a_unanimous_forest_stays_a_probability():
    probability = fit_trees("random_forest", X[:200, :1], X[:200, 0] > 0).predict([[-3], [3]])
    assert probability[0] == 0
    assert 1 - 1e-9 < probability[1] <= 1


@every_learner
def test_parameters_mean_the_same_in_every_library(name):
    def leaves(**params):
        return leaf_counts(fit_trees(name, X, VALUE, task="regress", params={"trees": np.int64(3), **params}))

    assert leaves(leaves=np.int64(5)).tolist() == [5, 5, 5]
    assert leaves(leaves=None, depth=2).max() == 4
    assert leaves(leaves=None, min_leaf=2).min() > 64
    assert leaves(min_leaf=300).max() <= 4


@every_learner
def test_a_weighted_row_stands_for_that_many_records(name):
    places, share = np.float32([[0], [1]]).repeat(10, axis=0), np.repeat([0.2, 0.7], 10)
    trees = fit_trees(name, places, share, weight=np.full(20, 100), params={"min_leaf": 40})
    assert trees.predict([[0], [1]]) == pytest.approx([0.2, 0.7], abs=0.01)

    trees = fit_trees(name, np.zeros((400, 1)), np.tile([0, 1], 200), weight=np.tile([3, 1], 200), params=FEW)
    assert trees.predict([[0]]) == pytest.approx([0.25], abs=0.03)


@every_learner
@pytest.mark.parametrize("usual", [10, 20])
def test_a_gap_never_seen_in_training_is_read_as_usual_and_not_as_zero(name, usual):
    sst = np.float32([[usual]] * 300 + [[15]] * 100)
    trees = fit_trees(name, sst, sst[:, 0] == 15, params=FEW)
    missing, common, rare = trees.predict([[np.nan], [usual], [15]])
    assert missing == common < rare


@every_learner
def test_gaps_seen_in_training_keep_their_meaning(name):
    chlorophyll = np.where(X[:, :1] > 1, np.nan, X[:, 1:2])
    missing, present = fit_trees(name, chlorophyll, X[:, 0] > 1, params={"trees": 100}).predict([[np.nan], [0]])
    assert missing > 0.9 > 0.1 > present


@every_learner
def test_the_seed_alone_decides_the_draws_even_for_fits_side_by_side(name):
    def fit(seed):
        return fit_trees(name, X, HIGH, params=FEW | {"row_share": 0.5}, seed=seed).predict(X)

    with ThreadPoolExecutor(3) as pool:
        first, other, again = pool.map(fit, [1, 2, 1])
    assert np.array_equal(first, again)
    assert np.array_equal(first, fit(1))
    assert not np.array_equal(first, other)


@linux_only
@pytest.mark.skipif(Path(sys.base_prefix, "lib/libgomp.so.1").exists(), reason="This Python brings its own OpenMP")
def test_without_openmp_lightgbm_says_what_to_install(tmp_path):
    (tmp_path / "libgomp.so.1").touch()  # The loader finds this first, and gives up.
    said = python(FINGERPRINTS, LD_LIBRARY_PATH=str(tmp_path)).stderr.splitlines()[-1]
    assert "ShoalcastError: LightGBM could not be loaded" in said and "apt install libgomp1" in said


@linux_only
def test_one_core_grows_the_same_trees():
    one_core = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    alone = python(one_core + FINGERPRINTS, OMP_NUM_THREADS="1")
    assert len(alone.stdout.split()) == 6, alone.stderr
    assert alone.stdout == python(FINGERPRINTS, OMP_NUM_THREADS="4").stdout


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(NotFoundError, match="Did you mean 'lightgbm'"):
        fit_trees("lightgmb", X, HIGH)
    with pytest.raises(ShoalcastError, match="Did you mean 'leaves'"):
        fit_trees("xgboost", X, HIGH, params={"num_leaves": 3})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X[:0], "y": HIGH[:0]}, "at least one row"),
        ({"y": HIGH[1:]}, "1199 targets"),
        ({"X": X + np.float32([0, 0, np.inf, 0])}, "Feature 2 has infinite"),
        ({"y": VALUE * np.nan}, "targets are missing"),
        ({"y": VALUE}, "between 0 and 1"),
        ({"y": HIGH | True}, "one class"),
        ({"weight": HIGH}, "one class"),
        ({"weight": VALUE}, "not negative"),
        ({"task": "rank"}, "no task"),
    ],
)
def test_unusable_training_data_is_refused(change, message):
    with pytest.raises(ShoalcastError, match=message):
        fit_trees("lightgbm", **{"X": X, "y": HIGH} | change)


def test_versions_name_every_learning_library():
    versions = library_versions()
    assert versions["numpy"] == np.__version__
    assert {name.removesuffix("-cpu") for name in versions} >= {"lightgbm", "xgboost", "scikit-learn"}


@pytest.mark.parametrize("name", FIVE)
def test_a_model_is_stored_without_pickles_and_its_attributions_add_up(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = np.where(np.random.default_rng(1).random(X.shape) < 0.05, np.nan, X)
    model = fit_learner(name, rows, HIGH, params={"trees": 30})
    assert not list(tmp_path.iterdir())

    np.savez("model.npz", allow_pickle=False, **model.to_arrays())
    with np.load("model.npz") as arrays:
        restored = restore(arrays)
    assert np.array_equal(restored.predict(rows), model.predict(rows))

    values = restored.attributions(rows[:40])
    total = values.sum(axis=1)
    assert (1 / (1 + np.exp(-total)) if model.logistic else total) == pytest.approx(model.predict(rows[:40]), abs=1e-9)
    assert np.abs(values[:, :-1]).mean(axis=0).argmax() == 0


@pytest.mark.parametrize("name", FIVE)
def test_candidates_that_share_a_fit_are_what_each_would_be_alone(name):
    length, short, long = ("layers", 1, 3) if name == "deep_forest" else ("trees", 7, 20)
    candidates = [{"trees": 20, length: size, "depth": depth} for depth in (2, 4) for size in (short, long)]
    together = dict(fit_candidates(name, TrainingSet.of(X, HIGH, seed=3), candidates))
    for place, params in enumerate(candidates):
        alone = fit_learner(name, X, HIGH, params=params, seed=3)
        assert together[place].predict(X) == pytest.approx(alone.predict(X), abs=1e-9)


@pytest.mark.parametrize("name", FIVE)
@pytest.mark.parametrize("value", [2.0, np.nan])
def test_features_that_never_vary_give_the_base_rate(name, value):
    model = fit_learner(name, np.full((400, 2), value), np.arange(400) % 4 == 0, params=FEW)
    assert model.predict(X[:2, :2]) == pytest.approx([0.25, 0.25], abs=0.03)
    assert model.attributions(X[:2, :2])[:, :-1] == pytest.approx(0)


@pytest.mark.parametrize("name", FIVE)
@pytest.mark.parametrize("rows", [1, 2, 3])
def test_a_few_heavy_rows_can_be_fitted(name, rows):
    params = FEW | ({} if name == "deep_forest" else {"row_share": 0.8})
    share = np.linspace(0.3, 0.7, rows)
    chance = fit_learner(name, X[:rows], share, weight=np.full(rows, 50), params=params).predict(X[:rows])
    assert chance.mean() == pytest.approx(share.mean(), abs=0.1)


def test_a_missing_extra_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "catboost", None)
    with pytest.raises(ShoalcastError, match=r"'study' extra.* install .*catboost$"):
        fit_trees("catboost", X, HIGH)
