"""Files as providers and tools write them: dates spelled out, groups, GIS axes and tiles."""

import gzip

import netCDF4
import numpy as np
import pytest
import xarray as xr

from ocean.sources.ocean_files import GRID, Store, june, load, means, ocean, save
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Period
from shoalcast.core.grid import Grid

TIMES = {
    "integers": ([20240601, 20240602], {}),
    "labelled integers": (np.array([20240601, 20240602], "i4"), {"units": "yyyymmdd"}),
    "hours": ([2024060112, 2024060212], {}),
    "seconds": ([20240601120000, 20240602120000], {}),
    "CDO": ([20240601.5, 20240602.5], {"units": "day as %Y%m%d.%f"}),
    "ISO": (["2024-06-01", "2024-06-02"], {}),
    "zoned": (["2024-06-02T03:00:00+09:00", "2024-06-02T12:00:00Z"], {}),
    "slashes": (["2024/06/01 12:00", "2024/06/02 12:00"], {}),
    "WRF": (np.array([b"2024-06-01_00:00:00", b"2024-06-02_00:00:00"]), {}),
    "nanoseconds": ([0, 86_400 * 10**9], {"units": "nanoseconds since 2024-06-01"}),
    "compact origin": ([0, 1], {"units": "days since 20240601"}),
    "slashed origin": ([0, 24], {"units": "hours since 2024/06/01 00:00:00 UTC"}),
    "capitals": ([0, 1], {"units": "Days since 2024-6-1", "calendar": "Gregorian"}),
}


def with_times(values, attrs=None):
    return ocean(june(1, 2), [1, 2]).assign_coords(time=("time", values, attrs))


@pytest.mark.parametrize("times", TIMES)
def test_times_are_read_however_they_are_written(tmp_path, times):
    save(with_times(*TIMES[times]), tmp_path / "a.nc")
    assert means(load(tmp_path)) == dict(zip(june(1, 2), [1, 2], strict=True))


def test_dates_in_letters_are_read_from_a_classic_file_and_from_zarr(tmp_path):
    with_times(*TIMES["ISO"]).to_netcdf(tmp_path / "a.nc", format="NETCDF3_CLASSIC")
    with_times(*TIMES["ISO"]).to_zarr(tmp_path / "a.zarr", zarr_format=2)
    assert list(means(load(tmp_path))) == list(means(load(tmp_path, "a.zarr"))) == june(1, 2)


@pytest.mark.parametrize("months", [[202405, 202406], ["2024-05", "2024-06"], [20240515, 20240615]])
def test_spelled_months_are_months(tmp_path, months):
    save(with_times(months), tmp_path / "a.nc")
    assert [(field.period, field.day.month) for field in load(tmp_path)] == [(Period.MONTH, 5), (Period.MONTH, 6)]


@pytest.mark.parametrize(
    "times", [[0, 1], ["01/06/2024", "02/06/2024"], [20240601, 20240632], np.array([20240601, 20240603], "f4")]
)
def test_times_that_are_not_surely_dates_are_refused(tmp_path, times):
    save(with_times(times), tmp_path / "a.nc")
    with pytest.raises(ShoalcastError, match="has no dates"):
        load(tmp_path)


@pytest.mark.parametrize("axes_in", [None, "data/ocean", "navigation"])
def test_a_field_in_a_group_finds_its_axes(tmp_path, axes_in):
    data = ocean(value=1500, scale_factor=0.01)
    save(data.drop_vars("sst"), tmp_path / "a.nc", group=axes_in)
    save(data.drop_vars(data.coords), tmp_path / "a.nc", group="data/ocean", mode="a")
    assert means(load(tmp_path)) == {june(1, 1)[0]: 15}


def test_groups_that_each_hold_the_field_are_chosen_between_by_name(tmp_path):
    save(ocean(value=20), tmp_path / "a.nc", group="day")
    save(ocean("2024-06-02", 10).sortby("lat", ascending=False), tmp_path / "a.nc", group="night", mode="a")
    for name in (None, "sst"):
        with pytest.raises(ShoalcastError, match="day/sst and night/sst could each be sst"):
            load(tmp_path, name=name)
    assert means(load(tmp_path, name="/night/sst")) == {june(2, 2)[0]: 10}


def as_xy(attrs, mapping=None):
    data = ocean().rename(lat="y", lon="x")
    data.x.attrs, data.y.attrs = attrs
    return data.assign_coords(spatial_ref=((), 0, {"grid_mapping_name": mapping})) if mapping else data


@pytest.mark.parametrize(
    "data",
    [
        as_xy([{"long_name": "Longitude"}, {"long_name": "Latitude"}]),
        as_xy([{"units": "degrees"}] * 2),
        as_xy([{"units": "degrees east"}, {"units": "deg N"}]),
        as_xy([{}, {}], "latitude_longitude"),
    ],
)
def test_axes_called_x_and_y_are_read_if_they_are_in_degrees(tmp_path, data):
    save(data, tmp_path / "a.nc")
    assert (load(tmp_path)[0].values == 15).all()


