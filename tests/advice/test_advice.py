from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import shapely

from advised import NOW, SIGNED, TOMORROW, add_area, bare_project, issue
from cases import TODAY, add_hauls, at, fleet_of, shoalcast
from shoalcast.advice import history, map_layers
from shoalcast.advice.answers import Asked, grounds, point_outlook
from shoalcast.advice.archive.runs import Kind
from shoalcast.advice.past_runs import list_runs
from shoalcast.advice.reach import Boat
from shoalcast.advice.replay import replay_run
from shoalcast.advice.rules.listing import list_rules
from shoalcast.core.arrivals import Arrivals
from shoalcast.core.errors import NotFoundError
from shoalcast.core.field import Field, Period
from shoalcast.core.results import plain
from shoalcast.ocean.fields.series import series_in_use
from shoalcast.ocean.fields.store import store_fields
from shoalcast.operations.amending import set_suspended
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.output_folder import keep_current

FAMILIAR = TODAY - timedelta(15)
"""Soon enough after the test model's records for it to know the season."""
THEN = at(FAMILIAR)
AT_PEAK = shapely.box(149.1, 42.1, 149.4, 42.4)


def found(project, boat=None, **asked):
    return plain(grounds(project, "fish", NOW, Asked(**asked), boat))


def test_a_closure_revises_unexpired_runs_for_its_days_and_the_past_stays(tmp_path, database_url):
    project = bare_project(tmp_path, database_url)
    for back, kind in ((10, Kind.ISSUED), (9, Kind.LATE), (0, Kind.ISSUED)):
        issue(project, TODAY - timedelta(back), kind=kind)
    add_area(project, AT_PEAK, first_day=TOMORROW, last_day=TOMORROW)
    assert add_area(project, AT_PEAK, first_day=TOMORROW, last_day=TOMORROW)["duplicates"] == 1
    page = plain(list_runs(project, "fish", limit=2))
    assert [(run["revision"], run["kind"]) for run in page["runs"]] == [(2, "issued"), (2, "late")]
    assert [run["revision"] for run in plain(list_runs(project, "fish", before=page["next"]))["runs"]] == [1]
    assert [found(project, lead=lead)["grounds"][0]["probability"] for lead in range(3)] == [0.9, 0.675, 0.9]
    assert found(project, as_of=at(TODAY, 7))["grounds"][0]["probability"] == 0.9
    assert "limits_not_checked" not in found(project)["flags"]
    assert plain(list_rules(project, "fish"))["log"][0]["author"] == "ana"
    span = (TODAY - timedelta(8), TOMORROW)
    assert [
        day["probability"] for day in plain(history.point_history(project, "fish", 42.2, 149.2, *span))["days"]
    ] == [
        0.9,
        None,
    ]
    assert [
        day["open_cells"] for day in plain(history.area_history(project, "fish", (149, 42, 150, 43), *span))["days"]
    ] == [
        4,
        3,
    ]
    assert [layer[6][8] for layer in plain(map_layers.layers(project, "fish", NOW, Asked()))["layers"].values()] == [
        None
    ] * 8


def test_a_closure_of_another_sea_does_not_count_as_checking_the_limits(tmp_path):
    issue(project := bare_project(tmp_path))
    assert add_area(project, shapely.box(-125, 35, -124, 36))["outside_region"] == 1
    assert "limits_not_checked" in found(project)["flags"]
    add_area(project, AT_PEAK, last_day=TODAY - timedelta(1))
    assert "limits_not_checked" not in found(project)["flags"]


