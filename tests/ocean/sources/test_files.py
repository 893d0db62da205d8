"""Files as they come: packing, axes, names and damage."""

import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

from ocean.sources.ocean_files import GRID, Store, june, load, means, ocean, save
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Period
from shoalcast.core.grid import Grid

PATTERN = np.arange(24, dtype="f4").reshape(GRID.shape) + 0.25
PATTERN[0, 0] = np.nan
PACKED = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 273.15, "_FillValue": -32768}

ARRANGEMENTS = {
    "plain": lambda data: data,
    "north to south": lambda data: data.sortby("lat", ascending=False),
    "0 to 360": lambda data: data.assign_coords(lon=data.lon % 360).sortby("lon"),
    "past 360": lambda data: data.assign_coords(lon=data.lon + 360),
    "transposed": lambda data: data.transpose("lon", "time", "lat"),
    "deepest first": lambda data: xr.concat([data - 9, data], "depth").assign_coords(depth=[186, 0.5]),
    "spare dimension": lambda data: data.expand_dims("member"),
    "scalar time": lambda data: data.isel(time=0),
    "axes known by units": lambda data: data.assign_coords(
        lat=data.lat.assign_attrs(units="degrees_north"), lon=data.lon.assign_attrs(units="degree_E")
    ).rename(lat="j", lon="i"),
    "2-D coordinates": lambda data: data.rename(lat="y", lon="x").assign_coords(
        nav_lat=(("y", "x"), np.tile(GRID.lats, (6, 1)).T), nav_lon=(("y", "x"), np.tile(GRID.lons, (4, 1)))
    ),
}


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_every_cell_keeps_its_place_and_value(tmp_path, arrangement):
    data = ARRANGEMENTS[arrangement](ocean(value=PATTERN + 273.15))
    data.sst.attrs["units"] = "kelvin"
    save(data, tmp_path / "a.nc", encoding={"sst": PACKED})
    (field,) = load(tmp_path)
    assert (field.day, field.period, field.origin, field.values.dtype) == (june(1, 1)[0], Period.DAY, "a.nc", "f4")
    np.testing.assert_allclose(field.values, PATTERN, atol=1e-3)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("pattern", ["*.zarr", "**/*"])
@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_zarr_store_is_read_and_so_is_what_is_appended(tmp_path, zarr_format, pattern):
    path, store = tmp_path / "sst.zarr", Store(tmp_path, pattern)
    ocean(value=PATTERN + 273.15, units="K").to_zarr(path, zarr_format=zarr_format, encoding={"sst": PACKED})
    np.testing.assert_allclose(store.ingest()[0].values, PATTERN, atol=1e-3)
    assert (store.ingest(), store.problems) == ([], [])
    ocean("2024-06-02", 280.15, units="K").to_zarr(path, append_dim="time")
    assert means(store.ingest())[june(2, 2)[0]] == 7


@pytest.mark.parametrize(
    ("dtype", "good", "bad", "attrs"),
    [
        ("f4", 15, -999.9, {"missing_value": -999.9}),
        ("f4", 15, 9.969209968386869e36, {}),
        ("f4", 15, 99, {"valid_range": np.array([-2, 40], "f4")}),
        ("f4", 15, np.nan, {"valid_min": np.int16(100)}),
        ("i2", 1500, 9900, {"scale_factor": 0.01, "valid_max": np.int16(4500)}),
        ("i2", 1500, 9900, {"scale_factor": 0.01, "valid_range": np.array([-3, 45], "f4")}),
        ("i1", -106, -1, {"scale_factor": 0.1, "_Unsigned": "true", "missing_value": np.int8(-1)}),
        ("i1", -106, -2, {"scale_factor": 0.1, "_Unsigned": "True", "valid_range": np.array([0, -56], "i1")}),
        ("i2", -1500, -9900, {"scale_factor": -0.01, "valid_min": np.int16(-1500)}),
        ("i4", 15, -2147483647, {}),
        ("f8", 15, 1e20, {"missing_value": 1e20, "scale_factor": np.float32(1), "add_offset": np.float32(0)}),
    ],
)
def test_fill_values_and_invalid_values_are_missing(tmp_path, dtype, good, bad, attrs):
    data = ocean()
    data["sst"] = (data.sst.dims, np.where(np.isnan(PATTERN), bad, good)[None].astype(dtype), attrs)
    save(data, tmp_path / "a.nc", encoding={"sst": {"_FillValue": None}})
    np.testing.assert_allclose(load(tmp_path)[0].values, PATTERN * 0 + 15, atol=1e-4)


