"""Real downloads, against plain xarray."""

import tomllib

import numpy as np
import pytest
import xarray as xr

from ocean.sources.ocean_files import load
from shoalcast.core.field import Period
from shoalcast.core.grid import Grid


@pytest.mark.parametrize(
    ("pattern", "variable", "name", "count", "note"),
    [
        ("shelf/oisst/*2018.nc", "sst", "sst", 365, ""),
        ("copernicus/MetO-*", "sss", "so", 30, "from 5 m"),
        ("copernicus/cmems_mod*", "sss", "so", 2, ""),
        ("copernicus/*eastward*", "u", "uo", 30, "from 15 m"),
        ("copernicus/*northward*", "v", "vo", 30, "from 15 m"),
        ("copernicus/dt_blacksea*", "sla", "sla", 1, ""),
        ("copernicus/dt_blacksea*", "u", "ugos", 1, ""),
        ("copernicus/globcolour*", "chl", "CHL", 120, ""),
        ("copernicus/nrt_global*", "adt", "adt", 1, ""),
        ("copernicus/pacific/*-19.nc", "sla", "sla", 1, ""),
        ("copernicus/pacific/*-25.nc", "sla", "sla", 1, ""),
        ("copernicus/shetland-physics.nc", "sst", "thetao", 354, ""),
        ("copernicus/shetland-physics.nc", "mld", "mlotst", 354, ""),
        ("copernicus/shetland-bio*", "o2", "o2", 354, ""),
        ("mediterranean/monthly*", "temperature", "temperature", 12, ""),
    ],
)
def test_values_and_days_agree_with_xarray(real_data, pattern, variable, name, count, note):
    with xr.open_dataset(next(real_data.glob(pattern))) as dataset:
        data = dataset[name].isel(depth=0, missing_dims="ignore")
        data = data.sortby(data.dims[1]).load()
    lats, lons = (data[dim].values.astype(float) for dim in data.dims[1:])
    step = 1 / round(1 / np.diff(lons).mean(), 2)
    grid = Grid((lons[0] + 180) % 360 - 180 - step / 2, lats[0] - step / 2, step, lats.size, lons.size)
    fields = load(real_data, pattern, variable, grid)
    assert (len(fields), fields[0].note) == (count, note)
    assert [field.day for field in fields] == data.time.values.astype("datetime64[D]").tolist()
    np.testing.assert_allclose([field.values for field in fields], data, atol=1e-4)


def test_coarsened_sst_agrees_with_an_area_weighted_mean(real_data):
    with xr.open_dataset(real_data / "shelf/oisst/sst.day.mean.2018.nc") as dataset:
        area = np.cos(np.radians(dataset.lat)) * dataset.sst.notnull()
        expected = (dataset.sst * area).coarsen(lat=4, lon=4).sum() / area.coarsen(lat=4, lon=4).sum()
    fields = load(real_data, "shelf/oisst/*2018.nc", grid=Grid.covering((-77, 35, -65, 45), 1))
    np.testing.assert_allclose([field.values for field in fields], expected.transpose("time", ...), atol=0.01)


def test_a_pacific_folder_with_gaps_and_a_repeat_loads_across_180(real_data):
    fields = load(real_data, "copernicus/pacific/*.nc", "sla", Grid.covering((170, 30, -170, 40), 0.5))
    assert [field.day.day for field in fields] == [19, 20, 25]
    assert all(np.isfinite(field.values).all() for field in fields)


@pytest.mark.parametrize("case", ["shelf", "mediterranean"])
def test_the_sample_projects_load_as_they_are_configured(real_data, case):
    (region,) = tomllib.loads((real_data / case / "shoalcast.toml").read_text())["region"].values()
    grid = Grid.covering(region["bbox"], region["resolution"])
    expected = {"sst": (Period.DAY, 7670), "temperature": (Period.CLIMATOLOGY, 12)}
    for variable, settings in region["variables"].items():
        fields = load(real_data / case, settings["files"], variable, grid, name=settings.get("name"))
        assert (fields[0].period, len(fields)) == expected.get(variable, (Period.STATIC, 1))
        assert 0.3 < np.isfinite(fields[0].values).mean() < 0.8
