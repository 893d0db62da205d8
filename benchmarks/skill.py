"""Prints the tables of docs/skill.md. SHOALCAST_TEST_DATA names the folder that holds `shelf/`.

Name any of shelf, ablation and simulated to run only those.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.grid import Grid
from shoalcast.core.ocean import Ocean
from shoalcast.core.records import Hauls, Records
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import day_number
from shoalcast.core.variables import BUILT_IN, DEPTH_DETAIL, DETAIL_FACTOR
from shoalcast.features.catalogue import all_features
from shoalcast.features.table import measure
from shoalcast.forecast.backtest import backtest
from shoalcast.forecast.examples import Examples
from shoalcast.forecast.model import Model
from shoalcast.forecast.training import Options, train
from shoalcast.models.scores import auc, brier_skill
from shoalcast.sources.base import Request
from shoalcast.sources.files import FileSource
from shoalcast.sources.simulated.fleet import Fleet, simulate_fleet
from shoalcast.sources.simulated.ocean import SimulatedOcean

SPECIES = ("atlantic_mackerel", "atlantic_herring", "butterfish", "longfin_squid")
SHOWN_LEADS = (0, 1, 5, 9)
FRONTS = {"fronts or anomalies": ("front", "anomaly")}
PACIFIC_VARIABLES = ("sst", "sss", "chl", "sla", "u", "v", "o2", "mld")


def end_of(year: int) -> int:
    return day_number(date(year, 12, 31))


def shelf_folder() -> Path:
    return Path(os.environ["SHOALCAST_TEST_DATA"]) / "shelf"


def read_fields(pattern: str, variable: str, grid: Grid, *, whole_cells: bool = False) -> tuple[Ints, Floats]:
    request = Request(BUILT_IN[variable], grid, date(2020, 1, 31), whole_cells=whole_cells)
    batches = FileSource(shelf_folder(), pattern).fetch(request)
    fields = [field for batch in batches for field in batch.fields]
    return np.array([day_number(field.day) for field in fields]), np.array([field.values for field in fields])


@cache
def shelf_ocean(resolution: float) -> Ocean:
    grid = Grid.covering((-77, 35, -65, 45), resolution)
    grids = {"depth": grid, DEPTH_DETAIL: grid.refined(DETAIL_FACTOR)}
    static = {
        name: read_fields("bathymetry.nc", "depth", each, whole_cells=name == DEPTH_DETAIL)[1][0]
        for name, each in grids.items()
    }
    return Ocean(grid, {"sst": Timeline.of_days(*read_fields("oisst/*.nc", "sst", grid))}, static)


def shelf_records(species: str) -> Records:
    tows = pd.read_csv(shelf_folder() / "tows.csv")
    days = tows["date"].to_numpy("datetime64[D]").astype(np.int64)
    lat, lon, catch = (tows[name].to_numpy() for name in ("lat", "lon", f"{species}_kg"))
    return Records.in_bulk(Hauls(days, lat, lon, catch, tows["vessel"].to_numpy(object), np.full(len(days), np.nan)))


@cache
def pacific() -> tuple[Ocean, Fleet]:
    grid, simulated = Grid.covering((145, 35, 163, 45), 0.5), SimulatedOcean()
    days = np.arange(end_of(2013), end_of(2022) + 10)
    timelines = {
        name: Timeline.of_days(days, simulated.values(name, grid.lats, grid.lons, days), has_forecast=True)
        for name in PACIFIC_VARIABLES
    }
    fleet = simulate_fleet(simulated, grid, date(2014, 1, 1), date(2022, 12, 31), records=70_147)
    return Ocean(grid, timelines, stand_in=True), fleet


@dataclass(frozen=True)
class Case:
    """A trained model and the later years that test it."""

    model: Model
    ocean: Ocean
    records: Records
    end: int
    seconds: float

    @classmethod
    def trained(cls, ocean: Ocean, records: Records, until: int, end: int, recipe: str = "best") -> "Case":
        started = time.perf_counter()
        model = train(ocean, records, Options(end_of(until), recipe))
        return cls(model, ocean, records, end_of(end), time.perf_counter() - started)

    def report(self, lead: int) -> dict:
        return backtest(self.model, self.ocean, self.records, self.model.until + 1, self.end, lead).report

    def skill(self, lead: int = 1, *, frozen: bool = False) -> float:
        """The report's Brier skill, without the cost of its baselines."""
        model, records = self.model, self.records
        tested = Examples.of(
            records[(model.until + lead <= records.day) & (records.day <= self.end)], model.grid, model.sea
        )
        known = records[records.day <= model.until] if frozen else records
        chance = model.predict(self.ocean, known, tested.at_lead(lead))["probability"]
        return brier_skill(model.is_high(tested.records), chance, model.climatology.base_rate)

    def only(self, part: int) -> "Case":
        """The trees (0) or the memory (1) alone."""
        return replace(self, model=replace(self.model, blend=replace(self.model.blend, weights=np.eye(4)[part])))


