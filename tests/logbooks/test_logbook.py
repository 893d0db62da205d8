from datetime import date, datetime, time
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from typed_logbooks import HAUL, HEADER, dated, days, read, rows, weighed, workbook


def test_the_hand_typed_sample_gives_its_three_hauls_and_three_reasons(real_data):
    book = read((real_data / "logbooks/typed-by-hand.csv").read_bytes())
    assert rows(book) == [
        ("2021-09-13", 41.5, 150.25, 12_500),
        ("2021-09-14", 41.75, 151, 0),
        ("2021-09-15", 42.25, 152.75, 1_204_500),
    ]
    assert list(book.hauls.vessel) == ["A-1", "A-1", "Ñ-2"]
    assert [each.line for each in book.rejected] == [9, 10, 11]
    assert all(word in each.reason for word, each in zip(("no catch", "swapped", "total"), book.rejected, strict=True))


@pytest.mark.parametrize("named", [False, True])
def test_the_norwegian_logbook_gives_its_cod(real_data, named):
    content = (real_data / "logbooks/norway-ers.csv").read_bytes()
    names = {"date": "Startdato", "lat": "Startposisjon bredde", "lon": "Startposisjon lengde", "catch": "Rundvekt"}
    options = {f"{role}_column": name for role, name in names.items() if named}
    book = read(content, where=("Art FAO (kode)=COD",), **options)
    assert (len(book.hauls), book.hauls.catch.sum(), book.filtered, book.rejected) == (17, 104_491, 82, [])
    assert set(days(book)) == {"2020-12-31", "2021-01-01"}
    assert names.items() <= book.columns.items()
    with pytest.raises(ShoalcastError, match=r"several species.*--where"):
        read(content, **options)


def test_the_survey_needs_its_species_named(real_data):
    content = (real_data / "shelf/tows.csv").read_bytes()
    with pytest.raises(ShoalcastError, match=r"butterfish_kg.*longfin_squid_kg.*--catch-column"):
        read(content)
    hauls = read(content, catch_column="longfin_squid_kg").hauls
    assert len(hauls) == 13_101
    assert all(hauls.vessel)


