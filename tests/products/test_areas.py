import json
import zipfile

import numpy as np
import pyogrio
import pytest
import shapely

from advised import NOW, SIGNED, bare_project, issue
from shoalcast.core.errors import ShoalcastError
from shoalcast.jobs.advice import Asked, point_outlook
from shoalcast.jobs.rules import import_areas
from shoalcast.products.areas.polygons import read_areas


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
        ("a.geojson", json.dumps({"crs": {"type": "link", "properties": {"href": "other.prj"}}}), "EPSG code"),
        ("a.geojson", "[" * 9999, "cannot be read"),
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
    added = import_areas(project, "fish", real_data / f"areas/{file}.shp", SIGNED, **terms)
    assert added["rules"][0]["name"] == name
    states = [point_outlook(project, "fish", *place, NOW, Asked())["days"][1]["state"] for place in (closed, open_)]
    assert states == ["closed", "open"]


def test_where_chooses_features_and_refuses_a_mistyped_value(tmp_path):
    write(tmp_path / "a.gpkg", shapely.box(0, 0, 1, 1), layer="one")
    assert len(read_areas(tmp_path / "a.gpkg", ["name=Bank"])) == 1
    with pytest.raises(ShoalcastError, match="Did you mean 'Bank'"):
        read_areas(tmp_path / "a.gpkg", ["name=Bank", "name=Bonk"])
