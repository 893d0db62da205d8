"""The two SIMULATED projects: their settings, their files, and the archive that years of service would leave."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import shapely
from scipy import special
from sqlalchemy import Connection, Table, select, true

from shoalcast.advice.archive.runs import Kind
from shoalcast.advice.archive.tables import forecast_tiles, forecasts, run_tiles, runs
from shoalcast.advice.tables import grounds
from shoalcast.core.grid import Grid, wrap_longitude
from shoalcast.core.records import Hauls
from shoalcast.core.shapes import wrapped
from shoalcast.core.spreadsheet import haul_columns, write_csv
from shoalcast.core.times import day_number
from shoalcast.ledger.tables import ledger
from shoalcast.ocean.sources.simulated.fleet import simulate_fleet
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean
from shoalcast.project import Project, fishery_lock

TODAY = datetime.now(UTC).date()
DAILY_LOGBOOKS = 8
_CONFIG = """
[region.sea]
bbox = {bbox}
resolution = {resolution}

[region.sea.variables]
{variables}

[fishery.fish]
region = "sea"
ports = {{ Hanasaki = [43.28, 145.58] }}

[habitat.shark]
region = "sea"
occurrence = "shark.csv"

[destination.office]
kind = "webhook"
fisheries = ["fish"]
operations = true
"""
VARIABLES = ("sst", "sss", "chl", "sla", "u", "v", "o2", "mld", "depth")


def ago(days: int) -> date:
    return TODAY - timedelta(days)


@dataclass(frozen=True)
class Input:
    name: str
    bbox: tuple[float, float, float, float]
    resolution: float
    days: int
    """Of fields."""
    records: int
    logbook_days: int
    runs: int
    closures: int

    @property
    def grid(self) -> Grid:
        return Grid.covering(self.bbox, self.resolution)


SMALL = Input("small", (145, 35, 163, 45), 0.5, days=730, records=8_000, logbook_days=730, runs=30, closures=3)
LARGE = Input("large", (144, 38, -168, 47.5), 0.25, days=730, records=80_000, logbook_days=2190, runs=730, closures=30)


def write_files(case: Input, folder: Path) -> None:
    variables = "\n".join(f"{name} = {{ simulated = true }}" for name in VARIABLES)
    config = _CONFIG.format(bbox=list(case.bbox), resolution=case.resolution, variables=variables)
    (folder / "shoalcast.toml").write_text(config)
    _write_logbooks(case, folder)
    _write_closures(case, folder / "closures.geojson")
    _write_occurrences(case, folder / "shark.csv")


def _write_logbooks(case: Input, folder: Path) -> None:
    """`history.csv`, and then the last days one by one, as `day-0.csv` and so on."""

    def write(name: str, part: Hauls) -> None:
        with (folder / name).open("w") as stream:
            write_csv(stream, haul_columns(part) | {"vessel": part.vessel})

    sizes = {"records": case.records, "season": range(1, 13)}
    hauls = simulate_fleet(SimulatedOcean(), case.grid, ago(case.logbook_days), ago(1), **sizes).hauls
    last_days = np.unique(hauls.day)[-DAILY_LOGBOOKS:]
    write("history.csv", hauls[hauls.day < last_days[0]])
    for number, day in enumerate(last_days):
        write(f"day-{number}.csv", hauls[hauls.day == day])


def _write_closures(case: Input, path: Path) -> None:
    """Discs of 1,000 points each."""
    lat, lon = case.grid.centres(np.random.default_rng(0).choice(case.grid.size, case.closures, replace=False))
    discs = (wrapped(disc).__geo_interface__ for disc in shapely.buffer(shapely.points(lon, lat), 0.4, quad_segs=250))
    features = [{"type": "Feature", "geometry": disc, "properties": {}} for disc in discs]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def _write_occurrences(case: Input, path: Path) -> None:
    """Of a fish that likes 12 °C, on cells of one degree."""
    coarse = Grid.covering(case.bbox, 1)
    sst = SimulatedOcean().values("sst", coarse.lats, coarse.lons, np.array([day_number(TODAY)])).ravel()
    lat, lon = coarse.centres(sea := np.flatnonzero(np.isfinite(sst)))
    chance = special.expit(2 - np.abs(sst[sea] - 12) / 2).round(2)
    with path.open("w") as stream:
        write_csv(stream, {"lat": lat, "lon": wrap_longitude(lon), "probability": chance})


def fill_archive(project: Project, count: int) -> None:
    """Copies the only run to each earlier day, as if it had been issued then, until there are `count`."""
    with project.db.write(fishery_lock("fish")) as connection:
        run, forecast, entry = (
            connection.execute(select(table)).one()._asdict() for table in (runs, forecasts, ledger)
        )
        for number in range(2, count + 1):
            day = run["issue_date"] - timedelta(number - 1)
            moment = datetime.combine(day, time(6), UTC)
            issued = {"issue_date": day, "kind": Kind.ISSUED, "published_at": moment}
            connection.execute(forecasts.insert(), forecast | {"id": number})
            connection.execute(runs.insert(), run | {"id": number, "forecast_id": number} | issued)
            connection.execute(ledger.insert(), entry | {"issue_date": day, "on_time": True, "updated_at": moment})
        for table, owner in ((forecast_tiles, "forecast_id"), (run_tiles, "run_id"), (grounds, "run_id")):
            _copy_rows(connection, table, owner)


def _copy_rows(connection: Connection, table: Table, owner: str) -> None:
    kept = [column for column in table.c if column.name not in ("id", owner)]
    copies = select(runs.c.id, *kept).join_from(runs, table, true()).where(table.c[owner] == 1, runs.c.id > 1)
    connection.execute(
        table.insert().from_select([owner, *(column.name for column in kept)], copies.order_by(runs.c.id))
    )
