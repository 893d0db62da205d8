"""Checking a forecast, applying the rules, and publishing it in the caller's transaction."""

from collections.abc import Collection
from datetime import date, datetime, timedelta
from itertools import count
from typing import Any

import numpy as np
from sqlalchemy import Connection, func, select

from shoalcast.core.errors import WithheldError
from shoalcast.core.grid import Grid
from shoalcast.core.times import LEADS
from shoalcast.db.rasters import write_rasters
from shoalcast.db.tables.archive import run_tiles, runs
from shoalcast.products.forecasts import Forecast, read_forecast, store_forecast
from shoalcast.products.grounds import draw_grounds, read_grounds, store_grounds
from shoalcast.products.rules import newest_rule, read_rulebook
from shoalcast.products.runs import Kind, Run, find_runs, newest_run, standing_runs
from shoalcast.products.tracking import Days, track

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
    rules = (newest_rule(connection, fishery), open_leads(issue_date, season))
    earlier, digest = find_runs(connection, fishery, runs.c.issue_date == issue_date), forecast.digest
    for run in (*earlier[:1], *[run for run in earlier if run.kind == kind][:1]):
        if run.digest == digest and (run.rules_through, run.open_leads) == rules:
            return run, False
    row = {"fishery": fishery, "issue_date": issue_date, "kind": kind, "published_at": now}
    row |= {
        "forecast_id": store_forecast(connection, forecast),
        "reason": "new inputs, model or rules" if earlier else "daily run",
    }
    return _release(connection, row, forecast, season), True


def republish(
    connection: Connection, fishery: str, season: Collection[int], today: date, now: datetime, reason: str
) -> list[Run]:
    """Revises each run that reaches `today` and was published under other rules. The caller holds the lock."""
    newest, revised = newest_rule(connection, fishery), []
    for run in reversed(standing_runs(connection, fishery, runs.c.issue_date >= today - timedelta(LEADS[-1]))):
        if (run.rules_through, run.open_leads) != (newest, open_leads(run.issue_date, season)):
            row = {key: getattr(run, key) for key in ("fishery", "issue_date", "kind", "forecast_id")}
            row |= {"published_at": max(now, run.published_at), "reason": reason}
            revised.append(_release(connection, row, read_forecast(connection, run.forecast_id), season))
    return revised


def _release(connection: Connection, row: dict[str, Any], forecast: Forecast, season: Collection[int]) -> Run:
    """The one place where rules are applied."""
    fishery, issue_date, kind = row["fishery"], row["issue_date"], row["kind"]
    rulebook, leads = read_rulebook(connection, fishery), open_leads(issue_date, season)
    is_open = rulebook.open_water(forecast.grid, issue_date, leads)
    advised = np.where(is_open, forecast.outlook.probability, np.float32(np.nan))
    earlier = find_runs(connection, fishery, runs.c.issue_date == issue_date)
    grounds = draw_grounds(forecast, advised)
    last = connection.scalar(select(func.max(runs.c.last_ground)).where(runs.c.fishery == fishery)) or 0
    unused = count(last + 1)
    track(
        grounds, *_forerunners(connection, fishery, issue_date, earlier, forecast.grid), forecast.grid.columns, unused
    )
    flags = forecast.flags | ({str(kind): _KIND_FLAGS[kind]} if kind in _KIND_FLAGS else {})
    row = row | {"revision": len(earlier) + 1, "flags": flags | rulebook.flags(forecast.grid, issue_date, leads)}
    row |= {"rules_through": rulebook.through, "open_leads": leads, "last_ground": next(unused) - 1}
    run_id = connection.execute(runs.insert().values(row).returning(runs.c.id)).scalar_one()
    keys = {"run_id": [run_id] * len(LEADS), "lead": LEADS}
    write_rasters(connection, run_tiles, keys, forecast.grid, advised[:, None])
    store_grounds(connection, run_id, grounds)
    return find_runs(connection, fishery, runs.c.id == run_id)[0]


def _forerunners(
    connection: Connection, fishery: str, issue_date: date, earlier: list[Run], grid: Grid
) -> tuple[list[Days], Days]:
    """The grounds of this date's revisions, and of the issue before. The first revision outlasts any closure since."""

    def days(run: Run) -> Days:
        found = read_grounds(connection, run) if run.grid == grid else {}
        return {lead - (issue_date - run.issue_date).days: grounds for lead, grounds in found.items()}

    previous = newest_run(connection, fishery, issue_date - timedelta(1))
    return [days(run) for run in (*earlier[:2], *earlier[2:][-1:])], days(previous) if previous else {}


def _check(forecast: Forecast) -> None:
    for lead, layer in enumerate(forecast.outlook.probability):
        values = layer[~np.isnan(layer)]
        if not len(values) or values.min() < 0 or values.max() > 1:
            raise WithheldError(f"The map for lead {lead} is empty or is not probabilities. Retrain the model.")
        if len(values) >= _FLAT_MAP_CELLS and values.min() == values.max():
            raise WithheldError(
                f"The map for lead {lead} is flat, so it ranks nothing. Check the inputs and the model."
            )