def test_axes_are_unpacked_and_never_masked(tmp_path):
    data = ocean(value=PATTERN).assign_coords(time=("time", [0], {"units": "days since 2024-06-01"}))
    packed = {"dtype": "i2", "scale_factor": 0.5, "add_offset": GRID.lats[0], "_FillValue": 0}
    save(data, tmp_path / "a.nc", encoding={"lat": packed, "time": {"_FillValue": 0}})
    (field,) = load(tmp_path)
    assert field.day == june(1, 1)[0]
    np.testing.assert_array_equal(field.values, PATTERN)


def test_units_can_be_overridden(tmp_path):
    save(ocean(value=59, units="warmth"), tmp_path / "a.nc")
    with pytest.raises(ShoalcastError, match=r"a\.nc: Cannot convert 'warmth'"):
        load(tmp_path)
    assert load(tmp_path, units="degF")[0].values == pytest.approx(15)


@pytest.mark.parametrize(
    "deepen",
    [
        lambda data: data.expand_dims(depth=[186.1]),
        lambda data: data.assign_coords(depth=186.1),
        lambda data: data.expand_dims(elevation=[-500, -186.1]),
        lambda data: data.assign_coords(k=((), 18610, {"positive": "down", "units": "cm"})),
    ],
)
def test_a_field_from_186_m_is_not_the_surface(tmp_path, deepen):
    save(deepen(ocean(name="thetao")), tmp_path / "a.nc")
    with pytest.raises(ShoalcastError, match="186 m, so it is not a surface field"):
        load(tmp_path)


def test_a_depth_range_is_averaged_and_needs_levels(tmp_path):
    save(xr.concat([ocean(value=v) for v in (20, 10, 0)], "depth").assign_coords(depth=[0, 50, 500]), tmp_path / "a.nc")
    (field,) = load(tmp_path, depths=(0, 100))
    assert (field.values[0, 0], field.note) == (12.5, "mean over 0 to 100 m")
    save(ocean(), tmp_path / "a.nc")
    with pytest.raises(ShoalcastError, match="no depth axis"):
        load(tmp_path, depths=(0, 100))


@pytest.mark.parametrize(
    ("name", "sea", "land", "attrs"),
    [
        ("elevation", -100, 900, {}),
        ("z", -100, 900, {}),
        ("Band1", -100, 900, {}),
        ("depth", -100, np.nan, {}),
        ("depth", 100, 0, {}),
        ("depth", 100, -20, {}),
        ("bathymetry", -100, 20, {}),
        ("bathymetry", 100, -20, {}),
        ("h", 100, -900, {"positive": "down"}),
    ],
)
def test_land_is_left_out_of_depth_before_averaging(tmp_path, name, sea, land, attrs):
    save(ocean(value=np.tile([sea, land, sea, sea, land, land], (4, 1)), name=name, **attrs), tmp_path / "a.nc")
    (field,) = load(tmp_path, variable="depth", grid=Grid(-3, 40, 2, 2, 3))
    assert field.period is Period.STATIC
    np.testing.assert_allclose(field.values, [[100, 100, np.nan]] * 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("variable", "name", "attrs"),
    [
        ("sst", "so", {}),
        ("sst", "x", {"long_name": "Salinity"}),
        ("sst", "bottomT", {"units": "degC"}),
        ("sst", "thetao", {"standard_name": "sea_water_potential_temperature_at_sea_floor"}),
        ("sst", "sst", {"long_name": "SST anomaly"}),
        ("sst", "ssta", {"units": "degC"}),
        ("sst", "anom", {"units": "degC"}),
        ("sst", "tob", {"units": "degC"}),
        ("sst", "t2m", {"units": "K"}),
        ("sst", "analysis_error", {"units": "K"}),
        ("sst", "temp", {"standard_name": "air_temperature"}),
        ("sla", "adt", {"units": "m"}),
        ("sla", "zos", {"units": "m"}),
        ("sla", "ssh", {"units": "m"}),
        ("u", "vo", {"units": "m/s"}),
        ("u", "u", {"standard_name": "eastward_wind"}),
        ("depth", "mlotst", {"units": "m"}),
    ],
)
def test_a_field_that_is_something_else_is_taken_only_by_name(tmp_path, variable, name, attrs):
    save(ocean(name=name, **attrs), tmp_path / "a.nc")
    with pytest.raises(ShoalcastError, match=f"whose fields are: {name}. Set `name`"):
        load(tmp_path, variable=variable)
    assert len(load(tmp_path, variable=variable, name=name)) == 1


