"""Computing an archived run again, from the model, fields, imports and rules that it names."""

from datetime import date, datetime

import numpy as np
from sqlalchemy import Connection

from shoalcast.advice.archive.forecasts import Forecast, read_outlook
from shoalcast.advice.archive.runs import Run, RunSummary, find_run, read_inputs, read_probability
from shoalcast.advice.reasons import Explanation
from shoalcast.advice.rules.rulebook import read_rulebook
from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.times import LEADS, day_number
from shoalcast.forecast.daily_maps import daily_maps
from shoalcast.forecast.layers import Outlook, or_blank
from shoalcast.forecast.model import Model
from shoalcast.forecast.registry import store
from shoalcast.forecast.registry.loading import load_model
from shoalcast.logbooks.sharing import shared
from shoalcast.logbooks.store import read_records
from shoalcast.ocean.opening import ocean_as_used
from shoalcast.project import Project

TOLERANCE = 1e-5


class Replay(RunSummary):
    matches: bool
    largest_differences: dict[str, float]


def replay_run(project: Project, fishery: str, issued: date | None, revision: int | None, now: datetime) -> Replay:
    with project.db.read() as connection:
        run = find_run(connection, fishery, issued, revision, now.date())
        again, stored = _recompute(connection, run), read_outlook(connection, run.forecast_id)
        is_open = read_rulebook(connection, fishery, run.rules_through, nights=run.nights).open_water(
            run.grid, run.issue_date, run.open_leads
        )
        advised = _difference(np.where(is_open, again["probability"], np.nan), read_probability(connection, run))
    # Only the layers that the run has, and only at sea: what a layer holds on land is never read.
    sea = np.isfinite(again["probability"]) | np.isfinite(stored["probability"])
    differences = {name: _difference(or_blank(again, name)[sea], values[sea]) for name, values in stored.items()}
    differences["advised"] = advised
    matches = max(differences.values()) <= TOLERANCE
    return Replay(**vars(run.summary()), matches=matches, largest_differences=differences)


def explain(model: Model, ocean: Ocean, issue_date: date, forecast: Forecast, leads: Ints, cells: Ints) -> Explanation:
    issue, at = np.full(len(cells), day_number(issue_date)), (leads, *np.divmod(cells, model.grid.columns))
    rows, said = Rows(cells, issue + leads, issue), {name: values[at] for name, values in forecast.outlook.items()}
    raw = model.basis.inputs.read(ocean, rows)
    features = model.basis.normals.fill(raw, model.grid, rows)
    pushes = model.recipe.explain(model.basis, ocean, rows, features, said, forecast.memory)
    return Explanation(pushes, raw, model.climatology.base_rate)


def explain_again(connection: Connection, run: Run, forecast: Forecast, leads: Ints, cells: Ints) -> Explanation:
    """Reasons are kept only for grounds. Those of any other cell are worked out when they are wanted."""
    return explain(_model_of(connection, run), _ocean_of(connection, run), run.issue_date, forecast, leads, cells)


def _recompute(connection: Connection, run: Run) -> Outlook:
    inputs, issue = read_inputs(connection, run), day_number(run.issue_date)
    records = read_records(connection, run.fishery, through=inputs["imports_through"])
    model, ocean = _model_of(connection, run), _ocean_of(connection, run)
    outlook = next(daily_maps(model, ocean, shared(records, inputs.get("sharing", "open")), [issue])).outlook
    if "sharing" not in inputs:  # Stored by 0.1.0.
        lead, cell = np.nonzero(np.broadcast_to(model.sea.ravel(), (len(LEADS), model.grid.size)))
        for name, values in model.layers_of_first_release(ocean, Rows(cell, issue + lead, issue + 0 * lead)).items():
            outlook[name][:, model.sea] = values.reshape(len(LEADS), -1)
    return outlook


def _model_of(connection: Connection, run: Run) -> Model:
    return load_model(connection, store.find(connection, run.fishery, run.about["model_version"]))


def _ocean_of(connection: Connection, run: Run) -> Ocean:
    return ocean_as_used(connection, run.grid, read_inputs(connection, run)["series"], run.issue_date)


def _difference(one: Floats, other: Floats) -> float:
    """A value on one side alone differs by at least 1. Above 1, as for kilograms, it is a share of the value."""
    first, second = (np.nan_to_num(values.astype(float), nan=-1) for values in (one, other))
    return float((np.abs(first - second) / np.maximum(first, second).clip(min=1)).max())
