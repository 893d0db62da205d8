import numpy as np

from cases import TODAY, Serial, after, at, copy_of
from shoalcast.forecast.model import Model
from shoalcast.forecast.registry.versions import promote_version
from shoalcast.ledger.entries import State
from shoalcast.operations.issuing.hindcast import hindcast
from shoalcast.operations.training import train_version


def test_each_day_has_the_model_that_was_live_here_and_on_a_cluster(project, tmp_path):
    train_version(project, "fish", at(TODAY), "test", until=after(-10), learner="lightgbm", recipe="paper")
    promote_version(project, "fish", 2, "", "test", at(TODAY))
    days, copy = [after(back) for back in range(-12, -8)], copy_of(project, tmp_path / "remote")
    here = [outcome.run for _, outcome in hindcast(project, "fish", days, at(TODAY))]
    there = [outcome.run for _, outcome in hindcast(copy, "fish", days, at(TODAY), cluster=Serial())]
    assert [run.about["model_version"] for run in here] == [1, 1, 2, 2]
    assert here == there


def test_a_day_whose_map_fails_its_check_is_withheld_alone(project, monkeypatch):
    outlook, days = Model.outlook, [after(-4), after(-3), after(-2)]

    def flat_on_one_day(model, ocean, recall, rows):
        found = outlook(model, ocean, recall, rows)
        found["probability"][rows.issue == np.datetime64(days[1]).astype(int)] = 0.5
        return found

    monkeypatch.setattr(Model, "outlook", flat_on_one_day)
    states = [outcome.state for _, outcome in hindcast(project, "fish", days, at(TODAY))]
    assert states == [State.PUBLISHED, State.WITHHELD, State.PUBLISHED]
