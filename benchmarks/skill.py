"""Prints the tables of docs/skill.md. SHOALCAST_TEST_DATA names the folder that holds `fleets/` and `shelf/`.

Name any of fleets, shelf and simulated to run only those.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.ranking import LEADING, rank_cells
from shoalcast.core.records import Records
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import day_number
from shoalcast.forecast.daily_maps import daily_maps
from shoalcast.forecast.evaluation.backtest import BacktestReport, backtest
from shoalcast.forecast.registry.backtesting import backtest_version
from shoalcast.forecast.training import Options, train
from shoalcast.logbooks.importing import import_logbook
from shoalcast.logbooks.readers.options import ImportOptions
from shoalcast.logbooks.sharing import shared
from shoalcast.ocean.ingest import ingest
from shoalcast.ocean.sources.simulated.fish import fish_by_day
from shoalcast.ocean.sources.simulated.fleet import simulate_fleet
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean
from shoalcast.operations.training import train_version
from shoalcast.project import Project

NOW = datetime.now(UTC)
FLEETS = {
    "mackerel": ("hauls.csv", "2024-09-10", "2024-09-13", "2024-12-31"),
    "redfish": ("hauls.csv", "2018-05-31", "2018-06-03", "2018-12-31"),
    "scallop": ("trips.csv", "2012-12-31", "2013-01-03", "2015-12-31"),
}
SURVEY = ("tows.csv", "2015-12-31", "2016-01-01", "2019-12-31")
SPECIES = {
    "mackerel": "atlantic_mackerel",
    "herring": "atlantic_herring",
    "butterfish": "butterfish",
    "squid": "longfin_squid",
}
SCORES = ("brier_skill", "auc_within_day", "hit_rate", "gain")
BASELINES = ("recent_catches", "climatology", "booster", "paper")
PACIFIC_VARIABLES = ("sst", "sss", "chl", "sla", "u", "v", "o2", "mld")


@contextmanager
def real_project(name: str, sharing: str = "pooled") -> Iterator[Project]:
    """A copy of one of the data's folders, with its ocean loaded."""
    with TemporaryDirectory() as scratch:
        for each in ("fleets", "shelf"):
            shutil.copytree(
                Path(os.environ["SHOALCAST_TEST_DATA"], each), Path(scratch, each), copy_function=shutil.copyfile
            )
        (folder := Path(scratch, name)).chmod(0o700)
        config = folder / "shoalcast.toml"
        config.write_text(config.read_text().replace("\nregion =", f'\nsharing = "{sharing}"\nregion ='))
        project = Project.open(config)
        ingest(project, next(iter(project.settings.region)), NOW)
        yield project


def reports(
    project: Project, fishery: str, split: tuple[str, ...], leads: tuple[int, ...], column: str | None = None
) -> list[BacktestReport]:
    logbook, (until, start, end) = split[0], map(date.fromisoformat, split[1:])
    import_logbook(
        project, fishery, logbook, (project.folder / logbook).read_bytes(), ImportOptions(catch_column=column), NOW
    )
    train_version(project, fishery, NOW, "benchmark", until=until)
    return [backtest_version(project, fishery, start, end, lead, None)[1].report for lead in leads]


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def heading(*cells: object) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def fleets() -> None:
    heading("Fleet", "Forecast", *SCORES, "range_holds")
    for name, split in FLEETS.items():
        for sharing in ("pooled", "open"):
            with real_project(f"fleets/{name}", sharing) as project:
                (report,) = reports(project, name, split, (1,))
            row(name, sharing, *(report.scores[score] for score in SCORES), report.range_holds)
            if sharing == "pooled":
                row(name, "its intervals", *(np.round(report.intervals[score] or [], 2) for score in SCORES), "")
                for baseline in BASELINES:
                    row(name, baseline, *(report.baselines[baseline].scores[score] for score in SCORES), "")


def shelf() -> None:
    heading("Forecast", "Lead", *SPECIES, "Mean")
    for sharing, leads in (("pooled", (1, 5)), ("open", (1,))):
        with real_project("shelf", sharing) as project:
            found = [reports(project, name, SURVEY, leads, f"{column}_kg") for name, column in SPECIES.items()]
        for lead, by_species in zip(leads, zip(*found, strict=True), strict=True):
            forecasts = {sharing: by_species}
            if (sharing, lead) == ("pooled", 1):
                forecasts |= {name: [each.baselines[name] for each in by_species] for name in BASELINES}
            for name, scored in forecasts.items():
                row(name, lead, *(skills := [each.scores["brier_skill"] for each in scored]), np.mean(skills))


def simulated() -> None:
    """Here the truth is known everywhere, so grounds can be scored where nobody fished."""
    grid, sea = Grid.covering((145, 35, 163, 45), 0.5), SimulatedOcean()
    first, until, last = (day_number(date(year, 12, 31)) for year in (2013, 2019, 2022))
    days = np.arange(first, last + 10)
    fields = {name: sea.values(name, grid.lats, grid.lons, days) for name in PACIFIC_VARIABLES}
    ocean = Ocean(
        grid, {name: Timeline.of_days(days, each, has_forecast=True) for name, each in fields.items()}, stand_in=True
    )
    records = Records.in_bulk(simulate_fleet(sea, grid, date(2014, 1, 1), date(2022, 12, 31), records=70_147).hauls)
    logbook = shared(records, "pooled")
    model = train(ocean, logbook.records[logbook.records.known_from <= until + 1], Options(until))
    report = backtest(model, ocean.as_known(), records, logbook, until + 1, last, 1).report
    heading("SIMULATED fleet", *SCORES)
    for name, scored in {"model": report, **{name: report.baselines[name] for name in BASELINES}}.items():
        row(name, *(scored.scores[score] for score in SCORES))
    fished, factors = np.unique(records.day[records.day > until + 1])[::3], []
    maps = daily_maps(model, ocean.as_known(), logbook, (fished - 1).tolist(), leads=[1])
    for (outlook, *_), fish, day in zip(maps, fish_by_day(sea, grid, fished, 0), fished, strict=True):
        best = rank_cells(
            grid, np.where(outlook["unfamiliar"] == 0, outlook["priority"], np.nan)[0], outlook["proven"][0] > 0
        )
        hauls, truth = records[records.day == day], np.exp(fish.ocean_signal + fish.schools)
        factors.append([truth[best.peaks[:LEADING]].mean(), truth[grid.locate(hauls.lat, hauls.lon)].mean()])
    heading("SIMULATED true catch, as a factor", "At the five best grounds", "Where the fleet fished")
    row("", *np.mean(factors, axis=0))


if __name__ == "__main__":
    sections = {section.__name__: section for section in (fleets, shelf, simulated)}
    for name in sys.argv[1:] or sections:
        sections[name]()
