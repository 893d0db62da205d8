from dataclasses import replace
from datetime import timedelta

from sqlalchemy import func, select

from advised import bare_project, issue
from alerts.fleet import EAST, WEST, fleet_project, forecast, join
from cases import after, at, copy_of
from shoalcast.advice.archive.runs import Kind, find_runs
from shoalcast.advice.replay import replay_run
from shoalcast.alerts.delivery import list_messages
from shoalcast.config.settings import RetentionSettings
from shoalcast.core.results import plain
from shoalcast.db.declaring import whole_schema
from shoalcast.forecast.registry import store as registry
from shoalcast.operations.retention import prune


def counts(project):
    with project.db.read() as connection:
        tables = whole_schema().tables.items()
        return {name: connection.scalar(select(func.count()).select_from(table)) for name, table in tables}


def test_by_default_only_caches_of_retired_models_and_series_go_and_runs_replay(in_service, last_day, tmp_path):
    project, much_later = copy_of(in_service, tmp_path), at(last_day + timedelta(9000))
    before = counts(project)
    assert not any(prune(project, much_later).values())
    with project.db.write("test") as connection:
        old, series = registry.champion(connection, "fish"), whole_schema().tables["series"]
        registry.Checkpoints(connection, old).put("0_old", {})
        new = registry.register(connection, "fish", old.stored_card, {}, much_later)
        registry.promote(connection, new, registry.Action.PROMOTE, "", "admin", much_later)
        sst = connection.execute(select(series).where(series.c.variable == "sst")).one()
        connection.execute(series.insert().values(sst._asdict() | {"id": 99}))
    deleted, left = prune(project, much_later), counts(project)
    assert deleted["checkpoints"] and 0 < deleted["rolling_tiles"] < before["rolling_tiles"]
    assert {name for name in before if left[name] < before[name]} <= {"checkpoints", "rolling_tiles"}
    assert replay_run(project, "fish", last_day, None, much_later).matches


def test_old_runs_go_whole_when_asked_and_a_wrong_clock_cannot_empty_the_archive(tmp_path, database_url):
    project = bare_project(tmp_path, database_url, bbox=(145, 39, 146, 40))
    issue(project, after(-9), kind=Kind.HINDCAST)
    for day in range(32):
        issue(project, after(day))

    def left(now, **settings):
        chosen = project.settings.model_copy(update={"retention": RetentionSettings(**settings)})
        prune(replace(project, settings=chosen), now)
        with project.db.read() as connection:
            return [(run.issue_date - after(0)).days for run in reversed(find_runs(connection, "fish"))]

    assert left(at(after(31)), run_days=30, hindcast_days=41) == [-9, *range(1, 32)]
    assert left(at(after(9000)), hindcast_days=41) == list(range(1, 32))
    assert left(at(after(9000)), run_days=30) == list(range(2, 32))
    assert [counts(project)[name] for name in ("forecasts", "forecast_tiles", "run_tiles")] == [30, 300, 300]


def test_alerts_are_kept_for_as_long_as_the_runs_that_they_told_of(tmp_path):
    join(project := fleet_project(tmp_path, more="[retention]\nrun_days = 30"))
    for day in range(32):
        forecast(project, {WEST if day % 2 else EAST: 0.8}, after(day))
    prune(project, at(after(9000)))
    kept = [row["created_at"].date() for row in plain(list_messages(project, failures=False, limit=99))]
    assert kept == [after(day) for day in range(31, 1, -1)]
