"""Computing an archived run again, from the model, fields, imports and rules that it names."""

from datetime import date, datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection

from shoalcast import registry
from shoalcast.core.arrays import Floats
from shoalcast.core.outlook import Outlook
from shoalcast.grids.series import series_with_ids
from shoalcast.jobs.forecaster import load_model, outlooks
from shoalcast.jobs.ocean import Reading, read_ocean
from shoalcast.jobs.project import Project
from shoalcast.observations.store import read_records
from shoalcast.products.forecasts import MAIN_BANDS, read_outlook
from shoalcast.products.rules import read_rulebook
from shoalcast.products.runs import Run, find_run, read_inputs, read_probability

TOLERANCE = 1e-5


def replay_run(
    project: Project, fishery: str, issued: date | None, revision: int | None, now: datetime
) -> dict[str, Any]:
    with project.db.read() as connection:
        run = find_run(connection, fishery, issued, revision, now.date())
        again, stored = _recompute(connection, run), read_outlook(connection, run.forecast_id)
        is_open = read_rulebook(connection, fishery, run.rules_through).open_water(
            run.grid, run.issue_date, run.open_leads
        )
        advised = _difference(np.where(is_open, again.probability, np.nan), read_probability(connection, run))
    differences = {band: _difference(getattr(again, band), getattr(stored, band)) for band in MAIN_BANDS}
    differences["advised"] = advised
    return run.summary() | {"matches": max(differences.values()) <= TOLERANCE, "largest_differences": differences}


def _recompute(connection: Connection, run: Run) -> Outlook:
    inputs = read_inputs(connection, run)
    used = inputs["series"]
    series = series_with_ids(connection, [one["id"] for one in used.values()])
    how = {
        name: Reading(one["max_age"], one["has_forecast"], one["latency"], one["through"]) for name, one in used.items()
    }
    ocean = read_ocean(connection, run.grid, series, how, stand_in=False).ocean
    records = read_records(connection, run.fishery, through=inputs["imports_through"])
    model = load_model(connection, registry.find(connection, run.fishery, run.about["model_version"]))
    return next(outlooks(model, ocean, records, [run.issue_date]))


def _difference(one: Floats, other: Floats) -> float:
    """A value on one side alone differs by at least 1."""
    first, second = (np.nan_to_num(values.astype(float), nan=-1) for values in (one, other))
    return float(np.abs(first - second).max())
