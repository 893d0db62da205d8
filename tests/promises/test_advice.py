"""What reaches a boat is in the right place, names its species, and is the same for everyone."""

import io
import json
import subprocess
import sys
from datetime import UTC, datetime

import gpxpy
import numpy as np
import pytest
import shapely
from matplotlib import colormaps
from matplotlib.image import imread

from advised import DATE_LINE, NOW, PACIFIC, TOMORROW, add_area, bare_project, issue
from alerts.conftest import boat, radio  # noqa: F401
from alerts.fleet import EAST, WEST, fleet_project, forecast, join
from cases import TODAY
from served import FISH, client
from shoalcast.advice.answers import Asked, export
from shoalcast.alerts.delivery import send_now


def exported(project, form, **asked):
    return export(project, "fish", form, NOW, Asked(**asked)).content


def marks(project, **asked):
    found = gpxpy.parse(exported(project, "gpx", **asked).decode()).waypoints
    return [(mark.extensions[0].text, mark.name, mark.longitude) for mark in found]


def test_marks_neither_double_nor_collapse_in_a_plotter(tmp_path):
    forecast(project := fleet_project(tmp_path), {WEST: 0.8, EAST: 0.7})
    first, later_day = marks(project), marks(project, lead=2)
    ids = [mark[0] for mark in first]
    assert len(set(ids)) == 5 and [mark[0] for mark in later_day] == ids
    assert len({mark[1] for mark in first + later_day}) == 10 and all(str(TOMORROW) in mark[1] for mark in first)
    forecast(project, {WEST: 0.82, (EAST[0], EAST[1] + 1): 0.7}, hour=7)
    stayed, moved = marks(project)[:2]
    assert stayed == first[0] and moved[1] == first[1][1] and moved[0] not in ids


@pytest.mark.parametrize("bbox", [PACIFIC, DATE_LINE])
def test_the_picture_shows_the_best_cell_in_its_place(tmp_path, bbox):
    issue(project := bare_project(tmp_path, bbox=bbox), peak=(7, 9))
    picture = imread(io.BytesIO(exported(project, "png")))[:, :, :3]
    picture = picture[:, : picture.shape[1] * 71 // 100]

    def centre(chance):
        pixels = np.argwhere(np.abs(picture - colormaps["YlGnBu"](chance)[:3]).max(axis=2) < 0.003)
        return np.median(pixels, axis=0)

    best, land = centre(0.9), np.median(np.argwhere(np.abs(picture * 255 - (217, 203, 168)).max(axis=2) < 1), axis=0)
    up, across = (best - land) * (-1, 1)
    assert up > 0 and up / across == pytest.approx(7 / 9 / np.cos(np.radians(41.5)), rel=0.05)


def test_every_ground_names_its_species_and_is_an_area(tmp_path, radio):  # noqa: F811
    join(project := fleet_project(tmp_path), "radio", bulletin_hour=8)
    forecast(project, {WEST: 0.8, EAST: 0.7})
    send_now(project, NOW)
    features = json.loads(exported(project, "geojson"))["features"]
    assert [feature["properties"]["species"] for feature in features] == ["mackerel"] * 5
    assert all(shapely.geometry.shape(feature["geometry"]).area >= 0.25 for feature in features)
    assert [exported(project, form).count(b"for mackerel:") for form in ("gpx", "kml")] == [5, 5]
    assert [ground["species"] for ground in client(project).get(f"{FISH}/grounds").json()["grounds"]] == [
        "mackerel"
    ] * 5
    assert [letter.get_content().splitlines()[0] for letter in radio.letters] == ["SHOALCAST fish: mackerel"] * 2


def test_a_bulletin_may_say_that_nothing_is_within_reach_and_its_warnings_come_first(tmp_path, boat):  # noqa: F811
    join(project := fleet_project(tmp_path), port="home", range_nm=20, bulletin_hour=8)
    forecast(project, {WEST: 0.8})
    send_now(project, NOW)
    (post,) = boat.take()
    assert post["grounds"] == [] and post["text"].count("Nothing within reach") == 3
    assert post["text"].splitlines()[1] == "! SIMULATED data."


def test_a_bulletin_keeps_to_its_budget_as_it_travels(tmp_path, radio):  # noqa: F811
    join(project := fleet_project(tmp_path), "radio", changes=False, bulletin_hour=8)
    forecast(project, {WEST: 0.8}, flags={"grows threefold": "=" * 1200})
    send_now(project, NOW)
    (letter,) = radio.letters
    assert not letter.is_multipart() and len(letter.get_payload()) <= 2000
    assert letter.get_content().count("41 15.0N 146 15.0E") == 3


def test_advice_and_its_retraction_reach_everyone_at_once_and_both_stay_on_record(tmp_path, boat, radio):  # noqa: F811
    project = fleet_project(tmp_path)
    for destination in ("boat", "radio"):
        join(project, destination)
    forecast(project, {WEST: 0.8})
    operator, manager = client(project), client(project, "manager")
    advised = operator.get(f"{FISH}/grounds").json()["grounds"]
    assert advised == manager.get(f"{FISH}/grounds").json()["grounds"] != []
    send_now(project, NOW)
    add_area(project, shapely.box(145, 39, 151, 44))
    assert [post["type"] for post in boat.posts] == ["change", "cancellation"]
    assert [post["subject"] for post in boat.posts] == [letter["subject"] for letter in radio.letters]
    assert operator.get(f"{FISH}/grounds").json()["grounds"] == []
    assert operator.get(f"{FISH}/grounds", params={"issued": str(TODAY), "revision": 1}).json()["grounds"] == advised


def test_only_its_owner_can_read_what_the_commands_write(tmp_path):
    issue(bare_project(tmp_path, more='output = "advice"'), datetime.now(UTC).date())
    for command in ("suspend fish --reason Quota", "db backup backups", "export fish --format gpx --output out/a.gpx"):
        subprocess.run([sys.executable, "-m", "shoalcast", *command.split()], cwd=tmp_path, umask=0, check=True)
    written = [path for path in tmp_path.rglob("*") if path.name != "shoalcast.toml"]
    assert {path.parent.name for path in written} >= {".shoalcast", "advice", "backups", "out"}
    assert [path for path in written if path.stat().st_mode & 0o077] == []