def test_expired_licences_and_suspensions_close_everything(tmp_path):
    issue(project := bare_project(tmp_path))
    add_area(project, shapely.box(149, 42, 150, 43), licence=True, last_day=TOMORROW)
    assert plain(map_layers.layers(project, "fish", NOW, Asked()))["closed"][6][7:11] == [1, 0, 0, 1]
    assert found(project, lead=1)["grounds"]
    assert not found(project, lead=2)["grounds"] and "no_licence" in found(project)["flags"]
    set_suspended(project, "fish", True, SIGNED)
    assert not found(project)["grounds"] and "spawning" in found(project)["flags"]["suspended"]
    set_suspended(project, "fish", False, SIGNED)
    assert found(project)["grounds"][0]["id"] == "G1"


def test_a_ground_keeps_its_identity_and_a_moved_one_gets_a_new_mark(tmp_path):
    issue(project := bare_project(tmp_path), TODAY - timedelta(1))
    before = found(project)
    assert (before["age_days"], before["lead"], before["valid_date"]) == (1, 2, TOMORROW)
    issue(project, peak=(6, 7))
    old, new = before["grounds"][0], found(project)["grounds"][0]
    assert new["id"] == old["id"] and new["mark_id"] != old["mark_id"]
    assert new["change"]["text"] == "moved 22 nm W" and new["reasons"] == ["18.0 °C"]
    with pytest.raises(NotFoundError, match="covers 2024-09-20"):
        grounds(project, "fish", NOW + timedelta(9), Asked())


def test_grounds_keep_off_the_finer_coast(tmp_path):
    water = np.ones((30, 36), bool)
    water[18:20, 24:26] = False
    issue(project := bare_project(tmp_path), water=water)
    best = found(project)["grounds"][0]
    outline = shapely.geometry.shape(best["outline"])
    assert outline.contains(shapely.Point(best["lon"], best["lat"]))
    assert not outline.intersects(shapely.box(149.01, 42.01, 149.33, 42.33))


def test_a_boat_is_given_the_day_that_it_arrives(tmp_path):
    issue(project := bare_project(tmp_path))
    best = found(project, Boat(39.25, 149.25, speed=4))["grounds"][0]
    assert (best["distance_nm"], best["bearing"], best["hours"], best["lead"]) == (180.1, 0, 45, 2)
    assert found(project, Boat(39.25, 149.25, range_nm=50))["message"] == "Nothing within reach."


def test_any_cells_reasons_are_worked_out_on_demand_from_what_the_run_saw(project):
    run_cycle(project, "fish", FAMILIAR, THEN)
    best = plain(grounds(project, "fish", THEN, Asked()))["grounds"][0]

    def reasons(**asked):
        return plain(point_outlook(project, "fish", best["lat"], best["lon"], THEN, Asked(), **asked))["days"][1][
            "reasons"
        ]

    before = reasons(reasons=True)
    in_favour = [words for words in before if not words.startswith("against: ")]
    assert in_favour and in_favour == best["reasons"][: len(in_favour)] and reasons() is None
    with project.db.write("region") as connection:
        series = series_in_use(connection, project.settings.fishery["fish"].region)["sst"]
        warm = [Field(np.full(series.grid.shape, 30, "f4"), "late", "2", Period.DAY, FAMILIAR - timedelta(1))]
        store_fields(connection, series, warm, 1, Arrivals(FAMILIAR), THEN)
    assert reasons(reasons=True) == before


def test_the_grounds_of_a_revision_have_reasons_too(project):
    run_cycle(project, "fish", FAMILIAR, THEN)
    before = plain(grounds(project, "fish", THEN, Asked()))["grounds"]
    add_area(project, shapely.geometry.shape(before[0]["outline"]), replace(SIGNED, now=THEN))
    after = {
        ground["position"]: ground["reasons"] for ground in plain(grounds(project, "fish", THEN, Asked()))["grounds"]
    }
    kept = {ground["position"]: ground["reasons"] for ground in before if ground["position"] in after}
    assert kept and kept.items() <= after.items()
    assert any(reasons for position, reasons in after.items() if position not in kept)


