"""The usual pipeline: xarray, whose rolling means use Bottleneck, and LightGBM's own predictions."""

import os
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path

import bottleneck  # noqa: F401  Without it, xarray silently takes a slower path.
import lightgbm
import numpy as np
import pandas as pd
import xarray as xr

from peers.tables import Tables
from sides import Work

CORES = len(os.sched_getaffinity(0))
LEADS = 10
# Days in each mean, and how many of them need a value.
WINDOWS = {7: 5, 30: 21}
DAY = pd.Timedelta(days=1)

xr.set_options(use_bottleneck=True)


def cycle(folder: Path, url: str | None, features: list[str], first: date) -> Work:
    """Stores the fields that came today, today's means and the ten maps."""
    booster, tables = lightgbm.Booster(model_file=folder / "booster.txt"), Tables(folder, url)

    def work(number: int) -> np.ndarray:
        issue, parts = pd.Timestamp(first + timedelta(number)), []
        for path in sorted(folder.glob("ocean/*.nc")):
            with xr.open_dataset(path) as part:
                parts.append(part.sel(time=slice(issue - 30 * DAY, None)).load())
        fields = xr.concat(parts, "time").sortby("time")
        layers = _features(fields).sel(time=slice(issue, None))
        tables.append("fields", fields.sel(time=slice(issue - DAY, None)))
        tables.append("means", layers[[name for name in layers if "_mean_" in name]].sel(time=[issue]))
        return _publish(tables, booster, layers, features)

    return work


def hindcast(folder: Path, url: str | None, features: list[str], periods: Sequence[Sequence[date]]) -> Work:
    """The history is read once. No old forecasts were kept, so the last known field persists."""
    booster, tables = lightgbm.Booster(model_file=folder / "booster.txt"), Tables(folder, url)

    def work(number: int) -> list[np.ndarray]:
        history, maps = xr.load_dataset(folder / "ocean/history.nc"), []
        for issue in map(pd.Timestamp, periods[number]):
            days = pd.date_range(issue - 30 * DAY, periods=30 + LEADS)
            fields = history.sel(time=slice(days[0], issue - DAY)).reindex(time=days, method="ffill")
            maps.append(_publish(tables, booster, _features(fields).sel(time=slice(issue, None)), features))
        return maps

    return work


def ingest(folder: Path, url: str | None, factor: int, in_database: bool) -> Work:
    """Stores each coarse field with its two means, a variable at a time, in NetCDF or as a row per cell."""
    tables = Tables(folder, url)

    def work(number: int) -> dict[str, np.ndarray]:
        records, stored = pd.read_csv(folder / f"{number}/records.csv", parse_dates=["time"]), xr.Dataset()
        for source in sorted(folder.glob(f"{number}/ocean/*")):
            years = [_coarsened(xr.load_dataarray(path), factor) for path in sorted(source.glob("*.nc"))]
            stored.update(_with_means(xr.concat(years, "time").to_dataset(name=source.name)))
        if in_database:
            for _, year in stored.groupby("time.year"):
                tables.append(f"fields_{number}", year)
            tables.commit()
        else:
            stored.to_netcdf(path := folder / f"fields_{number}.nc")
            with path.open("rb") as file:
                os.fsync(file.fileno())  # As a commit does.
        layers = stored.merge(_with_means(np.hypot(stored.u, stored.v).to_dataset(name="currents")), compat="override")
        matched = layers.sel({axis: xr.DataArray(records[axis], dims="record") for axis in records}, method="nearest")
        return {name: values.to_numpy() for name, values in matched.items()}

    return work


def attributions(folder: Path) -> Work:
    """`shap.TreeExplainer` makes this same call for a LightGBM model."""
    booster, rows = lightgbm.Booster(model_file=folder / "booster.txt"), np.load(folder / "rows.npy")
    return lambda number: booster.predict(rows, pred_contrib=True, num_threads=CORES)


def _coarsened(field: xr.DataArray, factor: int) -> xr.DataArray:
    """Not weighted by area, which is quicker and differs little."""
    return field.coarsen(lat=factor, lon=factor).mean()


def _with_means(fields: xr.Dataset) -> xr.Dataset:
    past = fields.shift(time=1)
    for days, needed in WINDOWS.items():
        means = past.rolling(time=days, min_periods=needed).mean()
        fields = fields.assign({f"{name}_mean_{days}d": values for name, values in means.items()})
    return fields


def _features(fields: xr.Dataset) -> xr.Dataset:
    layers = _with_means(fields.assign(currents=np.hypot(fields.u, fields.v)).drop_vars(["u", "v"]))
    angle = 2 * np.pi * fields.time.dt.month / 12
    return layers.assign(season_month_sin=np.sin(angle), season_month_cos=np.cos(angle))


def _publish(tables: Tables, booster: lightgbm.Booster, layers: xr.Dataset, features: list[str]) -> np.ndarray:
    stack = layers[features].astype("f4").to_dataarray().transpose("time", "lat", "lon", "variable").to_numpy()
    sea, chance = layers.sst.notnull().to_numpy(), np.full(layers.sst.shape, np.nan, "f4")
    chance[sea] = booster.predict(stack[sea], num_threads=CORES)
    maps = layers.sst.copy(data=chance).to_dataset(name="probability")
    tables.append("forecasts", maps.assign_coords(lead=("time", np.arange(LEADS))))
    tables.commit()
    return chance
