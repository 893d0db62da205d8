from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cases import SIMULATED, TODAY, add_hauls, at, hauls_of, project_with
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import plain
from shoalcast.core.times import day_number
from shoalcast.ledger import entries as ledger
from shoalcast.logbooks.importing import current_records, import_logbook
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.logbooks.reconcile import reconcile
from shoalcast.logbooks.store import read_records

DAY = TODAY - timedelta(30)


@pytest.fixture
def project(tmp_path, database_url):
    return project_with(tmp_path, SIMULATED.format(bbox=[145, 35, 163, 45], more=""), database_url)


def send(project, *catches, **options):
    rows = "".join(f"{DAY},41.5,150.25,{catch},A\n" for catch in catches)
    content = f"date,lat,lon,catch,vessel\n{rows}".encode()
    result = plain(import_logbook(project, "fish", "log.csv", content, ImportOptions(**options), at(TODAY)))
    return result["imported"], result["duplicates"], result["corrected"]


def test_a_growing_workbook_adds_only_its_new_rows_and_equal_rows_are_separate_hauls(project):
    assert send(project, 5, 5) == (2, 0, 0)
    assert send(project, 5, 5) == (0, 2, 0)
    assert send(project, 7, 5, 5, 5) == (2, 2, 0)
    assert sorted(current_records(project, "fish").catch) == [5, 5, 5, 7]


def test_a_correction_counts_from_its_arrival_and_an_old_file_does_not_undo_it(project):
    send(project, 5, 6)
    assert send(project, 5, 60) == (0, 1, 1)
    assert send(project, 5, 6) == (0, 2, 0)
    with project.db.read() as connection:
        records = read_records(connection, "fish")
    seen = [records.known_on(day_number(day)).catch.tolist() for day in (DAY, DAY + timedelta(1), TODAY)]
    assert seen == [[], [5, 6], [5, 60]]


def test_a_file_read_with_the_wrong_unit_can_be_read_again(project):
    for unit in ("kg", "t", "kg"):
        send(project, 5, catch_unit=unit)
    assert current_records(project, "fish").catch.tolist() == [5]


def test_a_record_that_a_forecast_went_without_counts_from_its_arrival(project):
    with project.db.write("x") as connection:
        for day in (DAY, TODAY - timedelta(1)):
            ledger.record(connection, "fish", day, ledger.State.PUBLISHED, "", at(day))
    add_hauls(project, hauls_of((DAY - timedelta(9), 41, 150, 1, ""), (DAY, 41, 150, 1, "")), at(TODAY))
    records = current_records(project, "fish")
    assert (records.known_from - records.day).tolist() == [1, 30]
    assert records.live.tolist() == [False, True]


def test_values_come_back_exactly(project):
    sent = hauls_of((DAY, 41.123456, -179.999999, 0.1 + 0.2, "Ñ\t'\\N\n", 2.5), (DAY, 1e-7, 150, 0, ""))
    add_hauls(project, sent, at(TODAY))
    for name, column in vars(sent).items():
        np.testing.assert_array_equal(getattr(current_records(project, "fish"), name), column)


haul = st.tuples(st.just(DAY), st.sampled_from([41, 42]), st.just(150), st.integers(0, 3), st.sampled_from("AB"))


@given(held=st.lists(haul, min_size=1, max_size=8), sent=st.lists(haul, min_size=1, max_size=8))
def test_after_an_import_every_row_of_the_file_is_held_and_no_place_loses_a_haul(held, sent):
    changes = reconcile(hauls_of(*held), hauls_of(*sent))
    after = [row for place, row in enumerate(held) if place not in changes.added.values()]
    after += [sent[place] for place in changes.added]
    assert not reconcile(hauls_of(*after), hauls_of(*sent)).added
    for place in {(row[1], row[4]) for row in held + sent}:
        before, in_file, now = (sum((row[1], row[4]) == place for row in rows) for rows in (held, sent, after))
        assert now == max(before, in_file)


def test_a_changed_fishing_day_cannot_double_hauls(project):
    content = f"date,lat,lon,catch\n{DAY} 03:00,41.5,150.25,5\n".encode()
    import_logbook(project, "fish", "log.csv", content, ImportOptions(), at(TODAY))
    config = (project.folder / "shoalcast.toml").read_text() + "day_starts = 12"
    nightly = project_with(project.folder, config, project.database_url)
    with pytest.raises(ShoalcastError, match="day_starts"):
        import_logbook(nightly, "fish", "log.csv", content, ImportOptions(), at(TODAY))
    later = content.replace(b"41.5", b"41.6")
    assert import_logbook(nightly, "fish", "new.csv", later, ImportOptions(), at(TODAY)).imported == 1


def test_a_vessel_is_the_same_after_a_spreadsheet_has_retyped_its_name():
    held, sent = (
        hauls_of(*((TODAY, 41, 150, 5, name) for name in names)) for names in (("O'Brien", "007"), ("O’BRIEN", "7"))
    )
    assert reconcile(held, sent).duplicates == 2


def test_tonnes_among_kilograms_are_refused_until_their_unit_is_stated(project):
    held, tonnes = [1000, 2000, 3000, 4000, 5000], [1, 2, 3, 4, 5]
    send(project, *held)
    for rows in (tonnes, held + tonnes):
        with pytest.raises(ShoalcastError, match=r"3 kg, against 3000 kg.*--catch-unit"):
            send(project, *rows)
    assert current_records(project, "fish").catch.tolist() == held
    assert send(project, *tonnes, catch_unit="t") == (0, 5, 0)
    assert send(project, *held, *tonnes, catch_unit="kg") == (5, 5, 0)