@pytest.mark.parametrize(
    "text",
    [
        "Date,LATITUDE , Longitude,Catch (kg)\r\n2021-09-13,41.5,-70.25,1250.5\r\n",
        'date,lat,lon,catch\r2021-09-13,"41,5","-70,25","1.250,5"\r',
        "date\tlat\tlon\tweight\n13/9/21\t41,5\t289,75\t1 250,5\n",
        "date|lat|lon|catch_t\n13 Sep 2021|41.5|−70.25|1.2505\n",
        "date  lat  lon  catch\n20210913  41.5  70.25-  1250.5\n",
        "sep=;\nLog, autumn, 2021\n\n;;Date;Lat;Long;Catch, kg\n\n;;13.09.2021;41,5;(70,25);1250,5\n",
        "date,lat,lon,catch\nUTC,degrees_north,degrees_west,t\n2021-09-13T05:00:00Z,41.5,70.25,1.2505\n",
        "Year,Month,Day,Lat (°N),Lon (°W),CatchKg\n2021,9,13,41.5,70.25,1250.5\n",
        "date,lat,N/S,lon,E/W,catch,unit\n2021-09-13,41.5,N,70.25,W,1.2505,t\n",
        "date,lat deg,lat min,,lon deg,lon min,,catch\n2021-09-13,41,30,N,70,15,W,1250.5\n",
        "date,Lat°,Lat',Lon° W,Lon',catch\n2021-09-13,41,30,70,15,1250.5\n",
        "date,T,Lat (DD.MM),Lon W (DD.MM),Catch per haul (kg)\n2021-09-13,18,41.3,70.15,1250.5\n",
        "date;position;catch\n2021-09-13;41°30'N 70°15'W;1,2505 t\n",
        'date,position,catch\n2021-09-13,"41.5, -70.25",1250.5\n',
        "EndDate,EndLat,EndLon,StartDate,StartLat,StartLon,Catch\n2021-09-14,1,2,2021-09-13,41.5,-70.25,1250.5\n",
        "Trip start date,Date of catch,Lat,Lon,Catch (boxes),Fuel (t),Squid (kg)\n"
        "2021-09-01,2021-09-13,41.5,-70.25,3,4,1250.5\n",
        "date,lat,lon,Short-finned squid kg\n2021-09-13,41.5,-70.25,1250.5\n",
        "Fecha;Latitud;Longitud;Captura (kg)\n13 de septiembre de 2021;41,5 N;70,25 O;1250,5\n",
        "Date de pêche;Latitude;Longitude;Poids (tonnes)\n13 sept. 2021;41,5;-70,25;1,2505\n",
        "作业日期,纬度,经度,渔获量（吨）\n2021年9月13日,北纬41度30分,西经70度15分,1.2505\n",
        "Дата;Широта;Долгота, з.д.;Улов, т\n13 сентября 2021;41,5;70,25;1,2505\n",
        "일자,위도,경도,어획량(톤)\n2021. 9. 13.,41.5,-70.25,1.2505\n",
        "Jahr;Monat;Tag;Breite;Länge;Fang (Tonnen)\n2021;Sept.;13;41,5;70,25 W;1,2505\n",
        "Data;Latitudine;Longitudine;Cattura (kg)\n13-set-21;41,5;70,25 O;1.250,5\n",
        "year,month,date,LATDEG,LATMIN,LONDEG,LONMIN,catch\n2021,9,13,41,30,-70,15,1250.5\n",
        "date,lat_d,lat_m,sec,lon_d,lon_m,sec,catch\n2021-09-13,41,30,0,-70,15,0,1250.5\n",
        "Date,Latitude,,Longitude,,Catch,\n2021-09-13,41,30,-70,15,1.2505,t\n",
        "Date,Lat,Min,Long,Min,Catch\n2021-09-13,41,30,-70,15,1250.5\n",
        "Date,Latitude,,,Longitude,,,Catch\n,Deg,Min,N/S,Deg,Min,E/W,t\n2021-09-13,41,30,N,70,15,W,1.2505\n",
        "Date,End,,Start,,Catch (t)\n,Lat,Lon,Lat,Lon,Mackerel\n2021-09-13,1,2,41.5,-70.25,1.2505\n",
        "Date,Position,,Catch\n,Lat,Lon,kg\n2021-09-13,41.5,-70.25,1250.5\n",
        "Vessel:,Aurora,Port:,Vigo\nDate,Lat,Min,Lon,Min,Catch\n2021-09-13,41,30,-70,15,1250.5\n",
        "date,lat,lon,catch,area\n,WGS84,WGS84,t,km2\n2021-09-13,41.5,-70.25,1.2505,3\n",
        "date,Lat (DDMM.M),Lon (DDDMM.M),catch\n2021-09-13,4130.0,-7015.0,1250.5\n",
        "date,lat,lon,catch\n2021-09-13,41.30'N,0701500W,1250.5\n",
        "date,Vessel's lat,Vessel's lon,catch\n2021-09-13,41.5,-70.25,1250.5\n",
        "date,lat (- for S),lon,catch\n2021-09-13,41.5,-70.25,1250.5\n",
        "date;Position (lon, lat);catch\n2021-09-13;-70.25, 41.5;1250.5\n",
        "date,geometry,catch\n2021-09-13,POINT (-70.25 41.5),1250.5\n",
        '"date,lat,lon,catch"\n"2021-09-13,41.5,-70.25,1250.5"\n',
        'date,lat,lon,catch\n="2021-09-13",="41.5",="-70.25",="1250.5"\n',
        "年,月,日,緯度,経度,漁獲量トン\n２０２１,９,１３,41.5,-70.25,1.2505\n",
    ],
)
def test_a_haul_is_the_same_however_the_file_is_laid_out(text):
    book = read(text)
    assert (rows(book), book.rejected) == ([HAUL], [])


