"""A simulated fishery whose first model had only a month of records."""

from dataclasses import replace

import pytest

from cases import SIMULATED, TODAY, add_hauls, after, at, copy_of, fleet_of, project_with
from shoalcast.advice.answers import Asked, grounds
from shoalcast.advice.archive.runs import find_runs
from shoalcast.core.results import plain
from shoalcast.core.times import day_number, to_date
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.versions import promote_version, roll_back
from shoalcast.logbooks.history import undo
from shoalcast.monitoring.challenges import read_challenges
from shoalcast.monitoring.findings import Subject, store_finding
from shoalcast.ocean.ingest import ingest
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.retraining import retrain_if_due
from shoalcast.operations.training import train_version


def configured(project, more):
    config = (project.folder / "shoalcast.toml").read_text()
    return project_with(project.folder, f"{config}\n{more}")


def live(project):
    with project.db.read() as connection:
        return registry.champion(connection, "fish").version


def last_word(project):
    with project.db.read() as connection:
        return plain(read_challenges(connection, "fish"))[0]


def fish(project, first, last, factor=1):
    hauls = fleet_of(project, after(-150), after(-1), records=900)
    hauls = hauls[(hauls.day >= day_number(after(first))) & (hauls.day <= day_number(after(last)))]
    add_hauls(project, replace(hauls, catch=hauls.catch * factor), at(after(last + 1)), file=str(first))


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    project = project_with(tmp_path_factory.mktemp("started"), SIMULATED.format(bbox=[145, 39, 151, 44], more=""))
    ingest(project, "sea", at(TODAY), start=after(-181))
    fish(project, -150, -121)
    train_version(project, "fish", at(after(-120)), "test", learner="lightgbm")
    return project


@pytest.fixture(scope="module")
def challenged(started, tmp_path_factory):
    project = copy_of(started, tmp_path_factory.mktemp("challenged"))
    assert retrain_if_due(project, "fish", at(after(-30))) is None, "there are no new records"
    fish(project, -120, -32)
    assert retrain_if_due(project, "fish", at(after(-31))) is None, "only 89 days have passed"
    assert retrain_if_due(project, "fish", at(after(-30))) == "in shadow"
    return project


@pytest.fixture
def shadowed(challenged, tmp_path):
    return copy_of(challenged, tmp_path)


def test_a_challenger_waits_for_unseen_records_then_passes_the_gate(shadowed):
    assert retrain_if_due(shadowed, "fish", at(after(200))) is None
    fish(shadowed, -31, -1)
    assert retrain_if_due(shadowed, "fish", at(after(-17))) is None
    assert live(shadowed) == 1
    assert retrain_if_due(shadowed, "fish", at(TODAY)) == "promoted", last_word(shadowed)["detail"]
    assert retrain_if_due(shadowed, "fish", at(TODAY)) is None
    assert live(shadowed) == 2
    assert "In shadow its Brier score" in last_word(shadowed)["detail"]
    with shadowed.db.read() as connection:
        assert registry.history(connection, "fish")[-1].action == registry.Action.GATE
        assert not find_runs(connection, "fish")


def test_a_rollback_keeps_a_challenger_from_going_live(shadowed):
    promote_version(shadowed, "fish", 2, "", "test", at(after(-29)))
    roll_back(shadowed, "fish", "", "test", at(after(-29)))
    fish(shadowed, -31, -1)
    assert retrain_if_due(shadowed, "fish", at(TODAY)) == "rejected"
    assert "paused" in last_word(shadowed)["detail"]
    assert live(shadowed) == 1


def test_a_challenger_that_learned_from_an_undone_import_is_dropped(shadowed):
    with shadowed.db.write("test") as connection:
        undo(connection, "fish", 2, at(after(-29)))
    assert retrain_if_due(shadowed, "fish", at(after(-29))) == "rejected"
    assert "undone" in last_word(shadowed)["detail"]


def test_lost_skill_brings_it_forward_and_spoilt_records_do_not_go_live(started, tmp_path):
    project = copy_of(started, tmp_path)
    fish(project, -120, -101, factor=1000)
    assert retrain_if_due(project, "fish", at(after(-99))) is None
    with project.db.write("test") as connection:
        concern = {"key": "k", "kind": "lost_skill", "message": ""}
        span = {"from": str(after(-120)), "to": str(after(-101)), "records": 100}
        lost = span | {"scores": {}, "intervals": {}, "expected_brier_skill": 0.3, "concern": concern}
        store_finding(connection, "fish", Subject.SKILL, {}, lost)
    assert retrain_if_due(project, "fish", at(after(-100))) is None
    assert retrain_if_due(project, "fish", at(after(-99))) == "in shadow"
    fish(project, -100, -81, factor=1000)
    assert retrain_if_due(project, "fish", at(after(-80))) == "rejected"
    assert "check their unit" in last_word(project)["detail"]
    assert (live(project), last_word(project)["cause"]) == (1, "lost skill")
    assert retrain_if_due(project, "fish", at(after(-79))) is None


def test_nothing_is_trained_when_it_is_off(project):
    assert retrain_if_due(configured(project, "retraining.enabled = false"), "fish", at(after(400))) is None


def test_a_failure_is_logged_and_not_tried_again_that_day(project):
    project = configured(project, "retraining.every_days = 1\nthreshold_kg = 1e12")
    stages = [retrain_if_due(project, "fish", moment) for moment in (at(after(1)), at(after(1), 20), at(after(2)))]
    assert stages == ["failed", None, "failed"]
    assert "Too few high" in last_word(project)["detail"]


def test_a_new_fishery_is_advised_from_its_twentieth_haul_and_stops_learning_by_itself(started, tmp_path):
    config = (started.folder / "shoalcast.toml").read_text() + '[fishery.new]\nregion = "sea"\nsharing = "open"'
    project = project_with(copy_of(started, tmp_path).folder, config)
    hauls = fleet_of(project, after(-40), after(-1), records=200)

    def retrained(first, end):
        day = to_date(hauls.day[end - 1] + 1)
        add_hauls(project, hauls[first:end], at(day), "new")
        return retrain_if_due(project, "new", at(day)), day

    assert retrained(0, 19)[0] is None
    stage, day = retrained(19, 20)
    assert stage == "promoted" and run_cycle(project, "new", day, at(day)).is_new
    advice = plain(grounds(project, "new", at(day), Asked()))
    assert "only 20 hauls" in advice["flags"]["learning"] and advice["grounds"][0]["expected"] > 0
    assert retrained(20, 29)[0] is None
    stage, day = retrained(29, 200)
    assert stage == "promoted" and "learning" not in run_cycle(project, "new", day, at(day)).run.flags
