"""One vessel's haul is not another's to see."""

from dataclasses import replace

import numpy as np
import pytest

from cases import TODAY, add_hauls, after, at, copy_of, fleet_of, hauls_of, project_with
from shoalcast.advice.archive.forecasts import read_forecast
from shoalcast.advice.replay import replay_run
from shoalcast.core.grid import distance_km
from shoalcast.forecast.registry import store as registry
from shoalcast.logbooks.importing import current_records
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.training import train_version


@pytest.fixture
def far_from_the_fleet(trained):
    """A place at sea, over 30 nm from every haul of the last month."""
    grid, records = trained.settings.region_of("fish").grid, current_records(trained, "fish")
    lately, (lat, lon) = records[records.day > records.day.max() - 30], grid.centres(np.arange(grid.size))
    apart = np.where(lat < 42, distance_km(lat[:, None], lon[:, None], lately.lat, lately.lon).min(axis=1), 0)
    assert apart.max() > 60
    return lat[apart.argmax()], lon[apart.argmax()]


def forecast_of(project):
    run = run_cycle(project, "fish", TODAY, at(TODAY)).run
    with project.db.read() as connection:
        return read_forecast(connection, run.forecast_id)


def differs(one, other):
    parts = [(one.memory, other.memory), (one.recent_hauls, other.recent_hauls)]
    parts += [(values, other.outlook[name]) for name, values in one.outlook.items()]
    return not all(np.array_equal(*pair, equal_nan=True) for pair in parts) or one.flags != other.flags


def test_a_lone_haul_changes_no_layer_until_two_more_vessels_fish_there(project, tmp_path, far_from_the_fleet):
    without = forecast_of(copy_of(project, tmp_path / "without"))
    for vessel in ("A", "B"):
        add_hauls(project, hauls_of((after(-2), *far_from_the_fleet, 90_000, vessel)), at(TODAY))
        assert not differs(without, forecast_of(project))
    add_hauls(project, hauls_of((after(-2), *far_from_the_fleet, 90_000, "C")), at(TODAY))
    assert differs(without, forecast_of(project))


def test_open_sharing_shows_a_lone_haul_at_once_and_each_run_replays_as_it_was_shared(project, far_from_the_fleet):
    add_hauls(project, hauls_of((after(-2), *far_from_the_fleet, 90_000, "A")), at(TODAY))
    pooled = forecast_of(project)
    project = project_with(project.folder, (project.folder / "shoalcast.toml").read_text() + 'sharing = "open"')
    cell = int(pooled.grid.locate(*far_from_the_fleet))
    assert cell in forecast_of(project).recent_hauls[:, 0] and cell not in pooled.recent_hauls[:, 0]
    assert all(replay_run(project, "fish", TODAY, revision, at(TODAY)).matches for revision in (1, 2))


def test_a_model_learns_nothing_of_a_haul_that_still_waits(project, tmp_path, far_from_the_fleet):
    other, stored = copy_of(project, tmp_path / "other"), []
    add_hauls(other, hauls_of((after(-5), *far_from_the_fleet, 90_000, "A")), at(TODAY))
    for each in (project, other):
        train_version(each, "fish", at(TODAY), "test", learner="lightgbm")
        with each.db.read() as connection:
            stored.append(registry.arrays_of(connection, registry.find(connection, "fish")))
    assert len(stored[0]) > 50
    np.testing.assert_equal(*stored)


def test_two_vessels_first_weeks_are_trained_on_once_their_batch_has_entered(project):
    project = project_with(
        project.folder, (project.folder / "shoalcast.toml").read_text() + '[fishery.pair]\nregion = "sea"'
    )
    hauls = fleet_of(project, after(-110), after(-90), records=60)
    add_hauls(project, replace(hauls, vessel=np.resize(np.array(["A", "B"], object), 60)), at(TODAY), "pair")
    card = train_version(project, "pair", at(TODAY), "test", learner="lightgbm")
    assert card.records + card.records_left_out == 60 and card.records_waiting == 0