@pytest.mark.parametrize(
    ("encoding", "vessel"),
    [(encoding, "Ñ-2") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")]
    + [("cp1252", "Sæbjørn"), ("gbk", "浙普渔1"), ("cp932", "第一大洋丸"), ("cp949", "제101대양호")],
)
def test_vessel_names_survive_the_usual_encodings(encoding, vessel):
    text = f"date,lat,lon,catch,vessel\n2021-09-13,41,150,1,{vessel}\n"
    assert list(read(text.encode(encoding)).hauls.vessel) == [vessel]


@pytest.mark.parametrize("vessel", ["Möwe", "Ægir", "Øyfisk", "Père Noël", "Guðþór"])
def test_a_few_western_accents_are_not_taken_for_another_script(vessel):
    text = weighed(*(f"{catch};{vessel}" for catch in range(0, 3000, 97)), header="catch;vessel")
    assert set(read(text.encode("cp1252")).hauls.vessel) == {vessel}


def test_another_code_page_is_asked_for_and_not_garbled():
    with pytest.raises(ShoalcastError, match="--encoding"):
        read(weighed("1;Капитан Демидюк", header="catch;vessel").encode("cp1251"))


@pytest.mark.parametrize(("page", "vessel"), [("cp1251", "Капитан Демидюк"), ("cp1250", "Łeba"), ("big5", "豐國866號")])
def test_a_stated_code_page_applies_to_all_but_unicode(page, vessel):
    for encoding in (page, "utf-8", "utf-16"):
        content = weighed(*[f"1;{vessel}"] * 30, header="catch;vessel").encode(encoding)
        assert set(read(content, encoding=page).hauls.vessel) == {vessel}


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        (";catch", "35;7"),
        ("catch;gear", "7;TM"),
        ("catch;Datum", "7;WGS84"),
        ("T. trachurus catch;Fish", "7;35"),
        ("Mackerel (kg);Vessel size (t)", "7;300"),
    ],
)
def test_a_neighbouring_column_or_word_changes_nothing(header, cells):
    text = weighed(cells, cells.replace("35", "40"), header=header)
    assert rows(read(text)) == [("2021-09-13", 41, 150, 7)] * 2


def test_a_name_is_stored_without_padding():
    assert list(read(weighed("1;Aurora\0", *["2;Aurora"] * 30, header="catch;vessel")).hauls.vessel) == ["Aurora"] * 31


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Datum", ["7,25 O"], [7.25]),
        ("Fecha", ["7,25 O"], [-7.25]),
        ("date", ["7°15'O", "1 W"], [7.25, -1]),
        ("date", ["7°15'O", "1 E"], [-7.25, 1]),
    ],
)
def test_o_is_east_or_west_as_the_file_means_it(header, cells, expected):
    text = f"{header};lat;lon;kg\n" + "".join(f"13.09.2021;54,5;{cell};1\n" for cell in cells)
    assert list(read(text).hauls.lon) == expected


def test_a_date_of_digits_survives_the_loss_of_its_first_zero():
    expected = ["2021-09-01", "2021-09-13"]
    assert days(read(dated("10921", "130921"), date_order="dmy")) == expected
    assert days(read(dated("1092021", "13092021"))) == expected
    assert days(read(dated("210901", "210913", header="date (yymmdd)"))) == expected
    assert days(read(dated("1900-01-01", "1904-01-01", "2021-09-01"))) == expected[:1]


def test_each_bad_line_is_reported_where_an_editor_shows_it():
    book = read(
        'date,lat,lon,catch,vessel,remark\n2021-09-13,41,150,1,A,"calm,\nthen wind"\n\n'
        "2021-09-13,41,150,,A\n2021-09-13,41,150,-2,A\n2021-09-13,41,400,1,A\n2021-09-13,0,0,1,A\n"
        "2024-06-03,41,150,1,A\n2021-02-30,41,150,1,A\n2021-09-13,41,150,9,Total\n2021-09-13,41,5,150,2,1,A\n"
        "2021-09-13,150 E,41 N,1,A\n2021-09-13,41 75 N,150,1,A\n2021-09-13,41,150,3 boxes,A\n"
        "2024-06-02,41,150,0,Total Eclipse\n2024-06-02,41,150,0,Total Eclipse\n"
    )
    words = "no catch,negative,impossible,impossible,future,cannot be read,total,more cells,swapped,minutes,unit"
    assert [each.line for each in book.rejected] == list(range(5, 16))
    assert all(word in each.reason for word, each in zip(words.split(","), book.rejected, strict=True))
    assert list(book.hauls.catch) == [1, 0, 0]


