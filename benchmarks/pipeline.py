"""The cases from files to maps, on the SIMULATED Pacific. Run them with run.py.

In `cycle` and `hindcast`, both sides score the paper's 23 features with the same LightGBM trees. Ours also checks
its inputs, and draws, explains and tracks the grounds, which the peer does not.
"""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import xarray as xr

from ours.pipeline import REGION, load_fields, morning_of
from scratch import database_kind, scratch_database, scratch_folder
from shoalcast.core.arrays import Floats
from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Rows
from shoalcast.core.times import LEADS, day_number
from shoalcast.core.variables import BUILT_IN
from shoalcast.forecast.features.table import matrix
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import load_model
from shoalcast.learners import boosters
from shoalcast.ledger import entries as ledger
from shoalcast.logbooks.store import Delivery, store_hauls
from shoalcast.ocean.opening import open_ocean
from shoalcast.ocean.sources.simulated.fleet import simulate_fleet
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean
from shoalcast.operations.training import train_version
from shoalcast.project import Project, fishery_lock
from sides import Side, compare

BBOX = (145, 35, 163, 45)
VARIABLES = ("sst", "sss", "chl", "sla", "u", "v", "o2", "mld")
FIRST_ISSUE = date(2022, 7, 1)
RECORDS_A_DAY = 70_147 // (9 * 275)
PAPER, DEFAULT = "paper", "default"
TREES = "200 LightGBM trees of 31 leaves on 23 features"


def cycle(resolution: float = 1 / 12, repeats: int = 5) -> dict[str, Any]:
    """From a delivery of yesterday's analysis and ten days of forecast to the stored maps."""
    grid = Grid.covering(BBOX, resolution)
    with scratch_folder() as folder, scratch_database() as url:
        features = _trained(folder, url, grid, (DEFAULT,), FIRST_ISSUE - timedelta(2), forecast=True)

        def deliver(number: int) -> None:
            today = FIRST_ISSUE + timedelta(number)
            _write(folder / f"ocean/{today}.nc", grid, _days(today - timedelta(1), 1))
            _write(folder / "ocean/forecast.nc", grid, _days(today, len(LEADS)), issued=day_number(today))

        with (
            Side("ours.pipeline:cycle", folder, url, PAPER, FIRST_ISSUE) as ours,
            Side("peers.pipeline:cycle", folder, url, features, FIRST_ISSUE) as peer,
        ):
            found = compare(ours, peer, _same_maps, repeats, warm_ups=1, before=deliver)
        with Side("ours.pipeline:cycle", folder, url, DEFAULT, FIRST_ISSUE) as side:
            for number in (repeats + 1, repeats + 2):
                deliver(number)
                found |= {"default_recipe_s": side.run(number)[0], "default_recipe_peak_mb": side.peak_mb}
    sizes = f"{grid.size:,} cells, 7 variables, 10 leads; {TREES}"
    return found | {"database": database_kind(), "sizes": sizes}


def hindcast(resolution: float = 0.5, days: int = 92, repeats: int = 3) -> dict[str, Any]:
    """A quarter a round, after one day that warms both sides up. A year's training makes every season familiar."""
    grid, dates = Grid.covering(BBOX, resolution), _days(FIRST_ISSUE, repeats * days + 1)
    periods = [dates[:1], *(dates[first : first + days] for first in range(1, len(dates), days))]
    with scratch_folder() as folder, scratch_database() as url:
        features = _trained(folder, url, grid, (DEFAULT,), dates[-1], days=365)
        with (
            Side("ours.pipeline:hindcast", folder, url, PAPER, periods) as ours,
            Side("peers.pipeline:hindcast", folder, url, features, periods) as peer,
        ):
            found = compare(ours, peer, _same_maps, repeats, warm_ups=1)
        with Side("ours.pipeline:hindcast", folder, url, DEFAULT, periods[:2]) as side:
            side.run(0)
            found |= {"default_recipe_s": side.run(1)[0], "default_recipe_peak_mb": side.peak_mb}
    sizes = f"{days} issue dates, {grid.size:,} cells, 7 variables, 10 leads; {TREES}"
    return found | {"database": database_kind(), "sizes": sizes}


