"""The jobs that the commands call."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import numpy as np

from shoalcast.advice.archive.forecasts import read_outlook
from shoalcast.core.arrays import Floats
from shoalcast.core.known_ocean import Rows
from shoalcast.forecast.features.paper import paper_features
from shoalcast.learners.trees import Trees
from shoalcast.ocean import ingest as ingesting
from shoalcast.ocean.opening import open_ocean
from shoalcast.operations.issuing import hindcast as hindcasting
from shoalcast.operations.issuing.cycle import Outcome, run_cycle
from shoalcast.project import Project
from sides import Work

REGION = "pacific"


def morning_of(day: date) -> datetime:
    return datetime.combine(day, time(9), UTC)


def load_fields(project: Project, today: date, region: str = REGION) -> None:
    if problems := [
        text for each in ingesting.ingest(project, region, morning_of(today)).values() for text in each.problems
    ]:
        raise RuntimeError(problems[0])


def cycle(folder: Path, url: str | None, fishery: str, first: date) -> Work:
    project = _project(folder, url)

    def work(number: int) -> Callable[[], Floats]:
        load_fields(project, day := first + timedelta(number))
        outcome = run_cycle(project, fishery, day, morning_of(day))
        return lambda: _maps(project, outcome)

    return work


def hindcast(folder: Path, url: str | None, fishery: str, periods: Sequence[list[date]]) -> Work:
    project = _project(folder, url)

    def work(number: int) -> Callable[[], list[Floats]]:
        outcomes = list(hindcasting.hindcast(project, fishery, periods[number], datetime.now(UTC)))
        return lambda: [_maps(project, outcome) for _, outcome in outcomes]

    return work


def ingest(folder: Path, url: str | None, today: date) -> Work:
    """Each round fills a region of its own."""
    project = _project(folder, url)

    def work(number: int) -> dict[str, Floats]:
        load_fields(project, today, region := f"{REGION}{number}")
        kinds = [("day", "datetime64[D]"), ("lat", float), ("lon", float)]
        days, lat, lon = np.loadtxt(folder / f"{number}/records.csv", kinds, delimiter=",", skiprows=1, unpack=True)
        with project.db.read() as connection:
            ocean, days = open_ocean(connection, project, region).ocean, days.astype(np.int64)
            return paper_features(ocean, ocean.timelines, Rows(ocean.grid.locate(lat, lon), days, days + 1), "E2")

    return work


def attributions(folder: Path) -> Work:
    trees, rows = Trees.from_arrays(np.load(folder / "trees.npz")), np.load(folder / "rows.npy")
    trees.attributions(rows[:1])
    return lambda number: trees.attributions(rows)


def _project(folder: Path, url: str | None) -> Project:
    project = Project.open(folder / "shoalcast.toml", url)
    with project.db.read():
        return project


def _maps(project: Project, outcome: Outcome) -> Floats:
    assert outcome.run and outcome.is_new, outcome
    with project.db.read() as connection:
        return read_outlook(connection, outcome.run.forecast_id)["probability"]
