"""Small simulated stand-ins for the project and the files that the examples name."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyogrio.raw
import shapely
import xarray as xr

from cases import add_hauls, at, fleet_of, project_with, write_fields
from shoalcast.core.grid import Grid
from shoalcast.ocean.ingest import ingest
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.training import train_version

TODAY = date(2024, 10, 5)
NOW = at(TODAY)
SHELF = Grid.covering((-77, 35, -65, 45), 0.5)
FISHERY = """
[region.pacific]
bbox = [145, 39, 151, 44]
resolution = 0.5
variables.sst.simulated = true
variables.depth.simulated = true

[fishery.mackerel]
region = "pacific"
ports = { kushiro = [42.98, 144.37] }
"""
SQUID = """
[region.shelf]
bbox = [-77, 35, -65, 45]
resolution = 0.5
variables.sst.files = "oisst/*.nc"

[fishery.squid]
region = "shelf"
"""


def build_fishery(folder):
    """Mackerel, with a model trained to the end of August and a forecast from earlier today."""
    project, morning = project_with(folder, FISHERY), at(TODAY, 5)
    ingest(project, "pacific", morning, start=TODAY - timedelta(430))
    hauls = fleet_of(project, TODAY - timedelta(400), TODAY - timedelta(1), 600, "mackerel")
    add_hauls(project, hauls, morning, "mackerel")
    train_version(project, "mackerel", morning, "test", until=date(2024, 8, 31), learner="lightgbm")
    assert run_cycle(project, "mackerel", TODAY, morning).run
    project.db.engine.dispose()


def write_ocean(path, grid, days, name, units, usual):
    """Higher to the south, by a share that changes from day to day."""
    path.parent.mkdir(parents=True, exist_ok=True)
    slope = np.linspace(1.3, 0.7, grid.lats.size)[:, None] * np.ones(grid.lons.size)
    write_fields(
        path, grid, days, usual * slope * np.random.default_rng(0).normal(1, 0.02, (len(days), 1, 1)), name, units
    )


def write_depth(path, grid):
    """A seabed that falls away to the east."""
    depth = np.linspace(3, 30, grid.lons.size) ** 2 * np.ones((grid.lats.size, 1))
    xr.DataArray(depth, {"lat": grid.lats, "lon": grid.lons}, name="depth").to_netcdf(path)


def write_shelf(folder):
    """Autumn temperatures, and tows whose squid keep to warm, shallow water."""
    random, tows = np.random.default_rng(0), []
    for year in (2014, 2015, 2018):
        days = pd.date_range(f"{year}-08-20", f"{year}-10-20")
        write_ocean(folder / "oisst" / f"{year}.nc", SHELF, days, "sst", "degC", 18)
        lat, lon = random.uniform(39, 42, 120), random.uniform(-72, -68, 120)
        squid, herring = random.lognormal(-(lat - 40) - (lon + 70), 0.5), random.lognormal(size=120)
        columns = {"lat": lat, "lon": lon, "herring_kg": herring, "longfin_squid_kg": squid}
        tows.append(pd.DataFrame(columns, pd.Index(random.choice(days[31:], 120), name="date")).round(2))
    pd.concat(tows).to_csv(folder / "tows.csv")
    write_depth(folder / "bathymetry.nc", SHELF)


def write_model_output(path):
    """A Zarr store of temperature at several depths, which runs some days ahead."""
    axes = {"time": pd.date_range(TODAY - timedelta(3), periods=6), "depth": [0.5, 50, 120, 220.0]}
    axes |= {"lat": SHELF.lats, "lon": SHELF.lons}
    values = np.random.default_rng(0).normal(12, 1, [len(axis) for axis in axes.values()])
    xr.DataArray(values, axes, name="thetao", attrs={"units": "degC"}).to_dataset().to_zarr(path, zarr_format=2)


def write_occurrences(path, grid, degrees):
    """A species that keeps to the shallow west of `write_depth`."""
    lat, lon = grid.centres(np.arange(grid.size))
    chance = (1 - (lon - grid.west) / degrees).round(2)
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame({"lat": lat, "lon": lon, "probability": chance})[chance > 0].to_csv(path, index=False)


def write_areas(path, driver, column, areas):
    shapes = shapely.to_wkb([shapely.box(*box) for box in areas.values()])
    how = {"driver": driver, "geometry_type": "Polygon", "crs": "EPSG:4326"}
    pyogrio.raw.write(path, shapes, [np.array(list(areas), object)], [column], **how)


def write_logbook(path, **more):
    hauls(**more).to_csv(path, index=False)


def hauls(day="2024-10-03", catch="catch", **more):
    return pd.DataFrame({"date": day, "lat": [41.1, 41.6], "lon": [147.2, 148.3], catch: [12.5, 3.25], **more})