def test_a_files_only_field_is_a_last_resort(tmp_path):
    save(ocean(name="band"), tmp_path / "a.nc")
    assert len(load(tmp_path)) == 1
    save(ocean("2024-06-02", name="other"), tmp_path / "b.nc")
    with pytest.raises(ShoalcastError, match="band, other"):
        load(tmp_path)
    save(ocean("2024-06-03", name="x", standard_name="sea_surface_temperature"), tmp_path / "c.nc")
    assert [field.origin for field in load(tmp_path)] == ["c.nc"]


def test_two_equally_likely_fields_are_not_guessed_between(tmp_path):
    save(xr.merge(ocean(name=name, standard_name="sea_surface_temperature") for name in "ab"), tmp_path / "a.nc")
    with pytest.raises(ShoalcastError, match="a and b could each be sst"):
        load(tmp_path)


@pytest.mark.parametrize("file_format", ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT"])
@pytest.mark.parametrize("kept", [0, 100, -8])
def test_a_truncated_file_is_reported_and_loses_no_other(tmp_path, file_format, kept):
    save(ocean(units="degC"), tmp_path / "good.nc", format=file_format)
    save(ocean(june(2, 4), units="degC"), bad := tmp_path / "bad.nc", format=file_format)
    bad.write_bytes(bad.read_bytes()[:kept])
    store = Store(tmp_path)
    assert [field.origin for field in store.ingest()] == ["good.nc"]
    assert store.ingest() == []
    (problem,) = store.problems
    assert problem.startswith("bad.nc: ") and "again" in problem


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data.assign_coords(lon=data.lon + 100), "outside the region"),
        (lambda data: data.drop_vars("lat"), "no latitude and longitude"),
        (lambda data: data.expand_dims(member=3), "3 steps along 'member'"),
        (lambda data: data.isel(time=[]), "no time steps"),
        (lambda data: data.isel(time=[0, 0]).drop_vars("time"), "has no dates"),
        (lambda data: data.stack(point=("lat", "lon")).reset_index("point"), "list of points"),
        (lambda data: data.rename(lat="y").assign_coords(lat=lambda d: d.y + d.lon / 9), "curvilinear"),
    ],
)
def test_an_unusable_file_is_named_with_the_reason(tmp_path, spoil, message):
    save(spoil(ocean()), tmp_path / "a.nc")
    with pytest.raises(ShoalcastError, match=rf"a\.nc: .*{message}"):
        load(tmp_path)


def test_patterns_may_be_recursive_absolute_or_a_name_with_brackets(tmp_path):
    folder = tmp_path / "data [old]"
    (folder / "2024").mkdir(parents=True)
    save(ocean(), folder / "2024" / "a[1].nc")
    for pattern in ("**/*.nc", "2024/a[1].nc", str(tmp_path / "*" / "*" / "*.nc")):
        assert [field.origin for field in load(folder, pattern)] == ["2024/a[1].nc"]
    with pytest.raises(ShoalcastError, match=r"write '2024/\*\.nc'"):
        load(folder, "2024")
    with pytest.raises(ShoalcastError, match="No NetCDF file or Zarr store matches"):
        load(folder)


def test_building_the_source_imports_no_file_library():
    code = (
        "import sys, shoalcast.ocean.sources.files; sys.exit(bool({'xarray', 'netCDF4', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_file_that_covers_only_part_of_the_region_says_so_once(tmp_path):
    save(ocean(), tmp_path / "whole.nc")
    save(ocean("2024-06-02").isel(lon=slice(3), lat=slice(2)), tmp_path / "corner.nc")
    store = Store(tmp_path)
    assert len(store.ingest()) == 2
    (notice,) = store.notices
    assert "covered by corner.nc (25%)." in notice
    assert (store.ingest(), store.notices) == ([], [])
