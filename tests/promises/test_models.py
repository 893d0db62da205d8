"""A model reads the same inputs however they are ordered or asked for, and says so when it lacks some."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from cases import TODAY, after, at, project_with
from shoalcast.advice.archive.runs import find_runs, read_inputs
from shoalcast.core.known_ocean import Rows
from shoalcast.core.times import day_number
from shoalcast.forecast import training
from shoalcast.forecast.features.table import matrix
from shoalcast.forecast.model import Model
from shoalcast.forecast.recipes.best import recipe
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.backtesting import backtest_version
from shoalcast.forecast.registry.loading import load_model
from shoalcast.forecast.trials import LEARNING
from shoalcast.logbooks.store import read_records
from shoalcast.ocean.ingest import ingest
from shoalcast.ocean.opening import open_ocean
from shoalcast.operations.issuing.cycle import run_cycle

CASCADE_WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["catboost", "shap", "distributed", "dask", "deepforest"]))
import numpy as np
from shoalcast.learners.catalogue import fit_learner
rows = np.random.default_rng(0).normal(size=(200, 3))
model = fit_learner("deep_forest", rows, rows[:, 0] > 0, params={"trees": 9})
assert ((model.predict(rows) > 0.5) == (rows[:, 0] > 0)).mean() > 0.9
assert np.allclose(model.attributions(rows[:5]).sum(axis=1), model.predict(rows[:5]))
"""


@pytest.fixture
def stored(trained):
    with trained.db.read() as connection:
        model = load_model(connection, registry.champion(connection, "fish"))
        yield model, open_ocean(connection, trained, "sea").ocean, read_records(connection, "fish")


def test_the_order_of_the_variables_changes_no_forecast(stored):
    model, ocean, records = stored
    turned = replace(ocean, **{kind: dict(reversed(getattr(ocean, kind).items())) for kind in ("timelines", "static")})
    cells = np.flatnonzero(model.sea)
    rows = Rows(cells, *(np.full(len(cells), day_number(day)) for day in (after(1), TODAY)))
    first, second = (model.predict(each, records, rows)["probability"] for each in (ocean, turned))
    assert list(turned.timelines) != list(ocean.timelines) and np.nanstd(first) > 0.01
    np.testing.assert_array_equal(first, second)


def test_a_lost_variable_is_flagged_and_without_temperature_nothing_is_published(project):
    config = (project.folder / "shoalcast.toml").read_text()

    def without(variable):
        return project_with(project.folder, config.replace(f"{variable} = {{ simulated = true }}", ""))

    flags = run_cycle(without("chl"), "fish", TODAY, at(TODAY)).run.flags
    assert "chl is no longer configured" in flags["degraded"] and flags["unfamiliar"]
    outcome = run_cycle(without("sst"), "fish", after(1), at(after(1)))
    assert (outcome.state, outcome.run) == ("withheld", None) and "sst" in outcome.detail


def test_a_flat_map_is_held_back(project, monkeypatch):
    predict = Model.outlook

    def always_absent(*arguments, **options):
        outlook = predict(*arguments, **options)
        return outlook | {"probability": outlook["probability"] * 0}

    monkeypatch.setattr(Model, "outlook", always_absent)
    outcome = run_cycle(project, "fish", TODAY, at(TODAY))
    assert outcome.state == "withheld" and "flat" in outcome.detail
    with project.db.read() as connection:
        assert not find_runs(connection, "fish")


def test_the_trees_are_served_the_features_that_they_were_trained_on(stored, monkeypatch):
    (first, ocean, records), trainers, served = stored, [], []
    trainer = recipe.TreeTrainer
    monkeypatch.setattr(recipe, "TreeTrainer", lambda *given: trainers.append(trainer(*given)) or trainers[-1])
    model = training.train(ocean, records, training.Options(until=first.until, learner="lightgbm"))
    trees, predict = type(model.recipe.woods.trees), type(model.recipe.woods.trees).predict
    monkeypatch.setattr(trees, "predict", lambda self, features: served.append(features) or predict(self, features))
    rows, table = trainers[0].training.trials[LEARNING].rows, trainers[0].features[LEARNING]
    model.reconstruct(ocean, records[records.day <= model.until], rows)
    assert list(table) == model.card.features
    in_date_order = np.lexsort((rows.valid, rows.issue))
    np.testing.assert_allclose(np.vstack(served[::2]), matrix(table)[in_date_order], rtol=1e-5, atol=1e-5)


def test_a_run_says_how_many_days_its_windows_lack(project):
    ingest(project, "sea", at(after(15)), start=after(13))
    run = run_cycle(project, "fish", after(15), at(after(15))).run
    with project.db.read() as connection:
        assert read_inputs(connection, run)["variables"]["sst"]["missing_days"] == 3
    assert "sst (3)" in run.flags["gaps"]


def test_a_stale_variable_is_scored_beside_a_dropped_one(trained):
    report = backtest_version(trained, "fish", after(-18), after(-1), 1, None, sensitivity=True)[1].report
    assert [row.pop("variable") for row in report.sensitivity] == ["chl", "sst"]
    for row in report.sensitivity:
        assert row["on_time"] == pytest.approx(report.persistence["brier_skill"])
        assert len({row[key] for key in ("on_time", "3_days_old", "14_days_old", "dropped")}) == 4


def test_the_cascade_is_trained_and_explained_without_any_extra():
    subprocess.run([sys.executable, "-c", CASCADE_WITHOUT_EXTRAS], check=True)
