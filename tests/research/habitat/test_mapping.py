"""From a configuration to maps, a report and the registry."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import xarray as xr

from cases import TODAY, at, project_with, shoalcast
from shoalcast.core.errors import NotFoundError, ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.store import registry_name
from shoalcast.learners.trees import Trees
from shoalcast.ocean.ingest import ingest
from shoalcast.research.habitat import validation
from shoalcast.research.habitat.job import map_habitats, prepare_habitats
from shoalcast.research.habitat.store import list_habitats, live_map, publish
from shoalcast.research.habitat.substrate import read_substrate

GRID, COARSE = Grid(177, 40, 0.125, 32, 56), Grid(177, 40, 0.5, 8, 14)
CONFIG = """
[region.sea]
bbox = [177, 40, -176, 44]
resolution = 0.125
[region.sea.variables]
depth = {{ files = "depth.nc" }}
[fishery.inshore]
region = "sea"
[habitat.inshore]
region = "sea"
occurrence = "inshore.csv"
species = "<b>Sole</b> $x^$"
{more}
[habitat.listed]
region = "sea"
occurrence = "inshore.csv"
absences = "unknown"
"""


def coastal_project(folder, more="", url=None):
    """A shelf that slopes eastward across 180°, and a fish that keeps to it."""
    project = project_with(folder, CONFIG.format(more=more), url)
    offshore = GRID.lons - 177.5 - 0.3 * np.sin(3 * GRID.lats[:, None])
    depth = np.where(offshore > 0, 10 + 60 * offshore**2, np.nan)
    xr.DataArray(depth, {"lat": GRID.lats, "lon": GRID.lons}, name="depth").to_netcdf(folder / "depth.nc")
    chance = 1 - np.fmin.reduce(depth.reshape(8, 4, 14, 4), axis=(1, 3)) / 400
    lat, lon = COARSE.centres(listed := np.flatnonzero(chance > 0))
    table = {"lat": lat, "lon": (lon + 180) % 360 - 180, "probability": chance.flat[listed].round(2)}
    pd.DataFrame(table).to_csv(folder / "inshore.csv", index=False)
    ingest(project, "sea", at(TODAY))
    return project


def layers_of(project):
    return prepare_habitats(project, ["inshore"])["inshore"][1].basin.stack


def write_polygons(path, **shapes):
    features = [
        {"type": "Feature", "properties": {"kind": kind}, "geometry": json.loads(shapely.to_geojson(shape))}
        for kind, shape in shapes.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    project = coastal_project(tmp_path_factory.mktemp("coast"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(validation, "FOLDS", 4)
        return project, map_habitats(project, ["inshore", "listed"], project.folder / "out", "test", at(TODAY))


def test_the_files_and_the_registry_hold_the_same_static_map(mapped):
    project, result = mapped
    live, folder = live_map(project, "inshore"), project.folder / "out/inshore"
    with xr.open_dataset(folder / "map.nc") as netcdf, rasterio.open(folder / "map.tif") as tiff:
        assert netcdf.static == tiff.tags()["static"] == "true" and live.card["static"]
        assert tiff.bounds == (177, 40, 184, 44)
        for stored, band, name in (
            (live.probability, 1, "probability"),
            (np.where(np.isnan(live.probability), np.nan, live.unfamiliar), 2, "unfamiliar"),
        ):
            np.testing.assert_array_equal(netcdf[name], stored)
            np.testing.assert_array_equal(tiff.read(band)[::-1], stored)
    assert np.array_equal(np.isfinite(live.probability), layers_of(project).sea)
    assert json.loads((folder / "metrics.json").read_text()) == asdict(result.habitats["inshore"])
    with project.db.read() as connection:
        trees = Trees.from_arrays(
            registry.arrays_of(connection, registry.champion(connection, registry_name("inshore")))
        )
        assert trees.feature_count == len(live.card["features"])
        assert registry.versions(connection, "inshore") == []


def test_zeros_keep_a_coastal_fish_off_the_deep_sea_and_without_them_it_is_unfamiliar(mapped):
    zeros, listed = (live_map(mapped[0], name) for name in ("inshore", "listed"))
    deep = GRID.lons > 182
    assert zeros.probability[:, deep].max() < 0.03 < listed.probability[:, deep].mean()
    assert listed.unfamiliar[:, deep].all() and zeros.unfamiliar.mean() < 0.05
    assert (
        zeros.card["rmse_averaged_back"] < zeros.card["rmse_random"] < zeros.card["methods"]["mean"]["rmse_random"] / 3
    )
    area = np.cos(np.radians(GRID.lats))[:, None] * np.isfinite(zeros.probability)
    assert zeros.card["share_high"] == pytest.approx((area * (zeros.probability >= 0.8)).sum() / area.sum())


def test_several_names_are_compared_and_a_users_text_stays_text(mapped):
    project, result = mapped
    assert next(iter(result.friedman.ranks)) == "depth"
    assert list(pd.read_csv(project.folder / "out/tables/friedman.csv")["predictor"]) == list(result.friedman.ranks)
    assert len(pd.read_csv(project.folder / "out/inshore/tables/regressors.csv")) == 13
    for page in ("out/report.html", "out/inshore/report.html"):
        html = (project.folder / page).read_text()
        assert "&lt;b&gt;Sole" in html and "<b>Sole" not in html and "optimistic" in html
    assert "selection keeps them all" in html
    assert html.count("<table") == len(list((project.folder / "out/inshore/tables").iterdir())) == 8


def test_a_repeat_adds_no_version_and_a_change_goes_live(mapped, tmp_path, database_url, monkeypatch):
    if database_url:
        monkeypatch.setenv("SHOALCAST_DATABASE_URL", database_url)
    project, first = project_with(tmp_path, CONFIG.format(more=""), database_url), live_map(mapped[0], "inshore")
    assert list_habitats(project) == []
    with pytest.raises(NotFoundError, match="no map yet"):
        live_map(project, "inshore")
    bands = np.stack([first.probability, first.unfamiliar])
    numbers = [
        publish(project.db, first.card, {}, GRID, one, "test", at(TODAY)).version for one in (bands, bands, bands / 2)
    ]
    assert numbers == [1, 1, 2] and [(one.name, one.version) for one in list_habitats(project)] == [("inshore", 2)]
    np.testing.assert_array_equal(live_map(project, "inshore").probability, first.probability / 2)
    shoalcast(project.folder, "model", "rollback", "habitat:inshore")
    assert [row["live"] for row in shoalcast(project.folder, "model", "list", "habitat:inshore", "--json")] == [1, 0]
    assert publish(project.db, first.card, {}, GRID, bands / 3, "test", at(TODAY)).version == 3
    assert live_map(project, "inshore").version == 1


def test_a_polygon_file_cuts_the_basin(tmp_path):
    project = coastal_project(tmp_path, 'basin = "basin.geojson"')
    write_polygons(
        tmp_path / "basin.geojson", west=shapely.box(170, 40, 180, 43.5), east=shapely.box(-180, 40, -178, 43.5)
    )
    sea = layers_of(project).sea
    assert np.array_equal(sea[:, 10:], ((GRID.lats[:, None] < 43.5) & (GRID.lons < 182))[:, 10:])


def test_substrate_from_polygons_and_from_a_raster_is_the_same(tmp_path):
    polygons = coastal_project(tmp_path / "a", 'substrate = "bed.geojson"\nsubstrate_column = "kind"')
    write_polygons(tmp_path / "a/bed.geojson", mud=shapely.box(178, 40, 180, 41), sand=shapely.box(178, 41, 180, 43))
    raster = coastal_project(tmp_path / "b", 'substrate = "bed.tif"')
    placing = {"crs": "EPSG:4326", "transform": rasterio.Affine(2, 0, 178, 0, -1, 44), "width": 1, "height": 4}
    with rasterio.open(tmp_path / "b/bed.tif", "w", count=1, dtype="uint8", nodata=9, **placing) as file:
        file.write(np.array([[[9], [7], [7], [0]]], np.uint8))
    one, other = layers_of(polygons), layers_of(raster)
    for name, code in (("mud", 0), ("sand", 7)):
        np.testing.assert_array_equal(one.layers[f"substrate_{name}"].values, other.layers[f"substrate_{code}"].values)
    mud = one.on_grid(one.layers["substrate_mud"].values)[[4, 12, 28], 16, 0]
    np.testing.assert_array_equal(mud, [1, 0, np.nan])


@pytest.mark.parametrize("first", [-180, 0])
@pytest.mark.parametrize("west", [177, -3, -70])
def test_a_substrate_raster_is_read_whichever_way_it_counts_longitude(tmp_path, first, west):
    placing = {"crs": "EPSG:4326", "transform": rasterio.Affine(1, 0, first, 0, -1, 44), "width": 360, "height": 1}
    with rasterio.open(tmp_path / "bed.tif", "w", count=1, dtype="int16", **placing) as file:
        file.write((first + np.arange(360, dtype=np.int16)).reshape(1, 1, -1) % 360)
    classes = read_substrate(tmp_path / "bed.tif", None, Grid(west, 43, 1, 1, 7))
    found = {name: np.flatnonzero(cells).tolist() for name, cells in classes.items()}
    assert found == {str((west + column) % 360): [column] for column in range(7)}


def test_a_projected_substrate_raster_lands_in_its_place(tmp_path):
    square = rasterio.Affine(100_000, 0, 450_000, 0, -100_000, 4_540_000)
    placing = {"crs": "EPSG:32633", "transform": square, "width": 1, "height": 1}
    with rasterio.open(tmp_path / "bed.tif", "w", count=1, dtype="uint8", **placing) as file:
        file.write(np.full((1, 1, 1), 7, np.uint8))
    classes = read_substrate(tmp_path / "bed.tif", None, Grid(13.5, 40, 1, 1, 3))
    assert {name: cells.tolist() for name, cells in classes.items()} == {"7": [[False, True, False]]}


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ('basin = "mediterranean"', "holds none of the sea"),
        ('basin = "baltic"', "or a polygon file"),
        ('substrate = "shoalcast.toml"', "substrate_column"),
        ("cell_size = 0.25", "0.5° wide"),
    ],
)
def test_a_mistaken_setting_is_named(tmp_path, more, said):
    with pytest.raises(ShoalcastError, match=said):
        layers_of(coastal_project(tmp_path, more))


def test_pandora_hugs_the_coast_of_the_mediterranean_alone(real_data, tmp_path):
    data = real_data / "mediterranean"
    for entry in data.iterdir():
        (tmp_path / entry.name).symlink_to(entry)
    assert "ingest med" in shoalcast(tmp_path, "habitat", "pandora", "--output", "out", fails=True)
    shoalcast(tmp_path, "ingest", "med")
    metrics = shoalcast(tmp_path, "habitat", "pandora", "--output", "out", "--json")
    assert metrics["rmse_random"] <= 0.18 and "partly circular" in (tmp_path / "out/report.html").read_text()
    chance = xr.load_dataset(tmp_path / "out/map.nc").probability
    depth = xr.load_dataset(data / "bathymetry.nc").depth.interp_like(chance)
    land = xr.load_dataset(data / "bathymetry.nc").depth.notnull().astype(float).interp_like(chance) == 0
    lat, lon = xr.broadcast(chance.lat, chance.lon)
    elsewhere = ((lon < 0) & (lat > 42)) | ((lon > 27) & (lat > 40))
    assert land.any() and elsewhere.any() and chance.where(land | elsewhere).count() == 0
    assert not (chance.isnull() & (depth > 500) & ~elsewhere & (lon > -5.5) & ((lon < 35) | (lat > 33.5))).any()
    assert chance.where(depth < 100).mean() > 0.8 and chance.where(depth > 2500).mean() < 0.08
    rows = pd.read_csv(data / "aquamaps/Pagellus_erythrinus.csv", skiprows=30, nrows=1809, encoding="latin-1")
    labels = rows.set_index(["Center Lat", "Center Long"])["Overall Probability"].rename_axis(["lat", "lon"])
    errors = (chance.coarsen(lat=8, lon=8).mean().to_series() - labels).dropna()
    assert len(errors) == metrics["listed_cells"] and np.sqrt((errors**2).mean()) < metrics["rmse_random"]
