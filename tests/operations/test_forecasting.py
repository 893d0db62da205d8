"""The invariants of a daily run, on a small simulated fishery."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from cases import TODAY, add_hauls, after, at, copy_of, fleet_of, project_with, trained_project
from shoalcast.advice import publishing
from shoalcast.advice.answers import Asked, grounds
from shoalcast.advice.archive.runs import find_run, find_runs, read_probability
from shoalcast.advice.replay import replay_run
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.times import day_number
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.backtesting import backtest_version
from shoalcast.forecast.registry.tables import checkpoints
from shoalcast.forecast.registry.versions import describe_version, promote_version, roll_back
from shoalcast.ledger.entries import State
from shoalcast.logbooks.importing import current_records
from shoalcast.logbooks.tables import catches
from shoalcast.ocean.ingest import ingest
from shoalcast.ocean.tables import field_tiles, fields, rolling_tiles
from shoalcast.operations.amending import Signature, set_suspended
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.issuing.forecasting import Forecaster
from shoalcast.operations.training import train_version


@pytest.fixture(scope="module")
def lived_in(trained, tmp_path_factory):
    """Twelve more days, with each day's forecast fields, late logbooks, and corrections old and new."""
    project = copy_of(trained, tmp_path_factory.mktemp("lived_in"))
    old, later = current_records(project, "fish"), fleet_of(project, TODAY, after(11), records=60)
    for day in range(13):
        ingest(project, "sea", at(after(day)))
        run_cycle(project, "fish", after(day), at(after(day)))
        if day % 3 == 2:
            add_hauls(project, later[later.day < day_number(after(day))], at(after(day)))
            add_hauls(project, replace(wrong := old[day::150], catch=wrong.catch + 9000), at(after(day)))
    return project


def forecast_on(connection, project, day):
    forecaster = Forecaster(connection, project, registry.serving(connection, "fish", day), day)
    return next(forecaster.forecasts({day: forecaster.inputs(day)}))


@settings(max_examples=8)
@given(day=st.integers(-20, 12).map(after))
def test_deleting_all_that_was_not_yet_known_leaves_the_forecast_bit_for_bit_the_same(lived_in, day):
    with lived_in.db.write("test") as connection:
        before = forecast_on(connection, lived_in, day)
        unknown = select(fields.c.id).where(fields.c.known_on > day)
        connection.execute(field_tiles.delete().where(field_tiles.c.field_id.in_(unknown)))
        deleted = connection.execute(fields.delete().where(fields.c.known_on > day)).rowcount
        deleted += connection.execute(catches.delete().where(catches.c.known_on > day)).rowcount
        connection.execute(rolling_tiles.delete())
        connection.execute(checkpoints.delete())
        again = forecast_on(connection, lived_in, day)
        connection.rollback()
    assert bool(deleted) == (day < after(12))
    assert again.outlook["probability"].tobytes() == before.outlook["probability"].tobytes()
    assert again.flags == before.flags


def test_new_logbooks_change_the_forecast_without_retraining(project):
    first = run_cycle(project, "fish", TODAY, at(TODAY))
    recent = fleet_of(project, after(-3), after(-1), records=40)
    add_hauls(project, replace(recent, catch=recent.catch + 1e6), at(TODAY))
    second = run_cycle(project, "fish", TODAY, at(TODAY, 10))
    with project.db.read() as connection:
        before, now = (np.nanmean(read_probability(connection, one.run)) for one in (first, second))
    assert (second.run.revision, now > before) == (2, True)


def test_a_backtest_scores_a_record_as_the_run_did(project):
    run = run_cycle(project, "fish", after(-8), at(TODAY)).run
    with project.db.write("test") as connection, pytest.MonkeyPatch.context() as patch:
        patch.setattr("shoalcast.ocean.sources.simulated.source.SimulatedSource.has_forecast", False)
        layer = read_probability(connection, run, [3])[0]
        result = backtest_version(project, "fish", after(-5), after(-5), 3, None)[1]
    cells = run.grid.locate(result.records.lat, result.records.lon)
    assert len(cells)
    np.testing.assert_allclose(result.probability, layer.ravel()[cells], atol=1e-6)


def test_two_runs_at_once_publish_once(tmp_path, database_url):
    project = trained_project(tmp_path, database_url)
    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(lambda _: run_cycle(project, "fish", TODAY, at(TODAY)), range(3)))
    assert sorted(outcome.is_new for outcome in outcomes) == [False, False, True]
    assert "simulated" in outcomes[0].run.flags


