import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, GroupKFold

from shoalcast.core.results import plain
from shoalcast.learners.boosters import import_lightgbm
from shoalcast.learners.folds import grouped_folds
from shoalcast.learners.paired_bootstrap import PairedBootstrap, estimate
from shoalcast.learners.scores import auc, intervals, summary
from shoalcast.learners.search import draw_candidates, tune

random = np.random.default_rng(0)
X = random.normal(size=(1500, 4)).astype(np.float32)
HIGH = random.normal(X[:, 0] * X[:, 1] + X[:, 2]) > 0
GROUPS, DAYS = random.integers(12, size=1500), random.integers(300, size=1500)


def test_a_search_scores_and_chooses_as_scikit_learn_s_does():
    candidates = draw_candidates({"trees": (5, 40), "leaves": (2, 12), "rate": (0.1,)}, 10, seed=0)
    tuned = tune("lightgbm", X, HIGH, GROUPS, grouped_folds(GROUPS, 3), candidates, seed=0)
    peer = import_lightgbm().LGBMClassifier(min_child_samples=40, reg_lambda=1, n_jobs=1, verbose=-1)
    grids = [{"n_estimators": [each["trees"]], "num_leaves": [each["leaves"]]} for each in candidates]
    search = GridSearchCV(peer, grids, scoring="roc_auc", cv=GroupKFold(3)).fit(X, HIGH, groups=GROUPS)

    assert tuned.scores == pytest.approx(search.cv_results_["mean_test_score"], abs=0.003)
    assert (tuned.chosen, tuned.fits) == (search.best_index_, 13)
    assert tuned.model.predict(X) == pytest.approx(search.predict_proba(X)[:, 1], abs=1e-3)


def test_a_search_with_no_usable_fold_keeps_its_first_candidate():
    folds = [(np.flatnonzero(HIGH), np.flatnonzero(~HIGH))]
    tuned = tune("random_forest", X, HIGH, GROUPS, folds, [{"trees": 2}, {"trees": 3}], seed=0)
    assert (tuned.chosen, len(tuned.model.starts) - 1) == (0, 2)


def test_draws_begin_with_the_mean_of_the_folds_scores_and_count_ties_as_half():
    chance, fold = X[:, 2].round(), GROUPS % 3
    bootstrap = PairedBootstrap(HIGH, DAYS, fold, seed=0)
    assert bootstrap.auc(chance)[0] == pytest.approx(
        np.mean([auc(HIGH[fold == k], chance[fold == k]) for k in range(3)])
    )
    assert bootstrap.auc_within_day(chance)[0] == pytest.approx(
        plain(summary(HIGH, chance, 3 * DAYS + fold, 0.5))["auc_within_day"]
    )
    assert bootstrap.auc(fold * 1.0) == pytest.approx(0.5)


def test_intervals_agree_with_resampling_the_records_week_by_week():
    chance, bootstrap = 1 / (1 + np.exp(-X[:, 2])), PairedBootstrap(HIGH, DAYS, 0 * DAYS, seed=0)
    expected = intervals(HIGH, chance, DAYS, 0.5, resamples=1000)
    for name in ("auc", "auc_within_day"):
        _, *ends = estimate(getattr(bootstrap, name)(chance))
        assert None not in ends and ends == pytest.approx(expected[name])


def test_a_fortnight_of_records_gets_no_interval():
    found = estimate(PairedBootstrap(HIGH, DAYS % 14, 0 * DAYS, seed=0).auc(X[:, 2]))
    assert found == (pytest.approx(auc(HIGH, X[:, 2])), None, None)
