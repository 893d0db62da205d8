"""The real shelf survey, as a user would run it."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

from cases import project_with, shoalcast


def forecast_squid(real_data, folder, url=None):
    shutil.copytree(real_data / "shelf", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    environment = os.environ | ({"SHOALCAST_DATABASE_URL": url} if url else {})
    for command in (
        "ingest shelf --from 2012-01-01 --to 2018-12-31",
        "catch import squid tows.csv --catch-column longfin_squid_kg",
        "train squid --until 2015-12-31 --learner lightgbm",
        "run squid --date 2018-10-05",
        "export squid --format netcdf --output squid.nc",
    ):
        shoalcast(folder, *command.split(), env=environment)
    return xr.load_dataset(folder / "squid.nc").probability


@pytest.fixture(scope="module")
def shelf(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shelf")
    forecast_squid(real_data, folder)
    return folder


def test_both_databases_give_the_same_plausible_map(shelf, real_data, tmp_path, postgis_url):
    probability = xr.load_dataset(shelf / "squid.nc").probability
    np.testing.assert_array_equal(forecast_squid(real_data, tmp_path, postgis_url), probability)
    assert probability.sizes == {"lead": 10, "lat": 40, "lon": 48}
    tomorrow = probability.sel(lead=1)
    inland, southern_new_england, gulf_of_maine = (
        tomorrow.sel(lat=lat, lon=lon, method="nearest") for lat, lon in ((42.6, -74.1), (40.6, -71.6), (43.1, -68.6))
    )
    assert np.isnan(inland)
    assert southern_new_england > 0.5 > 0.2 > gulf_of_maine


def test_no_ground_covers_land(shelf):
    depth = xr.load_dataset(shelf / "bathymetry.nc").GLORYS_bathymetry_east_coast_crop
    lon, lat = (axis[depth.isnull().values] for axis in np.meshgrid(depth.longitude, depth.latitude))
    land = shapely.STRtree(shapely.box(lon - 0.04, lat - 0.04, lon + 0.04, lat + 0.04))
    shoalcast(shelf, "export", "squid", "--format", "geojson", "--output", "grounds.json")
    grounds = shapely.get_parts(shapely.from_geojson((shelf / "grounds.json").read_text()))
    assert len(grounds) > 5
    assert not land.query(grounds, predicate="intersects").size


def test_stored_values_agree_with_xarray(shelf):
    sst = xr.load_dataset(shelf / "oisst/sst.day.mean.2018.nc").sst.sel(lat=40.125, lon=-69.875)
    shown = shoalcast(shelf, "grid", "shelf", "sst", "--date", "2018-10-05", "--lat", 40.2, "--lon", -69.8, "--json")
    spans = {"value": ("10-05", "10-05"), "mean_7d": ("09-28", "10-04"), "mean_30d": ("09-05", "10-04")}
    for key, (first, last) in spans.items():
        assert shown[key] == pytest.approx(float(sst.sel(time=slice(f"2018-{first}", f"2018-{last}")).mean()), abs=0.01)


def test_a_backtest_scores_later_years_and_refuses_training_ones(shelf):
    span = ("backtest", "squid", "--to", "2018-12-31", "--from")
    report = shoalcast(shelf, *span, "2018-01-01", "--output", "scored.csv", "--json")
    rows = pd.read_csv(shelf / "scored.csv")
    assert list(rows) == [
        "date",
        "lat",
        "lon",
        "catch",
        "high",
        "probability",
        "expected",
        "recent_catches",
        "climatology",
    ]
    assert rows.probability.notna().sum() == report["scored"] >= 0.99 * len(rows) > 500
    assert report["brier"] == pytest.approx(((rows.probability - rows.high) ** 2).mean())
    assert all(report["brier_skill"] > each["scores"]["brier_skill"] for each in report["baselines"].values())
    for name in ("recent_catches", "climatology"):
        assert report["baselines"][name]["scores"]["brier"] == pytest.approx(((rows[name] - rows.high) ** 2).mean())
    assert report["baselines"]["booster"]["scores"]["brier_skill"] > 0.25
    assert (report["gain"], report["hit_rate"]) == (report["scores"]["gain"], report["scores"]["hit_rate"])
    text = shoalcast(shelf, *span, "2018-01-01")
    assert " ".join(text.split()).startswith(report["summary"]) and max(map(len, text.splitlines())) <= 80
    assert "2015-12-31" in shoalcast(shelf, *span, "2015-06-01", fails=True)


@pytest.mark.parametrize(
    ("file", "options", "records", "kg", "rejected"),
    [
        ("norway-ers.csv", ["--where", "Art FAO (kode)=COD"], 17, 104_491, []),
        ("typed-by-hand.csv", [], 3, 1_217_000, [9, 10, 11]),
    ],
)
def test_real_logbooks_import_once(real_data, tmp_path, file, options, records, kg, rejected):
    project_with(tmp_path, (real_data / "shelf/shoalcast.toml").read_text())
    command = ("catch", "import", "herring", real_data / "logbooks" / file, *options, "--json")
    first, second = shoalcast(tmp_path, *command), shoalcast(tmp_path, *command)
    assert (first["imported"], second["imported"], second["duplicates"]) == (records, 0, records)
    assert [rejection["line"] for rejection in first["rejections"]] == rejected
    rows = shoalcast(tmp_path, "catch", "export", "herring").splitlines()
    assert sum(float(row.split(",")[3]) for row in rows[1:]) == kg
