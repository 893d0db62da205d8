"""All ten leads as CF NetCDF."""

from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import ArrayLike

from shoalcast.advice.archive.runs import Run
from shoalcast.advice.sheets import Sheet, read_layers
from shoalcast.core.grid import Grid
from shoalcast.core.locks import NETCDF
from shoalcast.core.times import LEADS, day_number
from shoalcast.forecast.layers import LAYERS

_DAYS = {"units": "days since 1970-01-01", "calendar": "standard"}
_CF_UNITS = {"kg per haul": "kg", "kg per hour": "kg h-1", "kg per day": "kg d-1"}


def as_netcdf(sheet: Sheet) -> bytes:
    layers = read_layers(sheet.connection, sheet.run)

    def fill(file: netCDF4.Dataset) -> None:
        _add_times(file, sheet.run)
        for name, values in layers.values.items():
            unit, meaning = LAYERS[name].unit_in(sheet.run.about), LAYERS[name].meaning
            layer = add_layer(file, name, meaning if unit == "1" else f"{meaning}, in {unit}", values, "lead")
            layer.setncatts({"coordinates": "time forecast_reference_time", "units": _CF_UNITS.get(unit, unit)})

    return netcdf_of(sheet.run.grid, _attributes(sheet), fill)


def netcdf_of(grid: Grid, attributes: Mapping[str, Any], fill: Callable[[netCDF4.Dataset], None]) -> bytes:
    """A file with the grid's axes, to which `fill` adds the rest."""
    with NETCDF, TemporaryDirectory() as folder:
        path = Path(folder, "layers.nc")
        try:
            with netCDF4.Dataset(path, "w") as file:
                file.setncatts({"Conventions": "CF-1.8", "source": "Shoalcast", **attributes})
                _add_grid(file, grid)
                fill(file)
        except (RuntimeError, OSError) as error:  # The library does not pass on why a write failed.
            raise OSError(
                f"A NetCDF file could not be drafted in {gettempdir()} ({error}). Make room there, or name another "
                "folder in TMPDIR."
            ) from error
        return path.read_bytes()


def add_layer(file: netCDF4.Dataset, name: str, long_name: str, values: ArrayLike, *along: str) -> Any:
    layer = file.createVariable(name, "f4", (*along, "lat", "lon"), zlib=True, fill_value=np.nan)
    layer.setncatts({"long_name": long_name, "units": "1", "grid_mapping": "crs"})
    layer[:] = values
    return layer


def _attributes(sheet: Sheet) -> dict[str, Any]:
    run = sheet.run
    tags = {key: value for key, value in sheet.tags().items() if key not in ("lead", "valid_date") and value != ""}
    return {key: np.int32(value) if isinstance(value, int) else value for key, value in tags.items()} | {
        "title": f"{run.about['species']}: chance of a high catch",
        "history": f"{run.published_at:%Y-%m-%dT%H:%M:%SZ} {run.reason}",
        "comment": f"{sheet.meaning} Missing on land and in closed water.",
        "time_coverage_start": str(run.issue_date),
        "time_coverage_end": str(run.valid_date(LEADS[-1])),
    }


def _add_axis(
    file: netCDF4.Dataset, name: str, along: tuple[str, ...], values: ArrayLike, standard_name: str, **more: str
) -> None:
    if along == (name,):
        file.createDimension(name, np.size(values))
    variable = file.createVariable(name, np.asarray(values).dtype, along)
    variable.setncatts({"standard_name": standard_name, "long_name": standard_name.replace("_", " "), **more})
    variable[...] = values


def _add_times(file: netCDF4.Dataset, run: Run) -> None:
    leads, issue = np.array(LEADS, np.int32), np.int32(day_number(run.issue_date))
    # In the singular, readers leave leads as numbers.
    _add_axis(file, "lead", ("lead",), leads, "forecast_period", units="day")
    _add_axis(file, "time", ("lead",), issue + leads, "time", **_DAYS)
    _add_axis(file, "forecast_reference_time", (), issue, "forecast_reference_time", **_DAYS)


def _add_grid(file: netCDF4.Dataset, grid: Grid) -> None:
    _add_axis(file, "lat", ("lat",), grid.lats, "latitude", units="degrees_north", axis="Y")
    _add_axis(file, "lon", ("lon",), grid.lons, "longitude", units="degrees_east", axis="X")
    wgs84 = {"semi_major_axis": 6378137.0, "inverse_flattening": 298.257223563, "longitude_of_prime_meridian": 0.0}
    file.createVariable("crs", "i4").setncatts({"grid_mapping_name": "latitude_longitude", **wgs84})
