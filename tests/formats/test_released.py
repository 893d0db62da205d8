"""What a released version stored opens whole, is served as it was, and can be carried on from."""

import json

import pytest

from cases import after, at
from formats.stored import HERE, NOW, contents, restored
from served import FISH, client
from shoalcast.advice.archive.runs import find_runs
from shoalcast.advice.replay import replay_run
from shoalcast.forecast.registry.backtesting import backtest_version
from shoalcast.monitoring.track_record.pairs import month_marks, read_months
from shoalcast.monitoring.track_record.scoring import update_track_record
from shoalcast.ocean.ingest import ingest
from shoalcast.operations.issuing.cycle import run_cycle

FORMATS = sorted(path.name for path in HERE.glob("[0-9]*"))
"""A format gets its folder when it is released."""


@pytest.fixture(params=[(one, kind) for one in FORMATS for kind in ("sqlite", "postgis")], ids="-".join)
def released(request, tmp_path):
    """A project built from a format's dump, and what was read from it then."""
    with restored(*request.param, tmp_path) as project:
        yield project, json.loads((HERE / request.param[0] / "contents.json").read_text())


def only_keys_of(expected, found):
    if isinstance(expected, dict):
        return {key: only_keys_of(value, found[key]) for key, value in expected.items()}
    if isinstance(expected, list):
        return [only_keys_of(*pair) for pair in zip(expected, found, strict=True)]
    return found


def test_every_run_model_and_record_is_read_and_the_service_carries_on(released):
    project, expected = released
    assert only_keys_of(expected, contents(project)) == expected
    with project.db.read() as connection:
        runs = find_runs(connection, "fish")
    assert {run.kind for run in runs} == {"issued", "late", "hindcast"} and max(run.revision for run in runs) == 2
    assert {run.about["model_version"] for run in runs} == {1, 2}
    for run in runs:
        assert replay_run(project, "fish", run.issue_date, run.revision, NOW).matches
    ingest(project, "sea", at(after(1)))
    assert run_cycle(project, "fish", after(1), at(after(1))).is_new


def test_an_old_card_is_shown_whole_and_only_to_managers(released):
    project, expected = released
    card, operator = expected["models"][0]["card"], client(project)
    shown = client(project, "manager").get(f"{FISH}/models/1").json()
    assert shown.keys() - card.keys() == {"fishery", "version", "live", "created_at", "promotion_paused", "promotions"}
    assert {key: shown[key] for key in card} == card
    assert operator.get(f"{FISH}/models/1").status_code == 403
    listed = operator.get(f"{FISH}/models").json()[0]
    assert listed.keys() & card.keys() == {"recipe", "learner", "until", "threshold", "beats_baselines", "simulated"}


def test_an_old_track_record_is_served_and_then_scored_again(released):
    project, _ = released
    callers = client(project), client(project, "manager")
    before = [api.get(f"{FISH}/track-record").json()["hindcasts"] for api in callers]
    update_track_record(project, "fish")
    for old, api in zip(before, callers, strict=True):
        new = api.get(f"{FISH}/track-record").json()["hindcasts"]
        assert [group["records"] for group in new["by_lead"]] == [group["records"] for group in old["by_lead"]]
        assert new["own_logbook"] is False
    with project.db.read() as connection:
        assert read_months(connection, "fish", True).keys() == month_marks(connection, "fish", True).keys() != set()
    report = backtest_version(project, "fish", after(-10), after(-4), 1, 1)[1].report
    assert report.baselines["booster"].scores["gain"]
