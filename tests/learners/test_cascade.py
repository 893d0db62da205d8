from itertools import permutations

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from shoalcast.core.errors import ShoalcastError
from shoalcast.learners import cascade
from shoalcast.learners.catalogue import fit_learner, restore
from shoalcast.learners.scores import auc
from shoalcast.models.deep_forest import DeepForestClassifier

random = np.random.default_rng(0)
X = random.normal(size=(3000, 6)).astype(np.float32)
HIGH = X[:, 0] * X[:, 1] + 0.5 * X[:, 2] > 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_passes_scikit_learn_s_estimator_checks():
    assert sum(check["status"] == "passed" for check in check_estimator(DeepForestClassifier(trees=9))) > 50


def test_it_grows_while_validation_improves_and_no_further():
    model = fit_learner("deep_forest", X[:2000], HIGH[:2000], params={"trees": 30, "layers": 30})
    assert 1 < len(model.layers) < 30
    assert auc(HIGH[2000:], model.predict(X[2000:])) > auc(HIGH[2000:], model.first(1).predict(X[2000:]))
    assert len(fit_learner("deep_forest", X, HIGH, params={"trees": 30, "layers": 2}).layers) == 2


def test_class_vectors_never_come_from_trees_that_saw_the_row_s_group(monkeypatch):
    """Each group has a label of its own, drawn at random, and features that give the group away."""
    groups, draw = np.arange(3000) // 15, np.random.default_rng(1)
    rows, high = draw.normal(size=(200, 6))[groups] + X / 100, draw.random(200)[groups] < 0.5
    fit_layer, seen = cascade._fit_layer, []
    monkeypatch.setattr(cascade, "_fit_layer", lambda *args: seen.append((args[2], fit_layer(*args))) or seen[-1][1])

    def validation_auc(groups):
        fit_learner("deep_forest", rows, high, groups=groups, params={"trees": 15, "layers": 1})
        data, (_, vectors) = seen[-1]
        return auc(data.y, vectors.mean(axis=1))

    assert validation_auc(None) > 0.95
    assert validation_auc(groups) < 0.62


def test_sampled_attributions_are_near_the_exact_shapley_values():
    model = fit_learner("deep_forest", X[:, :4], HIGH, params={"trees": 30})
    row, exact = np.float32([1.5, 1.0, -1.0, 0.3]), np.zeros(4)
    for order in permutations(range(4)):
        mixed = model.background.copy()
        for feature in order:
            before = model.predict(mixed).mean()
            mixed[:, feature] = row[feature]
            exact[feature] += (model.predict(mixed).mean() - before) / 24
    assert len(model.layers) > 1
    assert model.attributions(row[None])[0, -1] == pytest.approx(HIGH.mean(), abs=0.04)
    assert model.attributions(row[None])[0, :-1] == pytest.approx(exact, abs=0.08)


@pytest.mark.parametrize("lost", ["background", "0.3.left"])
def test_a_damaged_cascade_is_refused(lost):
    arrays = fit_learner("deep_forest", X[:200], HIGH[:200], params={"trees": 3}).to_arrays()
    with pytest.raises(ShoalcastError, match="damaged"):
        restore({key: array for key, array in arrays.items() if key != lost})
