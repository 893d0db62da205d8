import csv
import io
import zipfile
from contextlib import suppress
from datetime import date

import numpy as np
import openpyxl
from hypothesis import example, given, settings
from hypothesis import strategies as st

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.times import day_number
from shoalcast.logbooks.readers.dates import read_day
from shoalcast.logbooks.readers.headings import read_heading
from shoalcast.logbooks.readers.logbook import read_logbook
from shoalcast.logbooks.readers.numbers import read_catch
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.logbooks.readers.positions import read_positions
from shoalcast.research.habitat.occurrences import read_occurrences

TODAY = date(2024, 6, 1)
HEADER = ["date", "time", "lat", "lon", "catch", "effort"]
GOOD = ["13/09/2021", "05:30", "41.5", "150.25", "12.5", "2"]
PIECES = [*"0123456789 .,:-+/'\"°()NSEWeth²٣年", "12", "2021", "99999", "sep", "pm", "kg", "nan", "inf", " days, "]
scraps = st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=8)


@given(st.integers(1, 180 * 3600 - 1))
def test_a_longitude_is_the_same_float_however_it_is_written(west_seconds):
    degrees, rest = divmod(west_seconds, 3600)
    minutes, seconds = divmod(rest, 60)
    west = west_seconds / 3600
    spellings = [
        -west,
        360 - west,
        f"{-west:.6f}",
        f"{360 - west:.6f}".replace(".", ","),
        f"{west:.8f}° W",
        f"W{degrees:03} {rest / 60:.7f}",
        f"{degrees:03}{rest / 60:010.7f}W",
        f"{degrees}°{minutes}'{seconds}\"W",
        f"{degrees}º {minutes}′ {seconds}″ w",
        f"-{degrees}:{minutes}:{seconds}",
        f"{degrees}-{minutes}-{seconds}W",
    ]
    _, lon = read_positions([41.0] * len(spellings), spellings, read_heading("lat"), read_heading("lon"))
    assert set(lon.values) == {round(-west, 6)}


@given(
    st.integers(0, 10**10), st.integers(0, 4), st.sampled_from(".,"), st.sampled_from(["", " ", "\u202f", "'", None])
)
def test_a_number_is_the_same_however_it_is_grouped(digits, decimals, mark, group):
    value = digits / 10**decimals
    group = ".,".replace(mark, "") if group is None else group
    assert read_catch(f"{value:,.{decimals}f}".translate({ord(","): group, ord("."): mark}), mark, None) == value


@given(st.dates(date(1950, 1, 1), TODAY))
def test_a_date_is_the_same_however_it_is_written(day):
    for order, layouts in (
        (None, ("%Y-%m-%d", "%Y%m%d", "%d-%b-%y", "%A, %B %d, %Y", "%Y-%m-%dT12:00:00-05:00")),
        ("dmy", ("%d.%m.%Y", "%d/%m/%y 23:59")),
        ("mdy", ("%m/%d/%Y", "%m-%d-%y 1:05 AM")),
    ):
        assert {read_day(day.strftime(layout), order, TODAY) for layout in layouts} == {day_number(day)}


def check_read_or_refused(content, rows=None, *, is_sound=False):
    """A reader that refused or rejected everything would pass, so each test also has an example that `is_sound`."""
    try:
        book = read_logbook(content, ImportOptions(), today=TODAY, day_starts=12)
    except ShoalcastError:
        if is_sound:
            raise
        return
    hauls = book.hauls
    if is_sound:
        assert (list(hauls.catch), book.rejected) == ([12.5], [])
    assert ((np.abs(hauls.lat) <= 90) & (np.abs(hauls.lon) <= 180) & (hauls.catch >= 0)).all()
    assert np.isfinite(hauls.catch).all()
    assert (hauls.day <= day_number(TODAY) + 1).all()
    assert rows is None or len(hauls) + len(book.rejected) == rows


@given(st.lists(st.tuples(st.integers(0, len(GOOD) - 1), scraps), max_size=20))
@example([])
def test_every_row_becomes_a_sound_haul_or_a_rejection(changes):
    rows = [GOOD] + [[*GOOD[:place], scrap, *GOOD[place + 1 :]] for place, scrap in changes]
    csv.writer(text := io.StringIO(), delimiter=";").writerows([HEADER, *rows])
    check_read_or_refused(text.getvalue().encode(), len(rows), is_sound=not changes)


@given(st.binary(max_size=60) | scraps.map(str.encode), st.integers(0, 80))
@example(b"", 0)
def test_damaged_text_never_crashes(damage, place):
    content = f"{','.join(HEADER)}\n{','.join(GOOD)}\n".encode()
    check_read_or_refused(content[:place] + damage + content[place:], is_sound=not damage)


HEADINGS = [
    "",
    "Date",
    "Lat",
    "Lon",
    "Catch",
    "Position",
    "Min",
    "Start",
    "Total kg",
    "N/S",
    "t",
    "Year",
    "Month",
    "Day",
]
HEADINGS += ["Species", "Vessel", "Lon (DDMM)", "Lat (DD.MM) S", "Date (yymmdd)", "Probability %", "Unit", "'"]
VALUES = ["", "2021-09-13", "130921", "41", "30", "150.5", "7 O", "S", "t", "cod", "Total", "0.5", "41 150", "R3.9.13"]
headings = st.lists(st.sampled_from(HEADINGS) | scraps, max_size=4)
whole_headers = st.tuples(st.sampled_from([HEADER, ["Lat", "Lon", "Probability"]]), headings).map(
    lambda two: two[0] + two[1]
)
tables = st.lists(
    whole_headers.flatmap(st.permutations)
    | headings
    | st.just(GOOD)
    | st.lists(st.sampled_from(VALUES) | scraps, max_size=8),
    max_size=8,
)


@given(tables, st.sampled_from(",;\t"))
@example([HEADER, GOOD], ";")
@example([["Lat", "Lon", "Probability"], ["41", "150.5", "0.5"]], ";")
def test_any_arrangement_of_headers_and_rows_is_read_or_refused(rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    check_read_or_refused(text.getvalue().encode(), is_sound=rows == [HEADER, GOOD])
    with suppress(ShoalcastError):
        found = read_occurrences(text.getvalue().encode())
        assert found.lat.size
        assert ((np.abs(found.lat) <= 90) & (found.probability >= 0) & (found.probability <= 1)).all()


def saved_workbook():
    book = openpyxl.Workbook()
    book.active.append(HEADER)
    book.active.append([date(2021, 9, 13), 0.25, 41.5, 150.25, 12.5, 2])
    book.active.merge_cells("A2:A3")
    book.save(saved := io.BytesIO())
    return saved.getvalue()


WORKBOOK = saved_workbook()


@settings(max_examples=15)
@given(st.integers(0, len(WORKBOOK) - 1), st.binary(min_size=1, max_size=4))
@example(0, b"")
def test_a_damaged_archive_never_crashes(place, damage):
    check_read_or_refused(WORKBOOK[:place] + damage + WORKBOOK[place + len(damage) :], is_sound=not damage)


@settings(max_examples=15)
@given(st.integers(300, 1100), scraps, st.integers(0, 3))
@example(300, "", 0)
def test_a_damaged_sheet_never_crashes(place, damage, lost):
    with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as source, zipfile.ZipFile(saved := io.BytesIO(), "w") as target:
        for name in source.namelist():
            xml = source.read(name)
            target.writestr(name, xml[:place] + damage.encode() + xml[place + lost :] if "sheet1" in name else xml)
    check_read_or_refused(saved.getvalue(), is_sound=not (damage or lost))
