from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import example, given, settings
from hypothesis import strategies as st

from advised import bare_project
from cases import TODAY, add_hauls, after, at, hauls_of
from shoalcast.core.results import plain
from shoalcast.core.times import to_date
from shoalcast.logbooks.current import count_current, page_of_current
from shoalcast.logbooks.importing import current_records
from shoalcast.operations.undoing import undo_import

FIRST, LAST = after(-3), after(-2)
hauls = st.tuples(st.integers(-4, -1), st.sampled_from("AB"))
files = st.lists(st.dictionaries(hauls, st.integers(1, 3), min_size=1), min_size=1, max_size=5)
CORRECTED_THRICE = [{(-2, "A"): kg, (-3, "B"): min(kg, 2)} for kg in (1, 2, 3, 4)]


def check(project, sent, undone):
    for catches in sent:
        rows = ((after(day), 41.5, 150.25, kg, vessel) for (day, vessel), kg in catches.items())
        add_hauls(project, hauls_of(*rows), at(TODAY))
    for number in undone & set(range(1, len(sent) + 1)):
        undo_import(project, "fish", number, at(TODAY))
    records = current_records(project, "fish")
    expected = list(zip(map(to_date, records.day), records.vessel, records.catch, strict=True))
    within = [row for row in expected if FIRST <= row[0] <= LAST]
    with project.db.read() as connection:
        assert count_current(connection, "fish") == (len(expected), expected[-1][0] if expected else None)
        assert count_current(connection, "fish", FIRST, LAST)[0] == len(within)
        assert count_current(connection, "other") == (0, None)
        pages = [plain(page_of_current(connection, "fish", FIRST, LAST, offset, 2)) for offset in (0, 2, 4)]
    assert [(row["date"], row["vessel"], row["catch"]) for page in pages for row in page] == within


@settings(max_examples=15)
@given(sent=files, undone=st.sets(st.integers(1, 5), max_size=3))
@example(sent=CORRECTED_THRICE, undone={3, 4})
def test_counts_and_pages_are_those_of_the_records_that_the_models_read(sent, undone):
    with TemporaryDirectory() as folder:
        check(bare_project(Path(folder)), sent, undone)


def test_a_correction_still_replaces_a_record_when_those_between_them_are_undone(tmp_path, database_url):
    check(bare_project(tmp_path, url=database_url), CORRECTED_THRICE, {2, 3})