def ingest(years: int = 10, records: int = 70_147, factor: int = 2, repeats: int = 3) -> dict[str, Any]:
    """From a file for each variable and year to stored fields and means, and the paper's features of each record."""
    grid, last = Grid.covering(BBOX, 0.5), date(2022, 12, 31)
    with scratch_folder() as folder, scratch_database() as url:
        _history(folder / "0", grid, factor, last - timedelta(60), last, 2000)
        _history(folder / "1", grid, factor, date(last.year - years + 1, 1, 1), last, records)
        for number in range(2, repeats + 1):
            (folder / str(number)).symlink_to("1")
        regions = (
            _region(f"{REGION}{number}", grid, f'files = "{number}/ocean/{{name}}/*.nc"')
            for number in range(repeats + 1)
        )
        (folder / "shoalcast.toml").write_text("".join(regions))
        with (
            Side("ours.pipeline:ingest", folder, url, last + timedelta(30)) as ours,
            Side("peers.pipeline:ingest", folder, url, factor, False) as peer,
        ):
            found = compare(ours, peer, _same_features, repeats, warm_ups=1)
        with Side("peers.pipeline:ingest", folder, url, factor, True) as to_rows:
            to_rows.run(0)
            found["peer_to_database_s"] = to_rows.run(1)[0]
    sizes = f"{years} years of 8 daily fields, from {0.5 / factor:g} to 0.5 degrees; {records:,} records"
    return found | {"database": database_kind(), "sizes": sizes}


def attributions(resolution: float = 0.25, repeats: int = 3) -> dict[str, Any]:
    """Exact Shapley values for every sea cell and lead of one run."""
    grid, issue = Grid.covering(BBOX, resolution), day_number(FIRST_ISSUE)
    with scratch_folder() as folder:
        _trained(folder, None, grid, (), FIRST_ISSUE)
        project = Project.open(folder / "shoalcast.toml")
        with project.db.read() as connection:
            model = load_model(connection, registry.serving(connection, PAPER, FIRST_ISSUE))
            lead, cell = (axis.ravel() for axis in np.meshgrid(LEADS, np.flatnonzero(model.sea)))
            rows = Rows(cell, issue + lead, np.full(len(cell), issue))
            table = model.basis.inputs.read(open_ocean(connection, project, REGION).ocean, rows)
        np.save(folder / "rows.npy", matrix(table))
        np.savez(folder / "trees.npz", **model.recipe.trees.to_arrays())
        with Side("ours.pipeline:attributions", folder) as ours, Side("peers.pipeline:attributions", folder) as peer:
            found = compare(ours, peer, lambda *both: np.testing.assert_allclose(*both, atol=1e-6), repeats)
    return found | {"sizes": f"{len(rows):,} rows, a run at {resolution:g} degrees; {TREES}"}


