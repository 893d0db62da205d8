"""Scoring a stored model on past records."""

from datetime import date

from shoalcast import registry
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.times import day_number
from shoalcast.forecast.backtest import Backtest, backtest
from shoalcast.forecast.sensitivity import stale_or_dropped
from shoalcast.jobs.fields.ocean import open_ocean, refuse_replaced
from shoalcast.jobs.forecasts.forecaster import load_model
from shoalcast.jobs.project import Project
from shoalcast.observations.sharing import shared
from shoalcast.observations.store import read_records


def backtest_version(
    project: Project, fishery: str, start: date, end: date, lead: int, number: int | None, *, sensitivity: bool = False
) -> tuple[registry.Version, Backtest]:
    region = project.settings.fishery_named(fishery).region
    if start > end:
        raise ShoalcastError(f"--from {start} is after --to {end}.")
    with project.db.read() as connection:
        version = registry.find(connection, fishery, number)
        stored = open_ocean(connection, project, region, stand_in=True)
        refuse_replaced(version, stored.series)
        model, records = load_model(connection, version), read_records(connection, fishery)
        logbook = shared(records, project.settings.fishery_named(fishery).sharing)
        period, simulated = (day_number(start), day_number(end)), project.settings.is_simulated(fishery)
        result = backtest(model, stored.ocean, records, logbook, *period, lead, simulated=simulated)
        if sensitivity:
            result.report["sensitivity"] = stale_or_dropped(model, stored.ocean, logbook.records, result)
        return version, result