def test_near_misses_are_rejected_and_not_reinterpreted():
    book = read("year,month,day,lat,lon,catch\n2021,13,1,41,150,1\n2021,9,1,41d30m15s,150,1\n2021,9,,41,150,1\n")
    assert [each.line for each in book.rejected] == [2, 3, 4]


def test_a_repeated_header_may_change_the_order_and_the_unit():
    book = read("date,lat,lon,catch\n2021-09-13,41,150,2\ncatch (t),lon,lat,date\n2,150,41,2021-09-13\n")
    assert (rows(book), book.rejected) == ([("2021-09-13", 41, 150, 2), ("2021-09-13", 41, 150, 2000)], [])


def test_every_sheet_of_a_workbook_is_read():
    def merge_dates(book):
        book["May"].merge_cells("B4:B5")

    content = workbook(
        merge_dates,
        May=[
            ["Logbook"],
            [],
            [None, *HEADER, "boat"],
            [None, date(2021, 5, 1), 41, 150, 1.234, 7],
            [None, None, 41, 150, 2, 7],
            [None, date(2021, 5, 2), 41, 150, None, 7],
        ],
        Summary=[["date", "catch"], [date(2021, 5, 1), 3]],
        Ports=[["port", "lat", "lon"], ["Kushiro", 43, 144]],
        June=[HEADER, [44348, "41°N", 150, "3"]],
    )
    book = read(content, catch_column="catch")
    assert rows(book) == [("2021-05-01", 41, 150, 1.234), ("2021-05-01", 41, 150, 2), ("2021-06-01", 41, 150, 3)]
    assert list(book.hauls.vessel) == ["7", "7", ""]
    assert [(each.sheet, each.line) for each in book.rejected] == [("May", 6)]
    assert [note.split("'")[1] for note in book.notes] == ["Summary", "Ports"]


@pytest.mark.parametrize(
    "cell",
    [
        "2021/9/13",
        "2021.09.13",
        "13.09.2021",
        "9/13/2021",
        "13-09-21",
        "13-Sep-21",
        "Mon, September 13th, 2021",
        "13SEP2021",
        "44452",
        "44452,75",
        "20210913",
        "13092021",
        "202109130530",
        "2021-09-13T23:30:00+09:00",
        "9/13/21 5:30 PM",
        "13.09.2021 05.30",
        "'2021-09-13",
        "13SEP2021:05:30:00",
        "R3.9.13",
        "令和3年9月13日",
    ],
)
def test_a_date_is_the_same_however_it_is_spelled(cell):
    assert days(read(dated(cell))) == ["2021-09-13"]


