"""Kilograms are given per hour only where the logbook's effort is known to be hours."""

import pytest

from advised import NOW, bare_project
from cases import TODAY, after
from shoalcast.logbooks.importing import import_logbook
from shoalcast.logbooks.readers.logbook import read_logbook
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.logbooks.store import effort_is_timed
from shoalcast.operations.undoing import undo_import


def logbook(header, cell):
    return f"date,lat,lon,catch,{header}\n{after(-30)},41.5,150.25,5,{cell}\n".encode()


@pytest.mark.parametrize(
    ("header", "cell", "timed"),
    [
        ("duration_min", "90", True),
        ("duration_days", "7.5", True),
        ("Effort (h)", "30", True),
        ("soakhours", "48", True),
        ("varighet", "240", True),
        ("effort", "90 min", True),
        ("effort", "1:30", True),
        ("duration", "2.5", True),
        ("soak time", "12", True),
        ("duration", "180", False),
        ("effort", "2.5", False),
        ("duration_min", "", None),
        ("effort", "long", None),
        ("remark", "2", None),
    ],
)
def test_effort_is_in_hours_if_its_header_or_cells_say_so(header, cell, timed):
    assert read_logbook(logbook(header, cell), ImportOptions(), today=TODAY).effort_in_hours is timed


def test_one_standing_import_of_bare_effort_makes_it_untimed(tmp_path, database_url):
    project, said = bare_project(tmp_path, database_url), []

    def note():
        with project.db.read() as connection:
            said.append(effort_is_timed(connection, "fish"))

    for header in ("remark", "hours", "effort"):
        import_logbook(project, "fish", "log.csv", logbook(header, 2), ImportOptions(), NOW)
        note()
    undo_import(project, "fish", 3, NOW)
    note()
    assert said == [False, True, False, True]
