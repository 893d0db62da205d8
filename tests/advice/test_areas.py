import json
import zipfile

import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st

from advised import NOW, SIGNED, bare_project, issue
from shoalcast.advice.answers import Asked, point_outlook
from shoalcast.advice.rules.areas.polygons import read_areas
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import plain
from shoalcast.operations.amending import import_areas

KML = """<kml><Placemark><name>Bank</name><Polygon><outerBoundaryIs><LinearRing>
<coordinates>0,0 1,0 1,1 0,1 0,0</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark></kml>"""


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def write(path, shape, crs="EPSG:4326", **options):
    names = [np.array(["Bank"], object)]
    options["driver"] = "KML" if path.suffix == ".kml" else None
    pyogrio.raw.write(
        path, np.array([shape.wkb], object), names, ["Name"], crs=crs, geometry_type=shape.geom_type, **options
    )
    return path


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "shp", "kml"])
def test_a_projected_area_lands_in_its_place(tmp_path, suffix):
    (area,) = read_areas(write(tmp_path / f"a.{suffix}", shapely.box(0, 0, 111319.49, 111325.14), "EPSG:3857"))
    assert area.name == "Bank" and area.outline.bounds == pytest.approx((0, 0, 1, 1), abs=1e-5)


def test_every_layer_is_read_and_a_crossed_outline_is_repaired(tmp_path):
    write(tmp_path / "a.gpkg", shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)]), layer="one")
    path = write(tmp_path / "a.gpkg", shapely.Polygon([(179, 0), (-179, 0), (-179, 2), (179, 2)]), layer="two")
    assert [(area.outline.is_valid, area.outline.area) for area in read_areas(path)] == [(True, 2), (True, 4)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.geojson", shapely.to_geojson(shapely.Point(1, 1)), "not an area"),
        ("a.geojson", shapely.to_geojson(shapely.box(5e5, 4e6, 6e5, 5e6)), "no CRS"),
        (
            "a.geojson",
            json.dumps({"type": "Feature", "crs": {"type": "link", "properties": {"href": "other.prj"}}}),
            "EPSG code",
        ),
        ("a.geojson", "[" * 9999, "cannot be read"),
        ("a.json", '{"features": [{"geometry": {"rings": []}}]}', "not GeoJSON"),
        ("a.kml", KML.replace("0,0 1,0", "0,5,0,5 1,0"), "decimal points"),
        ("a.kml", "<!DOCTYPE kml><kml/>", "DOCTYPE"),
        ("a.vrt", "<OGRVRTDataSource/>", "is not GeoJSON"),
        *((f"a.{suffix}", "<OGRVRTDataSource/>", "cannot be read") for suffix in ("shp", "gpkg", "zip", "json")),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_that_is_not_plain_areas_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(ShoalcastError, match=cause):
        read_areas(tmp_path / name)


def test_an_archive_gives_each_layer_once_whatever_its_format(tmp_path):
    (area,) = read_areas(zipped(tmp_path / "a.kmz", {"doc.kml": KML, "files/icon.png": "x"}))
    assert (area.name, area.outline.area) == ("Bank", 1)
    members = {"north.KML": KML, "south.geojson": shapely.to_geojson(shapely.box(0, -2, 1, 0)), "south.kmz": "a copy"}
    assert [area.outline.area for area in read_areas(zipped(tmp_path / "a.zip", members))] == [1, 2]
    with pytest.raises(ShoalcastError, match="holds another, 'east'"):
        read_areas(zipped(tmp_path / "b.zip", members | {"east.zip": "more"}))


def test_a_shapefile_finds_its_crs_in_any_letter_case_and_code_page(tmp_path):
    path = write(tmp_path / "bank.shp", shapely.box(0, 0, 10, 10), "EPSG:3857")
    crs = path.with_suffix(".prj").rename(tmp_path / "BANK.PRJ")
    crs.write_bytes(crs.read_bytes().replace(b'PROJCS["', 'PROJCS["海图'.encode("gbk")))
    assert read_areas(path)[0].outline.bounds == pytest.approx((0, 0, 9e-5, 9e-5), abs=1e-6)


def test_no_polygon_is_lost_in_nested_collections(tmp_path):
    nested = shapely.GeometryCollection([shapely.GeometryCollection([shapely.MultiPolygon([shapely.box(2, 0, 4, 1)])])])
    (tmp_path / "a.geojson").write_text(
        shapely.to_geojson(shapely.GeometryCollection([shapely.box(0, 0, 1, 1), nested]))
    )
    assert read_areas(tmp_path / "a.geojson")[0].outline.area == 3


def test_pins_are_left_out_only_on_request(tmp_path):
    pin = "<Placemark><name>Wreck</name><Point><coordinates>5,5</coordinates></Point></Placemark></kml>"
    (tmp_path / "a.kml").write_text(KML.replace("</kml>", pin))
    with pytest.raises(ShoalcastError, match=r"'Wreck'.*--where geometry=polygon"):
        read_areas(tmp_path / "a.kml")
    assert [area.name for area in read_areas(tmp_path / "a.kml", ["geometry=polygon"])] == ["Bank"]


def check_valid_or_refused(path, *, is_sound):
    """A reader that refused everything would pass, so each test also has examples that are sound."""
    try:
        areas = read_areas(path)
    except ShoalcastError:
        if is_sound:
            raise
        return
    assert areas
    for area in areas:
        assert area.outline.is_valid and not area.outline.is_empty
        assert shapely.box(-180.001, -90.001, 180.001, 90.001).contains(area.outline)


ACROSS_180 = [[[(179, 0), (-179, 0), (-179, 1)]]]
longitudes = st.sampled_from([0, 1, 179, 180, -180, -179, 181, 360]) | st.floats(-360, 360).map(lambda x: round(x, 4))
rings = st.lists(st.tuples(longitudes, st.sampled_from([0, 1, 2, 45, 90, -90])), min_size=3, max_size=7)


@given(st.lists(st.lists(rings, min_size=1, max_size=2), min_size=1, max_size=2))
@example(polygons=ACROSS_180)
def test_any_rings_become_valid_areas_or_are_refused(tmp_path_factory, polygons):
    path = tmp_path_factory.getbasetemp() / "rings.geojson"
    path.write_text(json.dumps({"type": "MultiPolygon", "coordinates": polygons}))
    check_valid_or_refused(path, is_sound=polygons == ACROSS_180)


@given(
    st.sampled_from(["geojson", "kml", "kmz", "shp", "dbf", "prj"]),
    st.floats(0, 1),
    st.binary(max_size=3) | st.text('[]{}<>,"019e- ', max_size=3).map(str.encode),
)
@example(suffix="geojson", place=0, damage=b"")
@example(suffix="kml", place=0, damage=b"")
@example(suffix="kmz", place=0, damage=b"")
@example(suffix="shp", place=0, damage=b"")
def test_a_damaged_file_never_crashes(tmp_path_factory, suffix, place, damage):
    folder = tmp_path_factory.mktemp("damaged")
    path = folder / f"a.{suffix}"
    if suffix == "kmz":
        zipped(path, {"doc.kml": KML})
    else:
        write(path.with_suffix(".shp") if suffix in ("dbf", "prj") else path, shapely.box(0, 0, 1, 1))
    at = int(place * len(content := path.read_bytes()))
    path.write_bytes(content[:at] + damage + content[at + len(damage) :])
    check_valid_or_refused(path.with_suffix(".shp") if suffix in ("dbf", "prj") else path, is_sound=not damage)


def test_real_shapefiles_are_read_zipped_or_not(tmp_path, real_data):
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        for path in (real_data / "areas").iterdir():
            archive.write(path, f"areas/{path.name}")
    protected, sub_areas = (read_areas(real_data / f"areas/{name}.shp") for name in ("wc_mpas", "GSAs_simplified"))
    assert shapely.box(-132, 28, -115, 50).contains([area.outline for area in protected]).all()
    assert len(read_areas(tmp_path / "both.zip")) == len(protected) + len(sub_areas)


@pytest.mark.parametrize(
    ("file", "bbox", "terms", "name", "closed", "open_"),
    [
        ("wc_mpas", (-126, 35, -121, 40), {}, "Farallon Islands Game Refuge", (37.7, -123.01), (36.2, -124.7)),
        (
            "GSAs_simplified",
            (11, 34, 19, 44),
            {"licence": True, "where": ["SECT_COD=GSA10"]},
            "South Tirrenian Sea",
            (35.2, 18.2),
            (39.7, 13.7),
        ),
    ],
)
def test_real_areas_close_the_right_water(tmp_path, real_data, file, bbox, terms, name, closed, open_):
    issue(project := bare_project(tmp_path, bbox=bbox))
    added = plain(import_areas(project, "fish", real_data / f"areas/{file}.shp", SIGNED, **terms))
    assert added["rules"][0]["name"] == name
    states = [
        plain(point_outlook(project, "fish", *place, NOW, Asked()))["days"][1]["state"] for place in (closed, open_)
    ]
    assert states == ["closed", "open"]


def test_where_chooses_features_and_refuses_a_mistyped_value(tmp_path):
    write(tmp_path / "a.gpkg", shapely.box(0, 0, 1, 1), layer="one")
    assert len(read_areas(tmp_path / "a.gpkg", ["name=Bank"])) == 1
    with pytest.raises(ShoalcastError, match="Did you mean 'Bank'"):
        read_areas(tmp_path / "a.gpkg", ["name=Bank", "name=Bonk"])