def test_day_and_month_are_settled_by_evidence_or_by_option():
    assert days(read(dated("01/02/2021"), date_order="mdy")) == ["2021-01-02"]
    assert days(read(dated("01/02/2021", "13/02/2021")))[0] == "2021-02-01"
    assert days(read(dated("01/02/2021", header="Date (MM/DD/YYYY)"))) == ["2021-01-02"]
    assert days(read(dated("21/09/13", header="date (yy/mm/dd)"))) == ["2021-09-13"]
    assert days(read(dated("02/02/99"))) == ["1999-02-02"]
    assert days(read("date,end date,lat,lon,catch\n01/02/2021,01/13/2021,41,150,1\n")) == ["2021-01-02"]
    dropped = "date,lat,lon,catch,species\n01.02.2021,41,150,1,COD\n31.01.2021,41,150,1,HAD\n"
    assert days(read(dropped, where=("Species = cod",))) == ["2021-02-01"]
    assert "dmy" in read(dated("02/13/2021"), date_order="dmy").rejected[0].reason


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (dated("2021-09-13 03:00", "2021-09-13 12:00", "2021-09-13 00:00", "2021-09-13"), [12, 13, 12, 13]),
        (dated("2021-09-13 00:00:00", "2021-09-14 00:00:00"), [13, 14]),
        (dated("9/13/2021 12:30 AM", "9/13/2021 1:30 PM", "44452.25", "44452.5"), [12, 13, 12, 13]),
        (
            dated(*(f"2021-09-13;{at}" for at in ("0530", "2130", "5h30", "", "9 pm")), header="date;time"),
            [12, 13] * 2 + [13],
        ),
        (workbook(Log=[HEADER, [datetime(2021, 9, 13, 3), 41, 150, 1]]), [12]),  # noqa: DTZ001
        (workbook(Log=[[*HEADER, "time"], [date(2021, 9, 13), 41, 150, 1, time(3)]]), [12]),
    ],
    ids=range(6),
)
def test_a_night_stays_in_one_fishing_day(content, expected):
    assert [int(day[-2:]) for day in days(read(content, day_starts=12))] == expected


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (weighed("1.234", "12.5"), {}, [1.234, 12.5]),
        (weighed("1.234", "12,5"), {}, [1234, 12.5]),
        (weighed("1,234", "1,234,567", "1'234.5"), {}, [1234, 1_234_567, 1234.5]),
        (weighed("1,234", lat="41,5"), {}, [1.234]),
        (weighed("1.250", "830", "1 000,000", lat="41,5"), {}, [1250, 830, 1000]),
        (weighed("1,234", lat="41.5"), {}, [1234]),
        (weighed("1,234"), {"decimal_mark": "."}, [1234]),
        (weighed("2 t", "500g", "100 lbs", "3", "1e3"), {}, [2000, 0.5, 45.359237, 3, 1000]),
        (weighed("2"), {"catch_unit": "t"}, [2000]),
    ],
)
def test_catches_come_back_in_kilograms(text, options, expected):
    assert list(read(text, **options).hauls.catch) == expected


@pytest.mark.parametrize(
    ("header", "cell", "hours"),
    [
        ("Duration (min)", "90", 1.5),
        ("effort_hours", "1.5", 1.5),
        ("Tow time (h)", "1:30", 1.5),
        ("Varighet", "90", 1.5),
        ("effort", "lost", np.nan),
        ("depth", "90", np.nan),
    ],
)
def test_effort_is_in_hours_and_never_costs_a_haul(header, cell, hours):
    np.testing.assert_equal(read(weighed(f"1;{cell}", header=f"catch;{header}")).hauls.effort, [hours])


@pytest.mark.parametrize(
    ("position", "cause"), [("-70,41", "swapped"), ("41,70", "longitudes may be missing"), ("5,5", "this fishery")]
)
def test_positions_outside_the_region_are_kept_with_the_likely_cause(position, cause):
    grid = Grid.covering((-76, 35, -65, 45), 0.5)
    book = read(f"date,lat,lon,catch\n2021-09-13,{position},1\n", grid=grid)
    assert len(book.hauls) == 1
    assert cause in book.notes[0]
    assert not read("date,lat,lon,catch\n2021-09-13,41,-70,1\n", grid=grid).notes


