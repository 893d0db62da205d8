import numpy as np

from cases import TODAY, at, project_with
from shoalcast.learners.folds import grouped_folds
from shoalcast.ocean.ingest import ingest
from shoalcast.research.habitat.analysis import feature_table
from shoalcast.research.habitat.job import prepare_habitats
from shoalcast.research.habitat.ranking import best_first, rank_features
from shoalcast.research.habitat.regressors import fit_final, probability
from shoalcast.research.habitat.validation import FOLDS, random_folds, rmse


def test_bluefin_keeps_its_documented_error_in_random_folds(real_data, tmp_path):
    """Only the steps behind `rmse_random`. The whole command is tested on pandora."""
    data = real_data / "mediterranean"
    for entry in data.iterdir():
        if entry.name != "shoalcast.toml":
            (tmp_path / entry.name).symlink_to(entry)
    project = project_with(tmp_path, (data / "shoalcast.toml").read_text())
    ingest(project, "med", at(TODAY))
    _, inputs = prepare_habitats(project, ["bluefin"])["bluefin"]
    stack, labels = inputs.basin.stack, inputs.labels
    _, table = feature_table(stack, labels)
    predicted = np.empty(len(table.y))
    for train, test in grouped_folds(random_folds(labels), FOLDS):
        kept = best_first(rank_features(table.X[train], table.y[train])[0])[: table.kept]
        X, y, unseen = table.parts(train, test, kept)
        predicted[test] = probability(fit_final(X, y), unseen)
    assert labels.listed.sum() == 1219
    assert rmse(predicted[labels.listed], table.y[labels.listed]) < 0.022  # 0.015 to 0.019, by library
