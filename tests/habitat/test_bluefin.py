import numpy as np

from cases import TODAY, at, project_with
from shoalcast.features.habitat.catalogue import catalogue
from shoalcast.habitat.analysis import pose
from shoalcast.habitat.ranking import best_first, rank_features
from shoalcast.habitat.regressors import fit_final, probability
from shoalcast.habitat.validation import FOLDS, random_folds, rmse
from shoalcast.jobs.fields.ingest import ingest
from shoalcast.jobs.habitat.inputs import read_inputs
from shoalcast.models.folds import grouped_folds


def test_bluefin_keeps_its_documented_error_in_random_folds(real_data, tmp_path):
    """Only the steps behind `rmse_random`. The whole command is tested on pandora."""
    data = real_data / "mediterranean"
    for entry in data.iterdir():
        if entry.name != "shoalcast.toml":
            (tmp_path / entry.name).symlink_to(entry)
    project = project_with(tmp_path, (data / "shoalcast.toml").read_text())
    ingest(project, "med", at(TODAY))
    inputs = read_inputs(project, {"bluefin": project.settings.habitat["bluefin"]})["bluefin"]
    waters, labels = inputs.gathered.waters, inputs.labels
    _, problem = pose(waters, catalogue(waters), labels)
    predicted = np.empty(len(problem.y))
    for train, test in grouped_folds(random_folds(labels), FOLDS):
        kept = best_first(rank_features(problem.X[train], problem.y[train])[0])[: problem.kept]
        X, y, unseen = problem.parts(train, test, kept)
        predicted[test] = probability(fit_final(X, y), unseen)
    assert labels.listed.sum() == 1219
    assert rmse(predicted[labels.listed], problem.y[labels.listed]) < 0.022  # 0.015 to 0.019, by library