HALF_CONVERTED = [[day, 41, 150, 1] for day in (date(2021, 11, 9), date(2021, 12, 9), "13/09/2021")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (dated("01/02/2021", "03/02/2021"), {}, "--date-order"),
        (dated("01/02/2021", "13/02/2021", "02/13/2021"), {}, "--date-order"),
        (dated("21/09/13", "21/09/14", "21/09/15"), {}, "two-digit year"),
        (workbook(Log=[HEADER, *HALF_CONVERTED]), {}, "swapped day and month"),
        (weighed("1.234"), {}, "--decimal-mark"),
        (weighed("1.250", "830", lat="41.5"), {}, "--decimal-mark"),
        (weighed("1", header="catch (t)"), {"catch_unit": "kg"}, "--catch-unit"),
        (weighed("1 t"), {"catch_unit": "kg"}, "--catch-unit"),
        (weighed("1"), {"catch_unit": "stone"}, "kg, t, lb, g"),
        ("Catches in tonnes\n" + weighed("1"), {}, "--catch-unit"),
        (weighed("1") + "All weights are in tonnes", {}, "--catch-unit"),
        (weighed("1", header="catch (arrobas)"), {}, "unclear.*--catch-unit"),
        (weighed("1", header="catch (t) [kg]"), {}, "unclear.*--catch-unit"),
        (weighed("1", header="catch (cwt)"), {}, "not in kg"),
        (weighed("120;2.5", header="albacore;Mean weight (kg)"), {}, "--catch-column"),
        (weighed(";1;2", header="Catch (t);").replace("\n", "\n;;;Cod;Hake\n", 1), {}, "Cod.*Hake.*--catch-column"),
        (dated("10921", "130921"), {}, "--date-order"),
        (weighed("1"), {"encoding": "cyrillic windows"}, "--encoding"),
        (weighed("1", header="catch (boxes)"), {}, "not in kg"),
        (weighed("1", header="catch (1000 t)"), {}, "not in kg"),
        (weighed("1", header="catch (kg/h)"), {}, "--catch-column"),
        (weighed("1"), {"catch_column": "cach"}, "--catch-column.*'date', 'lat', 'lon', 'catch'"),
        (weighed("1"), {"where": ("lat=7",)}, "No row matches.*'41'"),
        (weighed("1"), {"where": ("COD",)}, "COLUMN=VALUE"),
        (weighed('1;"calm', "2;", "3;", header="catch;remark"), {}, "Line 2.*quotation mark"),
        ("2021-09-13,41,150,1\n", {}, "--date-column"),
        (workbook(A=[HEADER, HAUL], B=[["when", *HEADER[1:]], HAUL]), {}, "Sheet 'B'.*--date-column"),
        (workbook(A=[HEADER, HAUL])[:500], {}, "damaged"),
        (b"", {}, "empty"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_cannot_be_settled_stops_with_the_remedy(content, options, message):
    with pytest.raises(ShoalcastError, match=message):
        read(content, **options)


def test_formatting_far_from_the_table_is_no_value():
    def embolden(book):
        book["Log"]["XFD1048576"].font = openpyxl.styles.Font(bold=True)

    assert rows(read(workbook(embolden, Log=[HEADER, HAUL]))) == [HAUL]


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_older_and_open_workbooks_are_read(suffix):
    """The second haul has a formula for its catch, and a date merged from above, which the ODS reader cannot see."""
    book = read((Path(__file__).parent / f"saved/libreoffice.{suffix}").read_bytes())
    hauls = [("2021-09-13", 41.5, -70.25, 12500.5), ("2021-09-13", 41.755, -69.125, 3), ("2021-10-25", 40, -71.5, 1204)]
    assert rows(book) == (hauls if suffix == "xls" else hauls[::2])
    assert [each.line for each in book.rejected] == ([] if suffix == "xls" else [3])
    assert (book.hauls.vessel[0], book.hauls.effort[0]) == ("Sæbjørn", 1.5)


def test_a_workbook_with_whole_lines_in_one_column_is_read():
    assert rows(read(workbook(Log=[["date,lat,lon,catch"], ["2021-09-13,41.5,-70.25,1250.5"]]))) == [HAUL]


@pytest.mark.parametrize(("typed", "kg"), [("1,234.5 kg", 1234.5), ("500公斤", 500), ("500 kg.", 500)])
def test_a_catch_that_is_merged_over_several_rows_counts_once(typed, kg):
    hauls = [[date(2021, 5, 1), 41, 150, typed], [date(2021, 5, 2), 41, 151]]
    content = workbook(lambda book: book["May"].merge_cells("D2:D3"), May=[HEADER, *hauls])
    assert read(content).hauls.catch.sum() == kg