def test_a_failure_while_publishing_leaves_nothing(project, monkeypatch):
    monkeypatch.setattr(publishing, "write_rasters", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run_cycle(project, "fish", TODAY, at(TODAY))
    with project.db.read() as connection:
        assert not find_runs(connection, "fish")


def test_a_late_run_does_not_displace_what_was_issued(project):
    issued = run_cycle(project, "fish", TODAY, at(TODAY)).run
    train_version(project, "fish", at(after(1)), "test", until=after(-2), learner="lightgbm")
    late = run_cycle(project, "fish", TODAY, at(after(1)), model=2).run
    with project.db.read() as connection:
        assert find_run(connection, "fish", TODAY, None, after(1)).id == issued.id
    assert (late.revision, late.kind, "late" in late.flags) == (2, "late", True)


def test_stale_inputs_are_flagged_and_then_withheld(project):
    stale, too_old = (run_cycle(project, "fish", after(day), at(after(day))) for day in (2, 7))
    assert (stale.state, too_old.state, too_old.run) == (State.DEGRADED, State.WITHHELD, None)
    assert "3 days old" in stale.run.flags["degraded"]
    assert "8 days old" in too_old.detail


@pytest.mark.parametrize(("day", "said"), [(-21, "has seen that day's future"), (1, "in the future")])
def test_a_run_is_refused_before_the_cut_off_and_after_today(project, day, said):
    with pytest.raises(ShoalcastError, match=said):
        run_cycle(project, "fish", after(day), at(TODAY))


def test_a_retrain_keeps_the_threshold_and_a_rollback_pauses_promotion(project):
    def retrain():
        return train_version(project, "fish", at(TODAY), "test", learner="lightgbm")

    assert retrain().threshold == describe_version(project, "fish", 1).threshold
    promote_version(project, "fish", 2, "newer", "admin", at(TODAY))
    assert roll_back(project, "fish", "odd maps", "admin", at(TODAY)).live == 1
    third = retrain()
    assert (third.live, "paused" in third.reason) == (False, True)
    live = describe_version(project, "fish", None)
    assert (live.version, live.promotions[-1].reason, live.promotions[-1].author) == (
        1,
        "odd maps",
        "admin",
    )
    with pytest.raises(ShoalcastError, match="no earlier live model"):
        roll_back(project, "fish", "", "admin", at(TODAY))


def test_a_model_does_not_serve_on_fields_that_replaced_its_own(project):
    config = (project.folder / "shoalcast.toml").read_text().replace("0.5", "1")
    coarser = project_with(project.folder, config)
    ingest(coarser, "sea", at(TODAY), start=after(-231), on_change="replace")
    with pytest.raises(ShoalcastError, match="was loaded afresh"):
        run_cycle(coarser, "fish", TODAY, at(TODAY))
    assert train_version(coarser, "fish", at(TODAY), "test", learner="lightgbm").live
    assert run_cycle(coarser, "fish", TODAY, at(TODAY)).run.grid.resolution == 1


def test_after_starting_variables_afresh_old_runs_replay_and_the_model_asks_for_retraining(project):
    run_cycle(project, "fish", TODAY, at(TODAY))
    counts = {
        name: one.counts["stored"] for name, one in ingest(project, "sea", at(TODAY), afresh=["sst", "depth"]).items()
    }
    assert counts == {"sst": 231, "chl": 0, "depth": 1}
    assert replay_run(project, "fish", TODAY, None, at(TODAY)).matches
    with pytest.raises(ShoalcastError, match=r"before sst, depth, depth.* Run `shoalcast train fish`"):
        run_cycle(project, "fish", TODAY, at(TODAY))


def test_a_raised_latency_holds_for_stored_history_and_earlier_runs_still_replay(project):
    config = (project.folder / "shoalcast.toml").read_text().replace("true", "true, latency_days = 3")
    run_cycle(project, "fish", after(-5), at(TODAY))
    slower = project_with(project.folder, config)
    run_cycle(slower, "fish", after(-5), at(TODAY))
    with slower.db.read() as connection:
        assert forecast_on(connection, slower, after(-5)).inputs["variables"]["sst"]["age_days"] == 3
    assert all(replay_run(slower, "fish", after(-5), revision, at(TODAY)).matches for revision in (1, 2))


def test_a_backtest_waits_for_logbooks_as_long_as_the_model_was_trained_to(project):
    slow = project_with(project.folder, (project.folder / "shoalcast.toml").read_text() + "reporting_delay_days = 9")
    train_version(slow, "fish", at(TODAY), "test", until=after(-20), learner="lightgbm")

    def scores():
        return backtest_version(slow, "fish", after(-5), after(-1), 1, None)[1].probability.tolist()

    before = scores()
    unreported = fleet_of(project, after(-10), after(-6), records=40)
    add_hauls(slow, replace(unreported, catch=unreported.catch + 1e6), at(TODAY))
    assert scores() == before


def test_an_older_revision_says_that_it_was_replaced(project):
    run_cycle(project, "fish", TODAY, at(TODAY))
    set_suspended(project, "fish", True, Signature("admin", at(TODAY, 10), "Quota reached"))
    flags = [grounds(project, "fish", at(TODAY, 11), Asked(revision=number)).flags for number in (1, 2)]
    assert ["superseded" in each for each in flags] == [True, False]