def shelf_cases(ocean: Ocean, until: int, recipe: str = "best") -> list[Case]:
    return [Case.trained(ocean, shelf_records(species), until, until + 4, recipe) for species in SPECIES]


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def heading(*cells: object) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def shelf() -> None:
    cases = shelf_cases(shelf_ocean(0.25), 2015)
    reports = {lead: [case.report(lead) for case in cases] for lead in SHOWN_LEADS}
    heading("Recipe", *(f"Lead {lead}" for lead in SHOWN_LEADS))
    for name in ("recent_catches", "paper", "climatology"):
        skills = ([report["baselines"][name]["scores"]["brier_skill"] for report in each] for each in reports.values())
        row(name, *map(np.mean, skills))
    row("best", *(np.mean([report["scores"]["brier_skill"] for report in each]) for each in reports.values()))
    fine = shelf_cases(shelf_ocean(1 / 12), 2015)
    row("best, 1/12°", *(np.mean([case.skill(lead) for case in fine]) for lead in SHOWN_LEADS))
    heading("Species", "Scored", "Brier skill", "95% interval", "AUC", "AUC within a day", "Lift", "ECE", "Training")
    for species, case, report in zip(SPECIES, cases, reports[1], strict=True):
        scores, (low, high) = report["scores"], report["intervals"]["brier_skill"]
        others = (scores[name] for name in ("auc", "auc_within_day", "lift", "ece"))
        scored = f"{report['scored']} of {report['records']}"
        row(species, scored, scores["brier_skill"], f"{low:.2f}-{high:.2f}", *others, f"{case.seconds:.0f} s")


@contextmanager
def without_features(*measures: str) -> Iterator[None]:
    def fewer(*arguments: object) -> dict:
        return {name: values for name, values in all_features(*arguments).items() if measure(name) not in measures}

    with patch("shoalcast.forecast.inputs.all_features", fewer):
        yield


def ablate(ocean: Ocean, fit: Callable[[Ocean], list[Case]], removals: dict[str, tuple[str, ...]]) -> None:
    """`removals` names the variables or measures to retrain without."""
    whole = fit(ocean)
    row("The whole recipe", np.mean([case.skill() for case in whole]))
    row("Memory alone", np.mean([case.only(1).skill() for case in whole]))
    row("Trees alone, told of the memory", np.mean([case.only(0).skill() for case in whole]))
    row("Memory frozen at the cut-off", np.mean([case.skill(frozen=True) for case in whole]))
    with patch("shoalcast.models.memory_fit._RATE", 0):
        row("Scales left at their first guess", np.mean([case.skill() for case in fit(ocean)]))
    for label, names in removals.items():
        timelines, static = (
            {k: v for k, v in part.items() if k not in names} for part in (ocean.timelines, ocean.static)
        )
        with without_features(*names):
            row(
                f"No {label}",
                np.mean([case.skill() for case in fit(replace(ocean, timelines=timelines, static=static))]),
            )


def ablation() -> None:
    heading("Shelf, trained to 2011", "Brier skill")
    removals = {"SST": ("sst",), "depth": ("depth",), "relief inside cells": (DEPTH_DETAIL,), **FRONTS}
    ablate(shelf_ocean(0.25), lambda ocean: shelf_cases(ocean, 2011), removals)


def simulated() -> None:
    ocean, fleet = pacific()
    records = Records.in_bulk(fleet.hauls)
    case = Case.trained(ocean, records, 2019, 2022)
    heading("SIMULATED fleet", "AUC", "Brier skill", "AUC within a day", "ECE")
    for lead in (1, 5):
        report = case.report(lead)
        baselines = {name: report["baselines"][name]["scores"] for name in ("recent_catches", "paper")}
        for name, scores in {
            "best, upper bound": report["scores"],
            "best, persistence": report["persistence"],
            **baselines,
        }.items():
            row(f"Lead {lead}: {name}", *(scores[key] for key in ("auc", "brier_skill", "auc_within_day", "ece")))
    later = records.day > case.model.until
    row("The ocean-driven part of the truth", auc(case.model.is_high(records[later]), fleet.ocean_signal[later]))
    shuffled = replace(records, catch=np.random.default_rng(0).permutation(records.catch))
    row("Shuffled catches", "", Case.trained(ocean, shuffled, 2019, 2022).skill())
    heading("SIMULATED fleet, trained to 2015", "Brier skill")
    removals = {"SST": ("sst",), **FRONTS, "spin or shear": ("spin", "shear")}
    ablate(ocean, lambda fields: [Case.trained(fields, records, 2015, 2017)], removals)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (shelf, ablation, simulated)}
    for name in sys.argv[1:] or sections:
        sections[name]()
