import pytest

from shoalcast.core.errors import ShoalcastError
from typed_logbooks import HEADER, read, weighed, workbook


def sheets(*names, vessel=False):
    """Their catches are 1, 2 and so on."""
    return workbook(
        **{
            name: [[*HEADER, "vessel"], ["2021-09-13", 41, 150, catch, name.upper() if vessel else ""]]
            for catch, name in enumerate(names, 1)
        }
    )


def catches(content, **options):
    return list(read(content, **options).hauls.catch)


def by_haul(column, first, second):
    lines = (f"2021-09-1{day};41;150;{catch};{name}\n" for day in (3, 4) for catch, name in ((1, first), (2, second)))
    return f"date;lat;lon;catch;{column}\n" + "".join(lines)


def test_a_species_column_is_pooled_only_by_naming_its_species():
    text = weighed("1;COD;A", "2;HAD;A", "4;POK;A", header="catch;Species name;vessel")
    book = read(text, where=("species name=COD", "species name=HAD"))
    assert (list(book.hauls.catch), book.filtered) == ([1, 2], 1)
    with pytest.raises(ShoalcastError, match="several species"):
        read(text, where=("vessel=A",), one_species=True)


def test_a_sheet_for_each_species_is_pooled_only_on_request():
    content = sheets("Cod", "Haddock", "OCT")
    with pytest.raises(ShoalcastError, match=r"'Cod', 'Haddock', 'OCT'.*--sheet"):
        read(content)
    assert catches(content, sheet=("haddock",)) == [2]
    assert catches(content, sheet=("Cod", "OCT")) == [1, 3]
    assert catches(content, one_species=True) == [1, 2, 3]
    with pytest.raises(ShoalcastError, match="Did you mean 'Haddock'"):
        read(content, sheet=("Hadock",))


@pytest.mark.parametrize(
    "names",
    [
        ("Sheet1", "Sheet2"),
        ("2021", "Trip 2"),
        ("Mai", "Okt"),
        ("9月", "10月"),
        ("Cod spring", "Cod Q3"),
        ("Boat Ann", "Boat Bo"),
    ],
)
def test_sheets_by_period_or_vessel_are_one_logbook(names):
    assert catches(sheets(*names)) == [1, 2]


def test_sheets_that_bear_the_names_of_their_vessels_are_one_logbook():
    assert catches(sheets("Aurora", "Sea Star", vessel=True)) == [1, 2]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"Cod\n{weighed(1)}\nHaddock\n{weighed(2)}", "'Cod', 'Haddock'"),
        (weighed(1, header="cod_kg") + weighed(2, header="hake_kg"), "'cod_kg', 'hake_kg'"),
        (by_haul("Tegund", "þorskur", "ýsa"), '--where "Tegund='),
        (weighed("1;;1", "2;3;5", header="Cod;Hake;Total (kg)"), "sum of 'Cod', 'Hake'"),
        (weighed("1;1;0", "5,5;2,5;3", "4;;4", header="Catch;Cod;Hake"), "sum of 'Cod', 'Hake'"),
    ],
    ids=["captions", "headers", "unknown column", "total", "unnamed total"],
)
def test_species_that_no_known_column_names_are_noticed(text, said):
    with pytest.raises(ShoalcastError, match=said):
        read(text)
    assert len(catches(text, one_species=True)) > 1


def test_pages_and_remarks_are_not_species():
    book = read(f"Logbook of the Aurora\n{weighed(1)}\nPage 2, continued\n{weighed(2)}")
    assert (list(book.hauls.catch), book.rejected) == ([1, 2], [])
    assert catches(by_haul("Remarks", "calm", "windy")) == [1, 2, 1, 2]
    assert catches(by_haul("Tegund", "þorskur", "ýsa"), where=("tegund=ýsa",)) == [2, 2]
