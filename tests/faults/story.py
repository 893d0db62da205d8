"""The life of a tiny simulated fishery, from an empty folder to a daemon that catches up on a missed day."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

import numpy as np

from cases import TODAY, after, at, write_fields
from shoalcast.core.grid import Grid
from shoalcast.core.spreadsheet import haul_columns, write_csv
from shoalcast.core.times import day_number
from shoalcast.ocean.sources.simulated.fleet import simulate_fleet
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean

_MORNING = at(TODAY)
_BOX = [145, 39, 149, 43]
_GRID = Grid.covering(_BOX, 0.5)
_CONFIG = f"""
[region.sea]
bbox = {_BOX}
resolution = 0.5
history_from = {after(-75)}
[region.sea.variables]
sst = {{ simulated = true }}
chl = {{ files = "colour/*.nc" }}
[fishery.fish]
region = "sea"
inbox = "inbox"
output = "out"
[destination.boat]
kind = "webhook"
fisheries = ["fish"]
[daemon]
poll_minutes = 0.01
"""
_CLOSED = [[145, 39], [149, 39], [149, 42], [146, 42], [146, 43], [145, 43], [145, 39]]


@dataclass(frozen=True)
class Step:
    line: str
    now: datetime = _MORNING
    prepare: Callable = lambda folder: None
    at_once: bool = True
    """All or nothing, where the others commit one whole piece after another."""
    repeatable: bool = True
    """Not so if doing it twice is meant to do it twice, or is refused."""

    @property
    def arguments(self):
        return self.line.split()


def begin(folder):
    for name in ("colour", "inbox"):
        (folder / name).mkdir(parents=True)
    (folder / "shoalcast.toml").write_text(_CONFIG)
    (folder / "closed.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [_CLOSED]}))
    _write_colour(folder, -75, -40)
    _write_colour(folder, -40, 0)
    hauls = _hauls(-45, -1, 220)
    _write_logbook(folder / "log.csv", hauls)
    _write_logbook(folder / "wrong.csv", replace(hauls, catch=hauls.catch * 1000)[:40])


def _two_days_pass(folder):
    _write_colour(folder, 0, 2)
    _write_logbook(folder / "inbox" / "trip.csv", _hauls(0, 1, 12))


@cache
def _hauls(first, last, records):
    return simulate_fleet(
        SimulatedOcean(), _GRID, after(first), after(last), records=records, season=range(1, 13)
    ).hauls


def _write_logbook(path, hauls):
    with path.open("w") as stream:
        write_csv(stream, haul_columns(hauls) | {"vessel": hauls.vessel})


def _write_colour(folder, first, end):
    days, path = [after(offset) for offset in range(first, end)], folder / "colour" / f"{after(first)}.nc"
    values = SimulatedOcean().values("chl", _GRID.lats, _GRID.lons, np.array([day_number(day) for day in days]))
    write_fields(path, _GRID, days, values, "chl", "mg m-3")
    os.utime(path, (1e9, 1e9))


STEPS = {
    "ingest": Step("ingest sea", at_once=False),
    "import": Step("catch import fish log.csv"),
    "correct": Step("catch import fish wrong.csv --catch-unit kg"),
    "undo": Step("catch undo fish 2", repeatable=False),
    "train": Step(f"train fish --until {after(-4)} --learner lightgbm", repeatable=False),
    "subscribe": Step("alert subscribe fish boat --probability 0.1", repeatable=False),
    "run": Step("run"),
    "closure": Step("closure import fish closed.geojson"),
    "hindcast": Step(f"hindcast fish --from {after(-3)} --to {after(-2)}"),
    "daemon": Step("daemon", at(after(2)), _two_days_pass, at_once=False),
}