@pytest.mark.parametrize("data", [as_xy([{}, {}]), as_xy([{"units": "degrees"}] * 2, "rotated_latitude_longitude")])
def test_other_axes_called_x_and_y_are_refused(tmp_path, data):
    save(data, tmp_path / "a.nc")
    with pytest.raises(ShoalcastError, match="no latitude and longitude"):
        load(tmp_path)


def test_numbers_written_as_text_in_attributes_are_understood(tmp_path):
    save(ocean(value=np.where(np.eye(4, 6), -999, 1500)), tmp_path / "a.nc")
    with netCDF4.Dataset(tmp_path / "a.nc", "a") as file:
        file["sst"].setncatts({"missing_value": "-999", "scale_factor": "0.01", "valid_range": "-300, 4500"})
    np.testing.assert_allclose(load(tmp_path)[0].values, np.where(np.eye(4, 6), np.nan, 15))


def test_a_packed_download_says_to_unpack_it(tmp_path):
    (tmp_path / "a.nc.gz").write_bytes(gzip.compress(bytes(ocean().to_netcdf())))
    with pytest.raises(ShoalcastError, match="Unpack it first"):
        load(tmp_path, "*.gz")


def fine(grid):
    values = np.random.default_rng(0).uniform(5, 25, (1, *(cells := grid.refined(4)).shape)).astype("f4")
    coords = {"time": ocean().time, "lat": cells.lats, "lon": (cells.lons + 180) % 360 - 180}
    return xr.Dataset({"sst": (tuple(coords), values)}, coords)


@pytest.mark.parametrize(("row", "column", "overlap"), [(8, 12, 0), (5, 9, 0), (8, 12, 4)])
def test_tiles_give_what_one_file_gives_across_180_and_wherever_they_meet(tmp_path, row, column, overlap):
    data = fine(grid := Grid(177, 40, 1, 4, 6))
    save(data, tmp_path / "whole.nc")
    for up, lat in enumerate((slice(row + overlap), slice(row, None))):
        for east, lon in enumerate((slice(column + overlap), slice(column, None))):
            save(data.isel(lat=lat, lon=lon), tmp_path / f"tile{up}{east}.nc")
    save(data.assign_coords(lat=data.lat - 50), tmp_path / "tile-far.nc")
    store = Store(tmp_path, "tile*.nc", grid=grid)
    (field,) = store.ingest()
    assert np.isfinite(field.values).all()
    np.testing.assert_allclose(field.values, load(tmp_path, "whole.nc", grid=grid)[0].values, rtol=1e-5)
    assert (field.note, store.problems) == ("from 4 tiles", [])
    assert store.notices == ["Passed over files outside the region: tile-far.nc."]


def test_a_late_tile_completes_its_day_and_an_old_one_never_fills_a_new_ones_clouds(tmp_path):
    store, west, east = Store(tmp_path), {"lon": slice(3)}, {"lon": slice(3, None)}
    save(ocean(value=10).isel(west), tmp_path / "west.nc", modified=1000)
    assert np.isnan(store.ingest()[0].values[:, 3:]).all()
    save(ocean(value=20).isel(east), tmp_path / "east.nc", modified=2000)
    assert store.ingest()[0].values[0].tolist() == [10, 10, 10, 20, 20, 20]
    save(ocean(value=[[[np.nan, 11, 11, 11, 11, 11]]]).isel(west), tmp_path / "west_(1).nc", modified=3000)
    np.testing.assert_array_equal(store.ingest()[0].values[0], [np.nan, 11, 11, 20, 20, 20])
    assert "different values" in store.notices[0]


def test_a_tile_of_land_is_never_taken_for_deep_water(tmp_path):
    def tiles(**attrs):
        data = ocean(value=[[[-100, -100, 50, 900, 900, 900]]], name="z", **attrs)
        save(data.isel(lon=slice(3)), tmp_path / "sea.nc")
        save(data.isel(lon=slice(3, None)), tmp_path / "land.nc")
        return load(tmp_path, variable="depth")[0].values[0]

    with pytest.raises(ShoalcastError, match="depth or elevation"):
        tiles()
    np.testing.assert_array_equal(tiles(positive="up"), [100, 100, *[np.nan] * 4])


def test_the_grid_is_the_same_in_strips(tmp_path, monkeypatch):
    """The northern rows are all land, which alone would pass for depths."""
    heights = np.random.default_rng(0).uniform(-900, 100, GRID.refined(4).shape) + 999 * (np.arange(16) > 11)[:, None]
    data = fine(GRID).assign(z=(("lat", "lon"), heights)).sortby("lat", ascending=False)
    save(data, tmp_path / "a.nc")
    grids = [GRID, GRID.refined(4), GRID.refined(9), Grid(-3.4, 39.3, 0.7, 8, 8)]
    asked = [(variable, grid) for variable in ("sst", "depth") for grid in grids]
    whole = [load(tmp_path, variable=variable, grid=grid)[0].values for variable, grid in asked]
    assert all(np.isfinite(values).any() for values in whole)  # Grids of NaN would compare equal.
    for at_once in (24, 80):
        monkeypatch.setattr("shoalcast.ocean.sources.cf.limits.READ", at_once)
        for (variable, grid), expected in zip(asked, whole, strict=True):
            np.testing.assert_allclose(load(tmp_path, variable=variable, grid=grid)[0].values, expected, rtol=1e-5)
