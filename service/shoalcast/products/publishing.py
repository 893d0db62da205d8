"""Checking a forecast, applying the rules, and publishing it in the caller's transaction."""

from collections.abc import Collection
from datetime import date, datetime, timedelta

import numpy as np
from sqlalchemy import Connection

from shoalcast.core.errors import WithheldError
from shoalcast.core.times import LEADS
from shoalcast.db.rasters import write_rasters
from shoalcast.db.tables.archive import run_tiles, runs
from shoalcast.products.forecasts import Forecast, store_forecast
from shoalcast.products.runs import Kind, Run, find_runs

_KIND_FLAGS = {
    Kind.LATE: "Made after its issue date; it was not advice on the day.",
    Kind.HINDCAST: "A hindcast; it was not advice on the day.",
}
_FLAT_MAP_CELLS = 50


def open_leads(issue_date: date, season: Collection[int]) -> list[int]:
    return [lead for lead in LEADS if (issue_date + timedelta(lead)).month in season]


def publish(
    connection: Connection,
    fishery: str,
    issue_date: date,
    forecast: Forecast,
    kind: Kind,
    season: Collection[int],
    now: datetime,
) -> tuple[Run, bool]:
    """The run, and whether it is new: repeating a forecast changes nothing. The caller holds the fishery's lock."""
    _check(forecast)
    leads = open_leads(issue_date, season)
    flags = forecast.flags | ({kind.value: _KIND_FLAGS[kind]} if kind in _KIND_FLAGS else {})
    if closed := [str(issue_date + timedelta(lead)) for lead in LEADS if lead not in leads]:
        flags["out_of_season"] = f"Out of season from {closed[0]} to {closed[-1]}; those days have no forecast."
    earlier = find_runs(connection, fishery, runs.c.issue_date == issue_date)
    for run in (*earlier[:1], *[run for run in earlier if run.kind == kind][:1]):
        if run.digest == forecast.digest and run.flags.get("out_of_season") == flags.get("out_of_season"):
            return run, False
    row = {"fishery": fishery, "issue_date": issue_date, "revision": len(earlier) + 1, "kind": kind, "flags": flags}
    row |= {"forecast_id": store_forecast(connection, forecast), "published_at": now}
    row["reason"] = "new inputs or model" if earlier else "daily run"
    run_id = connection.execute(runs.insert().values(row).returning(runs.c.id)).scalar_one()
    keys = {"run_id": [run_id] * len(leads), "lead": leads}
    write_rasters(connection, run_tiles, keys, forecast.grid, forecast.outlook.probability[leads, None])
    return find_runs(connection, fishery, runs.c.id == run_id)[0], True


def _check(forecast: Forecast) -> None:
    for lead, layer in enumerate(forecast.outlook.probability):
        values = layer[~np.isnan(layer)]
        if not len(values) or values.min() < 0 or values.max() > 1:
            raise WithheldError(f"The map for lead {lead} is empty or is not probabilities. Retrain the model.")
        if len(values) >= _FLAT_MAP_CELLS and values.min() == values.max():
            raise WithheldError(
                f"The map for lead {lead} is flat, so it ranks nothing. Check the inputs and the model."
            )
