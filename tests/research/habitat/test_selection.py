import numpy as np
import pytest
from scipy import stats
from sklearn.feature_selection import f_classif
from sklearn.metrics import mutual_info_score

from cases import Serial
from shoalcast.core.grid import Grid
from shoalcast.research.habitat import ranking
from shoalcast.research.habitat.analysis import friedman
from shoalcast.research.habitat.card import GroupScore
from shoalcast.research.habitat.downscaling import unfamiliar
from shoalcast.research.habitat.labels import Labels
from shoalcast.research.habitat.regressors import REGRESSORS, predict_with
from shoalcast.research.habitat.validation import FeatureTable, rmse, validate


def planted(rows, columns):
    X = np.random.default_rng(0).normal(size=(rows, columns)).astype(np.float32)
    return X, stats.norm.cdf(X[:, 3] + 0.7 * X[:, 8])


def test_the_filters_agree_with_scikit_learn():
    X, y = planted(200, 10)
    classes = (y * 4).astype(int)
    octiles = (stats.rankdata(X, axis=0).astype(int) - 2).clip(0) // 25
    assert ranking.mutual_information(X, classes) == pytest.approx(
        [mutual_info_score(classes, one) for one in octiles.T]
    )
    assert ranking.fisher_scores(X, classes) == pytest.approx(f_classif(X, classes)[0] * 3 / 196, rel=1e-3)


def test_every_ranker_finds_what_matters_among_gaps_and_noise():
    X, y = planted(300, 40)
    X[::9, :12], X[:, 20] = np.nan, np.nan
    ranks, _ = ranking.rank_features(X, y)
    assert ranks[:, [3, 8]].tolist() == [[1, 2]] * 5 and ranking.best_first(ranks)[-1] == 20


def test_fusion_and_the_cut_are_the_papers():
    assert ranking.fuse(np.array([[1, 5], [100, 5]])) == pytest.approx([1 / 1.01, 2.5])
    assert [ranking.kept_count(count) for count in (6830, 500, 30)] == [136, 100, 30]


@pytest.mark.parametrize("regressor", REGRESSORS)
def test_every_regressor_beats_the_mean_whatever_the_units_and_gaps(regressor):
    X, y = planted(260, 10)
    X = X * 10.0 ** np.arange(-5, 5) + 1e-3
    X[::15, 8] = np.nan
    predicted = predict_with(regressor, X[:200], y[:200], X[200:])
    assert 0 <= predicted.min() <= predicted.max() <= 1 and rmse(predicted, y[200:]) < 0.6 * y.std()


def test_with_a_shuffled_target_selection_shows_no_gain_unless_it_has_seen_every_row(monkeypatch):
    monkeypatch.setattr(ranking, "FLOOR", 5)
    X, y = planted(100, 400)
    y, grid, cells = np.random.default_rng(0).permutation(y), Grid(0, 0, 0.5, 10, 10), np.arange(100)
    labels = Labels(grid, cells, y, np.ones(100, bool), "zero", 0)
    found = validate(FeatureTable(X, y, *grid.centres(cells), np.zeros(400, bool), 400), labels, Serial())
    assert found.selection.gain < 0.02 and found.selection.gain_optimistic > 0.05
    assert found.methods["model"].rmse_random > found.methods["mean"].rmse_random > found.rmse_random_optimistic


def test_waters_are_unfamiliar_by_what_the_model_leans_on():
    trained = np.random.default_rng(0).normal(size=(200, 3))
    asked = np.array([[0, 0, 0], [9, 0, 0], [0, 0, 9], [np.nan, 0, 0]])
    assert unfamiliar(asked, trained, np.array([1, 1, 0]), np.arange(200) % 10).tolist() == [False, True, False, True]


def test_friedman_ranks_the_predictors_that_all_species_have():
    def species(**scores):
        return {name: GroupScore(score, 1) for name, score in scores.items()}

    found = friedman([species(x=1, y=2, z=3, own=0), species(x=1, y=9, z=3), species(x=1, y=2, z=5)])
    assert found.ranks == pytest.approx({"x": 1, "y": 7 / 3, "z": 8 / 3})
    assert found.p_value == pytest.approx(np.exp(-7 / 3))
