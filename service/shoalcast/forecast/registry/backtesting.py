"""Scoring a stored model on past records."""

from dataclasses import replace
from datetime import date

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.times import day_number
from shoalcast.forecast.evaluation.backtest import Backtest, backtest
from shoalcast.forecast.evaluation.sensitivity import stale_or_dropped
from shoalcast.forecast.examples import delayed
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import load_model, refuse_replaced
from shoalcast.logbooks.sharing import shared
from shoalcast.logbooks.store import read_records
from shoalcast.ocean.opening import open_ocean
from shoalcast.project import Project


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
        logbook = shared(
            delayed(records, version.card.reporting_delay), project.settings.fishery_named(fishery).sharing
        )
        period, simulated = (day_number(start), day_number(end)), project.settings.is_simulated(fishery)
        result = backtest(model, stored.ocean, records, logbook, *period, lead, simulated=simulated)
        if sensitivity:
            rows = stale_or_dropped(model, stored.ocean, logbook.records, result)
            result = replace(result, report=result.report.model_copy(update={"sensitivity": rows}))
        return version, result
