"""Skill on real logbooks, with default settings, as a user would measure it. docs/skill.md has the figures."""

import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest

from cases import shoalcast
from shoalcast.core.grid import distance_km
from shoalcast.core.ranking import rank_cells
from shoalcast.core.times import day_number
from shoalcast.forecast.daily_maps import daily_maps
from shoalcast.forecast.examples import Examples
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import load_model
from shoalcast.learners.scores import brier_skill
from shoalcast.logbooks.sharing import shared_logbook
from shoalcast.logbooks.store import read_records
from shoalcast.ocean.opening import open_ocean
from shoalcast.project import Project

FLEETS = {
    "mackerel": ("norway", "hauls.csv", "2024-09-10", "2024-09-13", "2024-12-31", "haul"),
    "redfish": ("barents", "hauls.csv", "2018-05-31", "2018-06-03", "2018-12-31", "hour"),
    "scallop": ("shelf", "trips.csv", "2012-12-31", "2013-01-03", "2015-12-31", "day"),
}
TARGETS = {"mackerel": (0.34, 0.60, 0.30), "redfish": (0.09, 0.63, 0.85), "scallop": (0.37, 0.81, 0.68)}
ROUNDING = 0.01
"""Another processor or library version moves a score by up to about this."""


@pytest.fixture(scope="module")
def data(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    for name in ("fleets", "shelf"):
        shutil.copytree(real_data / name, folder / name, copy_function=shutil.copyfile)
    for each in folder.rglob("*/"):
        each.chmod(0o700)
    return folder


@pytest.fixture(scope="module")
def reports(data):
    found = {}
    for name, (region, logbook, until, start, end, _) in FLEETS.items():
        for command in (
            f"ingest {region} --to 2015-12-31",
            f"catch import {name} {logbook}",
            f"train {name} --until {until}",
        ):
            shoalcast(data / "fleets" / name, *command.split())
        found[name] = shoalcast(data / "fleets" / name, "backtest", name, "--from", start, "--to", end, "--json")
    return found


@pytest.mark.parametrize("fleet", FLEETS)
def test_the_forecast_follows_a_real_fleet(reports, fleet):
    report = reports[fleet]
    for score, target in zip(("brier_skill", "auc_within_day", "hit_rate"), TARGETS[fleet], strict=True):
        assert report[score] >= target - ROUNDING, score
    assert all(report["brier_skill"] > each["scores"]["brier_skill"] for each in report["baselines"].values())
    assert 0.75 <= report["range_holds"] <= 0.85
    assert f"per {FLEETS[fleet][-1]}" in report["summary"]


def test_gain_keeps_up_with_going_where_it_was_good_lately(reports):
    assert (
        sum(each["gain"] - each["baselines"]["recent_catches"]["scores"]["gain"] for each in reports.values())
        > -ROUNDING
    )


def test_the_mackerel_grounds_follow_the_fleet_south(reports, data):
    folder = data / "fleets/mackerel"
    shoalcast(folder, "hindcast", "mackerel", "--from", "2024-09-17", "--to", "2024-09-17")
    grounds = shoalcast(folder, "grounds", "mackerel", "--issued", "2024-09-17", "--json")["grounds"]
    assert grounds[0]["lat"] < 60.5 and (grounds[0]["kind"], grounds[-1]["kind"]) == ("proven", "scouting")
    assert grounds[0]["expected_low"] < grounds[0]["expected"] < grounds[0]["expected_high"]


def opened(folder, fishery, region):
    project = Project.open(folder / "shoalcast.toml")
    with project.db.read() as connection:
        model, ocean = (
            load_model(connection, registry.find(connection, fishery)),
            open_ocean(connection, project, region),
        )
        yield (
            model,
            ocean.ocean,
            read_records(connection, fishery),
            shared_logbook(connection, fishery, project.settings.fishery_named(fishery).sharing),
        )


def test_a_first_season_has_grounds_whenever_the_fleet_has_reported(reports, data):
    folder = data / "fleets/scallop"
    (folder / "shoalcast.toml").write_text(
        (folder / "shoalcast.toml").read_text() + '[fishery.first]\nregion = "shelf"'
    )
    trips = pd.read_csv(folder / "trips.csv")
    trips[trips.date.str.startswith("2014")].to_csv(folder / "2014.csv", index=False)
    shoalcast(folder, "catch", "import", "first", "2014.csv", "--catch-column", "scallop_lb")
    shoalcast(folder, "train", "first", "--until", "2014-06-30")
    for model, ocean, _, logbook in opened(folder, "first", "shelf"):
        days = [
            day for day in range(model.until + 1, day_number(date(2015, 1, 7))) if logbook.has_report_within(day, 7)
        ]
        assert len(days) > 170 and day_number(date(2014, 9, 1)) in days
        for outlook, *_ in daily_maps(model, ocean, logbook, days, leads=[1], fished_only=True):
            priority = np.where(outlook["unfamiliar"] == 0, outlook["priority"], np.nan)[0]
            assert len(rank_cells(model.grid, priority, outlook["proven"][0] > 0).peaks) >= 5


def test_the_survey_keeps_its_skill_and_says_nothing_by_where_it_goes(data):
    folder, skills = data / "shelf", []
    shoalcast(folder, "ingest", "shelf")
    for name, column in (("mackerel", "atlantic_mackerel_kg"), ("squid", "longfin_squid_kg")):
        shoalcast(folder, "catch", "import", name, "tows.csv", "--catch-column", column)
        assert shoalcast(folder, "train", name, "--until", "2015-12-31", "--json")["fleet_weight"] == 0
        for model, ocean, records, logbook in opened(folder, name, "shelf"):
            tested = Examples.of(records[records.day > model.until], model.grid, model.sea)
            chance = model.predict(ocean, logbook.records, tested.at_lead(1))["probability"]
            skills.append(brier_skill(model.is_high(tested.records), chance, model.climatology.base_rate))
    assert skills[0] >= 0.218 - ROUNDING and skills[1] >= 0.421 - ROUNDING
    shoalcast(folder, "hindcast", "squid", "--from", "2019-11-11", "--to", "2019-11-11")
    tows = records[np.abs((records.day - day_number(date(2019, 11, 12)) + 182) % 365.25 - 182) < 31]
    grounds = shoalcast(folder, "grounds", "squid", "--issued", "2019-11-11", "--json")["grounds"]
    with_usual = [ground for ground in grounds if ground["usual"] is not None]
    assert with_usual
    for ground in with_usual:
        assert distance_km(ground["lat"], ground["lon"], tows.lat, tows.lon).min() < 80
