"""`python benchmarks/habitat.py [paper] [real]`. The first, on simulated data, is the default. run.py runs `series`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage, special

from shoalcast.core.arrays import Floats
from shoalcast.core.compiled import CORES
from shoalcast.core.grid import Grid
from shoalcast.research.habitat.basin import MEDITERRANEAN, cells_within
from sides import Side, compare

YEARS = range(2008, 2018)
BBOX, SEA_CELLS, SERIES = (-6, 30, 36.5, 46), 67_000, 18
# Our name, then tsfresh's calculator and its parameters.
SHARED: dict[str, tuple[str, dict[str, Any] | None]] = {
    "all_mean": ("mean", None),
    "all_median": ("median", None),
    "all_std": ("standard_deviation", None),
    "all_min": ("minimum", None),
    "all_max": ("maximum", None),
    "all_skewness": ("skewness", None),
    "all_kurtosis": ("kurtosis", None),
    **{f"all_q{share:02}": ("quantile", {"q": share / 100}) for share in (5, 25, 75, 95)},
    "all_trend": ("linear_trend", {"attr": "slope"}),
    "change_mean": ("mean_change", None),
    "absolute_change_mean": ("mean_abs_change", None),
    "local_maxima_count": ("number_peaks", {"n": 1}),
    "relative_maxima_count": ("number_peaks", {"n": 3}),
}


def series(cells: int = 5000, repeats: int = 3) -> dict[str, Any]:
    """The features that both have."""
    months = np.arange(12 * len(YEARS))
    values = (18 + 5 * np.sin(months * np.pi / 6) + np.random.default_rng(0).normal(size=(cells, 120))).astype("f4")
    with (
        Side("ours.series:features", values, YEARS, list(SHARED)) as ours,
        Side("peers.series:features", values, list(SHARED.values())) as peer,
    ):
        found = compare(ours, peer, partial(np.testing.assert_allclose, rtol=1e-5, atol=1e-6), repeats, warm_ups=1)
    return found | {"sizes": f"{cells:,} series of {len(months)} months, {len(SHARED)} features"}


def paper() -> dict[str, Any]:
    """One species at the paper's size, through the command line from a cold start."""
    with tempfile.TemporaryDirectory() as name:
        _simulate(folder := Path(name))
        timings = {
            "ingest": _run(folder, "ingest", "sea"),
            "habitat": _run(folder, "habitat", "fish", "--output", "out"),
        }
        metrics = json.loads((folder / "out/metrics.json").read_text())
    sizes = {key: metrics[key] for key in ("map_cells", "listed_cells", "zero_filled_cells")}
    sizes |= {key: metrics["selection"][key] for key in ("catalogue", "features", "kept", "gain", "gain_optimistic")}
    return {"name": "habitat", "data": "simulated", "cores": CORES} | timings | sizes | _errors(metrics)


def real() -> dict[str, Any]:
    """SHOALCAST_TEST_DATA names the folder that holds `mediterranean/`."""
    with tempfile.TemporaryDirectory() as name:
        for entry in (Path(os.environ["SHOALCAST_TEST_DATA"]).resolve() / "mediterranean").iterdir():
            Path(name, entry.name).symlink_to(entry)
        found: dict[str, Any] = {"name": "habitat", "data": "real", "ingest": _run(Path(name), "ingest", "med")}
        for species in ("bluefin", "pandora"):
            timing = _run(Path(name), "habitat", species, "--output", species)
            found[species] = timing | _errors(json.loads(Path(name, species, "metrics.json").read_text()))
    return found


def _errors(metrics: dict[str, Any]) -> dict[str, Any]:
    errors = {key: value for key, value in metrics.items() if key.startswith("rmse")}
    return errors | {name: metrics["methods"][name] for name in ("coordinates", "interpolation")}


def _run(folder: Path, *arguments: str) -> dict[str, float]:
    start = time.perf_counter()
    settings = {key: value for key, value in os.environ.items() if not key.startswith("SHOALCAST_")}
    process = subprocess.Popen(
        [sys.executable, "-m", "shoalcast", *arguments], cwd=folder, env=settings, stdout=sys.stderr
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"`shoalcast {arguments[0]}` failed.")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return {"wall_s": time.perf_counter() - start, "cpu_s": usage.ru_utime + usage.ru_stime, "peak_mb": peak}


def _simulate(folder: Path) -> None:
    """An invented sea inside the Mediterranean's outline, and a fish that answers to depth and to two series."""
    random, grid, coarse = np.random.default_rng(0), Grid.covering(BBOX, 0.0625), Grid.covering(BBOX, 0.5)

    def smooth(on: Grid, cells: float, *more: int) -> Floats:
        field = ndimage.gaussian_filter(random.normal(size=(*more, *on.shape)), cells, axes=(-2, -1))
        return field / field.std()

    height = ndimage.distance_transform_edt(cells_within(grid, MEDITERRANEAN)) * np.exp(0.6 * smooth(grid, 8))
    depth = 80 * (height - np.sort(height, axis=None)[-SEA_CELLS - 1])
    depth = np.where(depth > 0, depth.clip(max=5000), np.nan)
    xr.DataArray(depth, {"lat": grid.lats, "lon": grid.lons}, name="depth").to_netcdf(folder / "depth.nc")
    months = pd.date_range(f"{YEARS[0]}-01-01", periods=12 * len(YEARS), freq="MS")
    season = np.sin(months.month.to_numpy() * np.pi / 6)[:, None, None]
    fields = [2 * smooth(coarse, 5) + (2 + smooth(coarse, 5)) * season + smooth(coarse, 2, 120) for _ in range(SERIES)]
    for number, field in enumerate(fields):
        axes = {"time": months, "lat": coarse.lats, "lon": coarse.lons}
        xr.DataArray(field.astype("f4"), axes, name=f"x{number}").to_netcdf(folder / f"x{number}.nc")
    shallowest = np.fmin.reduce(depth.reshape(coarse.rows, 8, coarse.columns, 8), axis=(1, 3))
    chance = special.expit(2 + fields[0].max(axis=0) / 2 - fields[1][3::12].mean(axis=0) - shallowest / 300)
    listed = np.flatnonzero(chance >= 0.01)
    labels = dict(zip(("lat", "lon"), coarse.centres(listed), strict=True), probability=chance.flat[listed].round(2))
    pd.DataFrame(labels).to_csv(folder / "fish.csv", index=False)
    lines = [f"[region.sea]\nbbox = {list(BBOX)}\nresolution = 0.0625\n[region.sea.variables]"]
    lines += [f'{name} = {{ files = "{name}.nc" }}' for name in ("depth", *(f"x{number}" for number in range(SERIES)))]
    lines += ['[habitat.fish]\nregion = "sea"\noccurrence = "fish.csv"\nspecies = "a simulated fish"']
    (folder / "shoalcast.toml").write_text("\n".join(lines))


if __name__ == "__main__":
    cases: dict[str, Callable[[], dict[str, Any]]] = {"paper": paper, "real": real}
    print(json.dumps([cases[name]() for name in sys.argv[1:] or ["paper"]], indent=2))
