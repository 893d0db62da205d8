"""The daemon's decisions, on a driven clock."""

import logging
import os
import sys

import pytest

from cases import SIMULATED, TODAY, after, at, project_with
from shoalcast.advice.archive.runs import find_runs
from shoalcast.core.results import plain
from shoalcast.ledger import entries as ledger
from shoalcast.logbooks.importing import current_records, import_logbook, list_imports
from shoalcast.logbooks.inbox import empty_inbox, held_logbooks
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.operations.daemon_steps import fetch_fields, update_fishery
from shoalcast.operations.status import project_status


def wake(project, day, hour=9, *, source_day=None):
    fetch_fields(project, "sea", at(after(day if source_day is None else source_day), hour))
    for fishery in project.settings.fishery:
        update_fishery(project, fishery, at(after(day), hour))


def states(project, fishery="fish"):
    with project.db.read() as connection:
        return {
            (e.issue_date - TODAY).days: e.state for e in ledger.entries(connection, fishery, after(-99), after(999))
        }


def runs(project):
    """Day, revision, kind and whether degraded, in order of publishing."""
    with project.db.read() as connection:
        found = sorted(find_runs(connection, "fish"), key=lambda run: run.id)
    return [((run.issue_date - TODAY).days, run.revision, run.kind, "degraded" in run.flags) for run in found]


def with_settings(project, more):
    return project_with(project.folder, (project.folder / "shoalcast.toml").read_text() + more)


def test_it_waits_for_late_inputs_degrades_at_the_deadline_and_revises_when_they_come(project):
    wake(project, 0)
    wake(project, 1, 13, source_day=0)
    assert states(project) == {0: "published", 1: "waiting"}
    for hour in (14, 15):
        wake(project, 1, hour, source_day=0)
    for hour in (16, 17):
        wake(project, 1, hour)
    assert runs(project) == [(0, 1, "issued", False), (1, 1, "issued", True), (1, 2, "issued", False)]
    assert states(project)[1] == "published"


def test_an_outage_gives_degraded_runs_and_then_none(project):
    for day in range(9):
        wake(project, day, 15, source_day=0)
    assert list(states(project).values()) == ["published", *["degraded"] * 6, "withheld", "withheld"]


def test_after_downtime_today_comes_first_and_the_gap_is_marked_late(project):
    wake(project, 0)
    wake(project, 3)
    assert [run[::2] for run in runs(project)] == [(0, "issued"), (3, "issued"), (1, "late"), (2, "late")]


def test_a_day_that_was_still_waiting_when_the_daemon_stopped_is_filled_in_and_shown_as_late(project):
    wake(project, 0)
    wake(project, 1, source_day=0)
    wake(project, 2)
    days = project_status(project, at(after(2)), 3).fisheries["fish"].model_dump()["days"]
    assert [day["on_time"] for day in days] == [True, False, True]
    assert runs(project)[-1] == (1, 1, "late", True)


def test_a_missed_day_that_the_sources_have_not_reached_is_not_filled_in(project):
    project = with_settings(project, "season = [9]\n")
    wake(project, 0)
    wake(project, 21, source_day=0)
    assert (len(runs(project)), states(project)[1], states(project)[21]) == (1, "withheld", "out of season")


@pytest.mark.parametrize("jump", [3, 400])
def test_a_clock_that_jumps_ahead_publishes_nothing_and_does_no_lasting_harm(project, jump):
    wake(project, 0)
    for day in (jump, jump + 1):
        wake(project, day, 15, source_day=0)
    assert len(runs(project)) == 1
    for day in (1, 2, 3):
        wake(project, day)
    assert runs(project) == [(day, 1, "issued", False) for day in range(4)]


def test_fields_are_kept_up_out_of_season_and_without_a_model(project):
    project = with_settings(project, 'season = [1]\n[fishery.new]\nregion = "sea"\n')
    wake(project, 2)
    assert (states(project), states(project, "new"), runs(project)) == ({2: "out of season"}, {2: "no model"}, [])
    assert project_status(project, at(after(2)), 7).regions["sea"]["sst"].last == after(1)


