"""Simulated fields that arrive as files, a day at a time."""

from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import event

from cases import TODAY, add_hauls, after, at, copy_of, fleet_of, project_with, shoalcast, write_fields
from served import FISH, client
from shoalcast.core.results import plain
from shoalcast.core.times import day_number
from shoalcast.monitoring.drift.readings import DatedField, read_fields
from shoalcast.monitoring.drift.reference import Reference
from shoalcast.monitoring.drift.tracks import advance
from shoalcast.monitoring.findings import concerns, read_drift
from shoalcast.monitoring.watching import watch
from shoalcast.ocean.ingest import ingest
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.retraining import retrain_if_due
from shoalcast.operations.training import train_version

CONFIG = """
[region.sea]
bbox = [145, 39, 151, 44]
resolution = 1
[region.sea.variables]
sst = { files = "*.nc", forecast = true }
[fishery.fish]
region = "sea"
retraining = { every_days = 1 }
"""


def truth(project, days):
    grid = project.settings.region["sea"].grid
    return SimulatedOcean().values("sst", grid.lats, grid.lons, np.array([day_number(day) for day in days]), None)


def deliver(project, day, values=None, product="sst"):
    """The field for the day before `day`, then the daily check. Returns what is wrong."""
    days = [day - timedelta(1)]
    values = truth(project, days) if values is None else values(truth(project, days))
    write_fields(project.folder / f"{product}-{days[0]}.nc", project.settings.region["sea"].grid, days, values)
    ingest(project, "sea", at(day))
    return wrong(project, day)


def wrong(project, day):
    watch(project, "fish", at(day))
    with project.db.read() as connection:
        return concerns(connection, "fish", day)


def flags(project, day):
    return run_cycle(project, "fish", day, at(day)).run.flags


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = project_with(tmp_path_factory.mktemp("files"), CONFIG.replace(", forecast = true", ""))
    days = [after(-back) for back in range(830, 0, -1)]
    write_fields(project.folder / "sst-2022-01-01.nc", project.settings.region["sea"].grid, days, truth(project, days))
    ingest(project, "sea", at(TODAY))
    add_hauls(project, fleet_of(project, after(-800), after(-1), records=500), at(TODAY))
    train_version(project, "fish", at(TODAY), "test", until=after(-60), recipe="paper", learner="lightgbm")
    return project


@pytest.fixture
def fed(original, tmp_path):
    return copy_of(original, tmp_path)


def test_a_sound_feed_is_reported_with_its_forecasts_and_gaps(fed):
    assert "feed_fault" not in flags(fed, TODAY)
    assert deliver(fed, after(4)) == []
    with fed.db.read() as connection:
        drift = plain(read_drift(connection, "fish"))
    assert drift["inputs"][0]["missing"] == pytest.approx(3 / 29, abs=0.001)
    assert (drift["inputs"][0]["state"], drift["predictions"]["state"]) == ("usual", "usual")
    assert 0 <= drift["unfamiliar"] < 0.5
    assert "concerns: none" in shoalcast(fed.folder, "drift", "fish")


def test_a_step_flags_the_map_keeps_its_key_and_ends_when_corrected(fed):
    (first,) = deliver(fed, after(1), lambda values: values + 2)
    assert first.kind == "feed_fault"
    assert client(fed).get(f"{FISH}/drift").json()["concerns"] == [{"kind": first.kind, "message": first.message}]
    assert "stepped by +" in flags(fed, after(1))["feed_fault"]
    assert deliver(fed, after(2), lambda values: values + 2) == [first]
    assert retrain_if_due(fed, "fish", at(after(2))) is None
    deliver(fed, after(1))
    assert deliver(fed, after(2)) == []
    assert "feed_fault" not in flags(fed, after(2))


def test_a_run_is_flagged_before_any_check_has_seen_the_fault(fed):
    write_fields(fed.folder / "sst-2024-09-10.nc", fed.settings.region["sea"].grid, [TODAY], truth(fed, [TODAY]) - 2)
    ingest(fed, "sea", at(after(1)))
    assert "feed_fault" in flags(fed, after(1))
    assert "feed_fault" not in run_cycle(fed, "fish", TODAY, at(after(1))).run.flags


@pytest.mark.parametrize("step", [0, 3])
def test_a_step_in_the_sources_own_forecast_flags_the_map(fed, step):
    project, days = project_with(fed.folder, CONFIG), [after(lead) for lead in range(10)]
    write_fields(fed.folder / "ahead.nc", fed.settings.region["sea"].grid, days, truth(fed, days) + step)
    assert ingest(project, "sea", at(TODAY))["sst"].counts["forecasts"]
    assert ("feed_fault" in flags(project, TODAY)) == bool(step)


def test_a_step_at_a_product_change_is_named_and_a_smooth_change_is_not(fed):
    assert deliver(fed, after(1), product="v2") == []
    (concern,) = deliver(fed, after(2), lambda values: values + 2, product="v3")
    assert "at a product change (v2-*.nc to v3-*.nc)" in concern.message


def test_a_frozen_feed_is_caught(fed):
    stuck = truth(fed, [after(-1)])
    deliver(fed, after(1), lambda values: stuck)
    (concern,) = deliver(fed, after(2), lambda values: stuck)
    assert f"frozen since {TODAY}" in concern.message
    assert deliver(fed, after(3)) == []


def test_fields_refused_for_their_units_are_one_fault(fed):
    (first,), (second,) = (deliver(fed, after(day), lambda values: values * 1.8 + 32) for day in (1, 2))
    assert (first.kind, first.key) == ("feed_fault", second.key)
    assert "changed units" in first.message
    assert deliver(fed, after(3)) == []


def test_a_check_with_nothing_new_reads_no_field_and_writes_nothing(fed):
    flags(fed, TODAY)
    wrong(fed, TODAY)
    statements = []
    event.listen(fed.db.engine, "before_cursor_execute", lambda *given: statements.append(given[2]))
    watch(fed, "fish", at(TODAY, 10))
    assert statements
    assert not [one for one in statements if "tiles" in one or "catches" in one or one.startswith(("INS", "DEL"))]


def test_mistakes_are_named(fed):
    assert "no fields from" in shoalcast(
        fed.folder, "drift", "fish", "--from", "2001-01-01", "--to", "2001-02-01", fails=True
    )


def final_track(variable, stack):
    readings = list(read_fields(variable, (DatedField(day, 0, "", values) for day, values in enumerate(stack))))
    track, reference = None, Reference.fit(readings[:150])
    for reading in readings[150:]:
        track = advance(track, reading, reference, 149)
    return track


@given(st.integers(0, 99), st.sampled_from([("chl", 1000), ("chl", 0.1), ("u", 100), ("o2", 1 / 44.66)]))
def test_a_factor_is_a_fault_under_cloud_whatever_the_mean(seed, change):
    random, (variable, factor) = np.random.default_rng(seed), change
    stack = random.normal(size=200) + 0.2 * random.normal(size=(160, 200))
    stack = np.where(random.random(stack.shape) < 0.3, np.nan, stack if variable == "u" else np.exp(stack / 2))
    assert final_track(variable, stack).fault is None
    stack[155:] *= factor
    assert final_track(variable, stack).fault.since == 155


def test_a_weekly_product_is_frozen_only_when_it_misses_its_week():
    weeks = np.random.default_rng(0).normal(size=(25, 50))
    assert final_track("sst", weeks.repeat(7, axis=0)).fault is None
    assert final_track("sst", weeks.repeat([7] * 24 + [10], axis=0)).fault.cause == "frozen"