def test_the_folder_follows_rules_and_season_and_keeps_nothing_stale(tmp_path):
    issue(project := bare_project(tmp_path, more='timezone = "UTC"\noutput = "out"'))
    keep_current(project, "fish", NOW)
    (tmp_path / "out/mine.txt").touch()
    bulletin = tmp_path / f"out/fish_{TOMORROW}.txt"
    written = bulletin.stat().st_mtime_ns
    assert not keep_current(project, "fish", NOW) and bulletin.stat().st_mtime_ns == written
    project = bare_project(tmp_path, more='timezone = "UTC"\noutput = "out"\nseason = [1]')
    assert keep_current(project, "fish", NOW) and "Out of season." in bulletin.read_text()
    keep_current(project, "fish", NOW + timedelta(10))
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["mine.txt"]


def test_sql_views_show_the_standing_advice(tmp_path, postgis_url):
    today, project = datetime.now(UTC).date(), bare_project(tmp_path, postgis_url)
    issue(project, today - timedelta(1), peak=(2, 2))
    issue(project, today)
    add_area(project, AT_PEAK, first_day=today + timedelta(2))
    point = "ST_Point(149.25, 42.25, 4326)"
    with project.db.read() as connection:
        values = connection.exec_driver_sql(
            f"SELECT ST_Value(rast, {point}) FROM current_layers WHERE issue_date = '{today}' ORDER BY lead"
        )
        assert values.scalars().all()[1:3] == [pytest.approx(0.9), None]
        days = connection.exec_driver_sql(
            f"SELECT valid_date FROM current_grounds WHERE ST_Intersects(outline, {point})"
        )
        assert sorted(days.scalars()) == [today, today + timedelta(1)]


def test_replay_survives_revised_fields_later_records_and_settings_and_notices_tampering(project):
    run_cycle(project, "fish", TODAY, NOW)
    with project.db.write("test") as connection:
        series = series_in_use(connection, "sea")
        values = np.full(series["sst"].grid.shape, 12, np.float32)
        revisions = {"sst": Field(values, "a", "2", Period.DAY, TODAY - timedelta(2)), "depth": Field(values, "b", "2")}
        for name, field in revisions.items():
            assert store_fields(connection, series[name], [field], 1, Arrivals(TODAY), NOW)["revised"]
    assert run_cycle(project, "fish", TODAY, NOW).is_new
    add_hauls(project, fleet_of(project, TODAY - timedelta(9), TODAY - timedelta(2), records=50), NOW)
    project = bare_project(project.folder, bbox=(0, 0, 5, 5))
    assert all(replay_run(project, "fish", None, revision, NOW).matches for revision in (1, 2))
    with project.db.write("test") as connection:
        connection.exec_driver_sql("DELETE FROM run_tiles WHERE lead = 3")
    assert "differs" in shoalcast(project.folder, "replay", "fish", fails=True)


def test_a_night_that_reaches_into_a_closure_or_past_a_licence_is_closed(tmp_path):
    issue(project := bare_project(tmp_path))

    def open_leads():
        days = plain(point_outlook(project, "fish", 42.25, 149.25, NOW, Asked()))["days"]
        return [day["lead"] for day in days if day["state"] == "open"]

    add_area(project, AT_PEAK, first_day=TODAY + timedelta(3), last_day=TODAY + timedelta(4))
    add_area(project, shapely.box(148, 41, 150, 43), licence=True, last_day=TODAY + timedelta(8))
    assert open_leads() == [0, 1, 2, 5, 6, 7, 8]
    project = bare_project(tmp_path, more='timezone = "UTC"\nday_starts = 12')
    keep_current(project, "fish", NOW)
    assert open_leads() == [0, 1, 5, 6, 7]


def test_a_run_that_expired_before_a_closure_says_so(tmp_path):
    issue(project := bare_project(tmp_path), TODAY - timedelta(12))
    assert "superseded" not in found(project, lead=1)["flags"]
    add_area(project, AT_PEAK)
    assert "since been closed" in found(project, lead=1)["flags"]["superseded"]