def test_a_fishery_that_crashes_is_recorded_and_tried_again(project, caplog):
    with project.db.write("test") as connection:
        arrays = connection.exec_driver_sql("SELECT arrays FROM models").scalar()
        connection.exec_driver_sql("UPDATE models SET arrays = x'00'")
    project = with_settings(project, '[fishery.next]\nregion = "sea"\n')
    wake(project, 0)
    assert (states(project), states(project, "next")) == ({0: "failed"}, {0: "no model"})
    assert "run_crashed" in [record.action for record in caplog.records if record.levelno == logging.ERROR]
    with project.db.write("test") as connection:
        connection.exec_driver_sql("UPDATE models SET arrays = ?", (arrays,))
    wake(project, 0, 10)
    assert states(project) == {0: "published"}


def test_dropped_logbooks_use_the_saved_settings_and_doubtful_ones_are_held(project):
    def logbook(first, lat=41.5, tonnes=20):
        rows = "".join(
            f"0{day}/09/2024;{lat};{149 + n / 100};{tonnes}\n" for day in (3, 4) for n in range(first, first + 5)
        )
        return f"when;lat;lon;got\n{rows}".encode()

    project = with_settings(project, 'inbox = "inbox"\n')
    options = ImportOptions(date_column="when", catch_column="got", catch_unit="t", date_order="dmy")
    import_logbook(project, "fish", "first.csv", logbook(0), options, at(TODAY))
    before, inbox = len(current_records(project, "fish")), project.folder / "inbox"
    inbox.mkdir()
    dropped = {"good.csv": logbook(5), "kg.csv": logbook(10, tonnes=20000), "south.csv": logbook(15, lat=-41.5)}
    for name, content in (dropped | {"photo.csv": b"\x89PNG\0\0", "writing.csv": logbook(20)}).items():
        (inbox / name).write_bytes(content)
    os.utime(inbox / "writing.csv", (at(TODAY).timestamp(),) * 2)
    wake(project, 0)
    assert len(current_records(project, "fish")) == before + 10
    assert [file.name for file in inbox.glob("*.csv")] == ["writing.csv"]
    held = {name.partition("-")[2]: reason for name, reason in held_logbooks(project, "fish").items()}
    assert held.keys() == {"kg.csv", "south.csv", "photo.csv"}
    assert "units" in held["kg.csv"]
    assert "outside the region" in held["south.csv"]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such names")
def test_a_file_name_in_another_code_page_does_not_block_the_inbox(tmp_path):
    project = project_with(tmp_path, SIMULATED.format(bbox=[145, 39, 151, 44], more='inbox = "inbox"'))
    (inbox := tmp_path / "inbox").mkdir()
    for name, content in {"日.csv": b"date,lat,lon,catch\n2024-09-01,41,149,5\n", "月.csv": b"?"}.items():
        (inbox / os.fsdecode(name.encode("gbk"))).write_bytes(content)
    empty_inbox(project, "fish", at(TODAY))
    assert [entry["file"] for entry in plain(list_imports(project, "fish"))] == [r"\xc8\xd5.csv"]
    assert [name.partition("-")[2] for name in held_logbooks(project, "fish")] == [r"\xd4\xc2.csv"]


def test_a_logbook_that_is_replaced_while_it_is_imported_is_read_again(tmp_path, monkeypatch):
    project = project_with(tmp_path, SIMULATED.format(bbox=[145, 39, 151, 44], more='inbox = "inbox"'))
    (tmp_path / "inbox").mkdir()
    (file := tmp_path / "inbox" / "trip.csv").write_text(first := "date,lat,lon,catch\n2024-09-01,41,149,5\n")

    def import_as_another_arrives(*arguments, **options):
        monkeypatch.undo()
        file.write_text(f"{first}2024-09-02,42,148,7\n")
        return import_logbook(*arguments, **options)

    monkeypatch.setattr("shoalcast.logbooks.inbox.import_logbook", import_as_another_arrives)
    for _ in range(2):
        empty_inbox(project, "fish", at(TODAY))
    assert current_records(project, "fish").catch.tolist() == [5, 7]
    assert not file.exists()
