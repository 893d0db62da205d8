from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from advised import bare_project
from cases import SIMULATED, TODAY, add_hauls, after, at, project_with, shoalcast
from shoalcast.advice.replay import replay_run
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import plain
from shoalcast.ledger import entries as ledger
from shoalcast.logbooks.importing import current_records, import_logbook, list_imports, saved_options
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.logbooks.store import newest_import, read_records
from shoalcast.monitoring.findings import read_track_record
from shoalcast.monitoring.track_record.scoring import update_track_record
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.undoing import undo_import

DAY, NOW = after(-30), at(TODAY)


def logbook(catches):
    """From each vessel's catch."""
    return "date,lat,lon,catch,vessel\n" + "".join(f"{DAY},41.5,150.25,{kg},{who}\n" for who, kg in catches.items())


def send(project, catches, name="log.csv", now=NOW, **options):
    return plain(import_logbook(project, "fish", name, logbook(catches).encode(), ImportOptions(**options), now))


def held(project):
    records = current_records(project, "fish")
    return sorted(zip(records.vessel, records.catch, strict=True))


def every_version(project, through=None):
    with project.db.read() as connection:
        records = read_records(connection, "fish", through=through)
    return sorted(
        zip(records.vessel, records.catch, records.known_from, records.known_until, records.live, strict=True)
    )


def test_an_undo_restores_what_was_corrected_deletes_nothing_and_lets_the_file_in_again(tmp_path, database_url):
    project = bare_project(tmp_path, database_url)
    send(project, {"A": 5})
    right = every_version(project)
    send(project, {"A": 5, "B": 6}, catch_unit="t")
    wrong = every_version(project)
    assert plain(undo_import(project, "fish", 2, NOW))["import_again"] == []
    assert (every_version(project), every_version(project, through=2)) == (right, wrong)
    assert saved_options(project, "fish").catch_unit is None
    send(project, {"A": 5, "B": 6}, catch_unit="t")
    assert every_version(project) == wrong


@pytest.mark.parametrize("live", [False, True])
def test_later_corrections_stand_as_if_the_import_had_never_happened(tmp_path, live):
    projects = with_it, without = bare_project(tmp_path / "with"), bare_project(tmp_path / "without")
    for project in projects:
        with project.db.write("test") as connection:
            for day in (DAY, TODAY) * live:
                ledger.record(connection, "fish", day, ledger.State.PUBLISHED, "", at(day))
        send(project, {"A": 5})
    send(with_it, {"A": 50, "B": 60}, now=at(after(1)))
    for project in projects:
        send(project, {"A": 7, "B": 8}, now=at(after(2)))
    assert plain(undo_import(with_it, "fish", 2, at(after(3))))["import_again"] == []
    assert every_version(with_it) == every_version(without)


files = st.dictionaries(st.sampled_from("ABC"), st.integers(1, 3), min_size=1)


@settings(max_examples=15)
@given(sent=st.lists(files, min_size=2, max_size=5, unique_by=logbook), data=st.data())
def test_after_undos_and_the_files_that_they_ask_for_the_records_are_those_of_the_other_files(sent, data):
    with TemporaryDirectory() as folder:
        project = bare_project(Path(folder))
        for place, catches in enumerate(sent):
            send(project, catches, str(place))
        wrong = data.draw(st.lists(st.sampled_from(range(len(sent))), min_size=1, max_size=2, unique=True))
        again = [plain(undo_import(project, "fish", place + 1, NOW))["import_again"] for place in wrong][-1]
        for entry in again:
            send(project, sent[int(entry["file"])], entry["file"])
        expected = {who: kg for place, one in enumerate(sent) if place not in wrong for who, kg in one.items()}
        assert held(project) == sorted(expected.items())
        assert "import again" not in [entry["state"] for entry in plain(list_imports(project, "fish"))]


def test_the_commands_list_an_import_undo_it_and_say_what_to_send_again(tmp_path):
    project = bare_project(tmp_path)
    send(project, {"A": 5}, "first.csv")
    send(project, {"A": 5, "B": 6}, "second.csv")
    assert "second.csv" in shoalcast(tmp_path, "catch", "undo", "fish", 1)
    listed = shoalcast(tmp_path, "catch", "list", "fish", "--json")
    assert [(entry["import"], entry["state"]) for entry in listed] == [(1, "undone"), (2, "import again")]
    for number, message in ((1, "already undone"), (3, "no import 3")):
        with pytest.raises(ShoalcastError, match=message):
            undo_import(project, "fish", number, NOW)
    undo_import(project, "fish", 2, NOW)
    with project.db.read() as connection:
        assert newest_import(connection, "fish") is None


def test_a_run_that_used_the_import_replays_and_the_next_forgets_it(project):
    right = run_cycle(project, "fish", TODAY, NOW).run
    recent = current_records(project, "fish")[-60:]
    add_hauls(project, replace(recent, lat=recent.lat + 0.01, catch=recent.catch + 1e5), NOW)
    wrong = run_cycle(project, "fish", TODAY, NOW).run
    assert undo_import(project, "fish", 2, NOW).models_trained_since == []
    assert wrong.digest != right.digest == run_cycle(project, "fish", TODAY, NOW).run.digest
    assert all(replay_run(project, "fish", TODAY, revision, NOW).matches for revision in (1, 2, 3))


def test_the_track_record_forgets_an_import_that_as_many_right_records_have_replaced(project):
    run_cycle(project, "fish", TODAY, NOW)
    last, later = current_records(project, "fish")[-60:], at(TODAY + timedelta(2))
    day, vessels = np.full(60, last.day.max() + 2), np.array(list("ABCD") * 15, object)

    def brier_with(catch):
        add_hauls(project, replace(last, day=day, vessel=vessels, catch=catch), later, file=str(catch.sum()))
        update_track_record(project, "fish")
        with project.db.read() as connection:
            return read_track_record(connection, "fish").recent.scores["brier"]

    wrong = brier_with(last.catch * 1000)
    undo_import(project, "fish", 2, later)
    assert brier_with(last.catch) != wrong


def test_an_import_is_listed_with_its_options_and_the_next_file_is_read_alike(tmp_path):
    project = project_with(tmp_path, SIMULATED.format(bbox=[145, 39, 151, 44], more=""))
    options = ImportOptions(where=("kind=Atlantic cod",), sheet=("A", "B"), one_species=True)
    import_logbook(
        project, "fish", "log.csv", b"date,lat,lon,kg,kind\n2021-09-13,41,150,1,Atlantic cod", options, at(TODAY)
    )
    assert (
        plain(list_imports(project, "fish"))[0]["options"]
        == "--where 'kind=Atlantic cod' --sheet A --sheet B --one-species"
    )
    assert saved_options(project, "fish") == options
