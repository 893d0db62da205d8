"""A run is its layers, and every way of reading advice tells what they say."""

import csv
import io
import json
from datetime import UTC, datetime

import gpxpy
import numpy as np
import pytest
import rasterio
import xarray as xr

from advised import NOW, all_layers, bare_project, by_evidence, ground, issue
from cases import TODAY, shoalcast
from served import FISH, client
from shoalcast.advice.answers import Asked, export, grounds
from shoalcast.advice.formats import FORMATS
from shoalcast.advice.grounds import EXPECTED
from shoalcast.advice.kilograms import catch_words
from shoalcast.advice.reach import Boat, within_reach
from shoalcast.core.errors import WithheldError
from shoalcast.core.results import plain

TOP = "about 1,200 kg per hour (410-2,600)"


@pytest.fixture
def project(tmp_path):
    issue(project := bare_project(tmp_path), layers=by_evidence)
    return project


def content(project, form):
    return export(project, "fish", form, NOW, Asked()).content


def test_grounds_are_ranked_by_priority_and_give_their_kind_and_catch(tmp_path, database_url):
    issue(project := bare_project(tmp_path, database_url), layers=by_evidence)
    api = client(project)
    first, second, *_ = api.get(f"{FISH}/grounds").json()["grounds"]
    assert (first["kind"], first["lat"], first["lon"]) == ("proven", 40.25, 146.25)
    assert first["usual"] == pytest.approx(first["probability"] / 2, abs=1e-4) and first["probability"] < 0.3
    offer = {"kind": "scouting", "usual": None, "expected": 1233, "expected_low": 405, "expected_high": 2610}
    assert second.items() >= (offer | {"probability": 0.9, "expected_per": "hour"}).items()
    point = api.get(f"{FISH}/point", params={"lat": second["lat"], "lon": second["lon"]}).json()
    assert point["expected_per"] == "hour" and point["days"][1].items() >= (offer | {"proven": False}).items()


def test_grids_hold_every_shown_layer_in_its_unit_and_never_the_priority(project, tmp_path):
    names = ["probability", "usual", "uncertainty", "unfamiliar", "expected", "expected_low", "expected_high", "proven"]
    answer = client(project).get(f"{FISH}/layers")
    assert answer.json()["layers"]["expected"][6][8] == 1233 and "priority" not in answer.text
    assert answer.json()["legends"][4]["title"] == "Expected catch, kg per hour"
    (tmp_path / "run.nc").write_bytes(content(project, "netcdf"))
    with xr.open_dataset(tmp_path / "run.nc") as file:
        assert set(file.data_vars) == {*names, "crs"} and file.expected.units == "kg h-1"
        assert file.expected_high[1, 6, 8] == pytest.approx(2610)
    with rasterio.open(io.BytesIO(content(project, "geotiff"))) as file:
        assert list(file.descriptions) == names and file.units[4] == "kg per hour"
    rows = list(csv.DictReader(io.StringIO(content(project, "csv").decode())))
    top = max(rows, key=lambda row: float(row["expected"]))
    assert [top[key] for key in ("usual", "proven", "expected_per", "kind")] == ["", "0", "hour", "issued"]
    assert "priority" not in top


def test_words_and_marks_name_scouting_give_kilograms_and_leave_a_blank_usual_out(project):
    proven, scouting = gpxpy.parse(content(project, "gpx").decode()).waypoints[:2]
    assert "Proven" in proven.description and "usually" in proven.description and "scouting" not in proven.name
    assert scouting.name.endswith("scouting") and f"90%, high confidence; {TOP}" in scouting.description
    assert b"#scouting" in content(project, "kml")
    properties = json.loads(content(project, "geojson"))["features"][1]["properties"]
    assert [properties[key] for key in ("kind", "ground_kind", "expected")] == ["issued", "scouting", 1233]
    assert b"149 15.0E scouting 90% high conf, ~1,200 kg/hour (410-2,600)\n" in content(project, "text")
    (line,) = (
        line for line in shoalcast(project.folder, "grounds", "fish", "--issued", TODAY).splitlines() if TOP in line
    )
    assert line.split()[6:9] == ["scouting", "90%", "-"]


def test_sql_tells_the_grounds_kind_from_the_runs(tmp_path, postgis_url):
    issue(project := bare_project(tmp_path, postgis_url), datetime.now(UTC).date(), layers=by_evidence)
    with project.db.read() as connection:
        row = connection.exec_driver_sql("SELECT * FROM current_grounds WHERE lead = 1 AND rank = 2").one()
    assert (row.kind, row.usual, row._fields[-6]) == ("issued", None, "outline")
    assert row[-5:] == ("scouting", 1233, 405, 2610, "hour")


def test_a_run_with_only_a_probability_is_read_everywhere(tmp_path):
    issue(project := bare_project(tmp_path), layers=lambda chance: {"probability": chance})
    api = client(project)
    for route in ("grounds", "layers", "point?lat=42&lon=149", *(f"files/{form}" for form in FORMATS)):
        assert api.get(f"{FISH}/{route}").status_code == 200, route
    assert plain(grounds(project, "fish", NOW, Asked()))["grounds"][0]["confidence"] == "low"


@pytest.mark.parametrize(("name", "value"), [("usual", 1.5), ("expected", -1), ("priority", np.inf), ("proven", 0.5)])
def test_a_layer_out_of_its_range_is_withheld(tmp_path, name, value):
    with pytest.raises(WithheldError, match=name):
        issue(bare_project(tmp_path), layers=lambda chance: all_layers(chance) | {name: np.full_like(chance, value)})


def test_a_change_in_any_layer_is_a_new_revision(tmp_path):
    project = bare_project(tmp_path)
    assert [issue(project).revision for _ in range(2)] == [1, 1]
    assert issue(project, layers=lambda chance: all_layers(chance) | {"expected": chance * 1400}).revision == 2


def test_a_boat_keeps_the_stored_order_and_gets_proven_grounds_of_any_day_first(tmp_path):
    near = ground(id="G1", lead=1, probability=0.3, kind="proven")
    likelier = ground(id="G2", lead=1, rank=2, probability=0.6, kind="proven")
    scouted = ground(id="G3", lead=1, rank=3, probability=0.9, kind="scouting")
    far = ground(id="G4", lead=2, rank=7, lat=43, probability=0.2, kind="proven")
    run = issue(bare_project(tmp_path))
    reached = within_reach({1: [near, likelier, scouted], 2: [far]}, run, Boat(40, 146, speed=5), 0)
    assert [(one.id, one.rank) for one in reached] == [("G1", 1), ("G2", 2), ("G4", 3), ("G3", 4)]


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ((1234.5, 396, 2640), "about 1,200 kg per haul (400-2,600)"),
        ((99_700, 37, 251_000), "about 100,000 kg per haul (0-250,000)"),
        ((12.3, 0.04, 31.5), "about 12 kg per haul (0-32)"),
        ((0.347, 0, 1.04), "about 0.35 kg per haul (0-1)"),
        ((20, None, None), "about 20 kg per haul"),
        ((None, None, None), ""),
    ],
)
def test_kilograms_are_rounded_to_what_they_can_claim(figures, words):
    assert catch_words(ground(**dict(zip(EXPECTED, figures, strict=True))), "haul") == words
