"""All ten leads as CF NetCDF."""

from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import ArrayLike

from shoalcast.core.times import LEADS, day_number
from shoalcast.products.runs import Run
from shoalcast.products.sheets import LAYERS, Sheet, read_layers

_ONE_THREAD = Lock()  # The NetCDF library is not thread-safe.
_DAYS = {"units": "days since 1970-01-01", "calendar": "standard"}


def as_netcdf(sheet: Sheet) -> bytes:
    layers = read_layers(sheet.connection, sheet.run)
    with _ONE_THREAD, TemporaryDirectory() as folder:
        path = Path(folder, "forecast.nc")
        with netCDF4.Dataset(path, "w") as file:
            file.setncatts(_attributes(sheet))
            _add_axes(file, sheet.run)
            for name, values in layers.values.items():
                layer = file.createVariable(name, "f4", ("lead", "lat", "lon"), zlib=True, fill_value=np.nan)
                layer.setncatts({"long_name": LAYERS[name], "units": "1", "grid_mapping": "crs"})
                layer.coordinates = "time forecast_reference_time"
                layer[:] = values
        return path.read_bytes()


def _attributes(sheet: Sheet) -> dict[str, Any]:
    run = sheet.run
    tags = {key: value for key, value in sheet.tags().items() if key not in ("lead", "valid_date") and value != ""}
    return {key: np.int32(value) if isinstance(value, int) else value for key, value in tags.items()} | {
        "Conventions": "CF-1.8",
        "title": f"{run.about['species']}: chance of a high catch",
        "source": "Shoalcast",
        "history": f"{run.published_at:%Y-%m-%dT%H:%M:%SZ} {run.reason}",
        "comment": f"{sheet.meaning} Missing on land and in closed water.",
        "time_coverage_start": str(run.issue_date),
        "time_coverage_end": str(run.valid_date(LEADS[-1])),
    }


def _add_axes(file: netCDF4.Dataset, run: Run) -> None:
    def add(name: str, along: tuple[str, ...], values: ArrayLike, standard_name: str, **more: str) -> None:
        variable = file.createVariable(name, np.asarray(values).dtype, along)
        variable.setncatts({"standard_name": standard_name, "long_name": standard_name.replace("_", " "), **more})
        variable[...] = values

    leads, issue = np.array(LEADS, np.int32), np.int32(day_number(run.issue_date))
    for name, size in {"lead": len(leads), "lat": run.grid.rows, "lon": run.grid.columns}.items():
        file.createDimension(name, size)
    # In the singular, readers leave leads as numbers.
    add("lead", ("lead",), leads, "forecast_period", units="day")
    add("lat", ("lat",), run.grid.lats, "latitude", units="degrees_north", axis="Y")
    add("lon", ("lon",), run.grid.lons, "longitude", units="degrees_east", axis="X")
    add("time", ("lead",), issue + leads, "time", **_DAYS)
    add("forecast_reference_time", (), issue, "forecast_reference_time", **_DAYS)
    wgs84 = {"semi_major_axis": 6378137.0, "inverse_flattening": 298.257223563, "longitude_of_prime_meridian": 0.0}
    file.createVariable("crs", "i4").setncatts({"grid_mapping_name": "latitude_longitude", **wgs84})