def _trained(
    folder: Path,
    url: str | None,
    grid: Grid,
    others: Sequence[str],
    last: date,
    *,
    forecast: bool = False,
    days: int = 90,
) -> list[str]:
    """A project with fields and records up to `last`, and the paper's booster in booster.txt. Returns its features."""
    first = FIRST_ISSUE - timedelta(days + 31)
    _write(folder / "ocean/history.nc", grid, _days(first, (last - first).days + 1))
    region = _region(REGION, grid, f'files = "ocean/*.nc", forecast = {str(forecast).lower()}')
    fisheries = "".join(f'[fishery.{name}]\nregion = "{REGION}"\n' for name in (*others, PAPER))
    (folder / "shoalcast.toml").write_text(region + fisheries)
    project, today, start = Project.open(folder / "shoalcast.toml", url), last + timedelta(1), first + timedelta(31)
    load_fields(project, today)
    records, now = RECORDS_A_DAY * (last - start).days, morning_of(today)
    hauls = simulate_fleet(
        SimulatedOcean(), Grid.covering(BBOX, 0.5), start, last, records=records, season=range(1, 13)
    ).hauls
    for fishery in (*others, PAPER):
        with project.db.write(fishery_lock(fishery)) as connection:
            arrivals = ledger.arrivals(connection, [fishery], today)
            store_hauls(connection, fishery, hauls, Delivery("log.csv", "simulated", {}), 1, arrivals, now)
        recipe = {} if fishery == DEFAULT else {"recipe": "paper", "learner": "lightgbm"}
        with patch.object(boosters, "from_lightgbm", wraps=boosters.from_lightgbm) as converted:
            card = train_version(project, fishery, now, "benchmark", until=FIRST_ISSUE - timedelta(2), **recipe)
    # The baseline's booster, which has fewer features, passes this way too.
    fitted = [call.args[0] for call in converted.call_args_list if call.args[0].num_feature() == len(card.features)]
    fitted[-1].save_model(folder / "booster.txt")
    project.db.engine.dispose()
    return [_plain(name) for name in card.features]


def _history(folder: Path, grid: Grid, factor: int, first: date, last: date, records: int) -> None:
    for year, days in groupby(_days(first, (last - first).days + 1), lambda day: day.year):
        dates = list(days)
        for name in VARIABLES:
            _write(folder / f"ocean/{name}/{year}.nc", grid.refined(factor), dates, [name])
    hauls = simulate_fleet(SimulatedOcean(), grid, first + timedelta(30), last, records=records).hauls
    logbook = {"time": hauls.day.astype("datetime64[D]"), "lat": hauls.lat, "lon": hauls.lon}
    pd.DataFrame(logbook).to_csv(folder / "records.csv", index=False)


def _region(region: str, grid: Grid, source: str) -> str:
    variables = "".join(f"{name} = {{ {source.format(name=name)} }}\n" for name in VARIABLES)
    head = f"[region.{region}]\nbbox = {list(BBOX)}\nresolution = {grid.resolution}\n"
    return f"{head}[region.{region}.variables]\n{variables}"


def _days(first: date, count: int) -> list[date]:
    return [first + timedelta(offset) for offset in range(count)]


def _write(
    path: Path, grid: Grid, days: Sequence[date], names: Iterable[str] = VARIABLES, issued: int | None = None
) -> None:
    times = np.array(days, "datetime64[D]")
    axes, fields = {"time": times.astype("datetime64[ns]"), "lat": grid.lats, "lon": grid.lons}, {}
    for name in names:
        values = SimulatedOcean().values(name, grid.lats, grid.lons, times.astype(np.int64), issued)
        fields[name] = (tuple(axes), values, {"units": BUILT_IN[name].units})
    path.parent.mkdir(parents=True, exist_ok=True)
    xr.Dataset(fields, axes).to_netcdf(path)


def _plain(feature: str) -> str:
    return feature.removesuffix(":value").replace(":", "_")


def _same_maps(ours: Floats, theirs: Floats) -> None:
    """A mean that is rounded differently can cross a split, so a few cells may differ."""
    np.testing.assert_array_equal(np.isnan(ours), np.isnan(theirs))
    if (share := np.mean(np.abs(np.subtract(ours, theirs)) > 1e-5)) > 0.02:
        raise AssertionError(f"The maps differ in {share:.1%} of their cells.")


def _same_features(ours: dict[str, Floats], theirs: dict[str, Floats]) -> None:
    """To a hundredth of a feature's spread, since only ours weights by area and fills the coast."""
    for name in (name for name in ours if not name.startswith("season")):
        if (share := np.mean(np.abs(ours[name] - theirs[_plain(name)]) < 0.01 * np.nanstd(ours[name]))) < 0.995:
            raise AssertionError(f"{name} agrees for only {share:.1%} of the records.")
