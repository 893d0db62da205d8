"""Loading a region's fields: fetch, check and store, a batch to a transaction."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection

from shoalcast.config.settings import VariableSettings
from shoalcast.core.errors import AccountError, ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.variables import DEPTH_DETAIL, variable_named
from shoalcast.db.database import DatabaseError
from shoalcast.grids.checks import check_fields
from shoalcast.grids.series import Series, memo_of, sea_cells_of, series_in_use, start_series, update_series
from shoalcast.grids.store import held_days, store_fields
from shoalcast.jobs.alerts.operations import tell_dataset_news
from shoalcast.jobs.ocean import kept_variables, refuse_changes
from shoalcast.jobs.project import Project, region_lock
from shoalcast.products import ledger
from shoalcast.sources.base import Batch, Request

OnChange = Literal["refuse", "replace", "same data"]
Progress = Callable[[str, Batch], None]
_KEPT = 10


@dataclass
class Ingested:
    """One variable's outcome."""

    counts: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    failed: bool = False


def ingest(
    project: Project,
    region: str,
    now: datetime,
    *,
    start: date | None = None,
    end: date | None = None,
    on_change: OnChange = "refuse",
    progress: Progress = lambda variable, batch: None,
) -> dict[str, Ingested]:
    """A variable that fails does not stop the others, and what was stored before a failure stays."""
    settings = project.settings.region_named(region)
    if not settings.variables:
        raise ShoalcastError(f"Region '{region}' has no variables. List them under [region.{region}.variables].")
    if start and end and start > end:
        raise ShoalcastError(f"--from {start} is after --to {end}.")
    variables = list(kept_variables(settings))
    with project.db.write(region_lock(region)) as connection:
        series = _series_for(connection, region, variables, on_change, now)
    outcomes: dict[str, Ingested] = {}
    refusal: AccountError | None = None
    for name, variable, _ in variables:
        outcome = outcomes[name] = Ingested()
        request = _request(project, series[name], variable, start or settings.history_from, end, now)
        try:
            if refusal and variable.copernicus:
                raise refusal
            for batch in project.source(variable).fetch(request):
                _store(project, series[name], variable, request, batch, outcome, now)
                progress(name, batch)
        except DatabaseError:
            raise
        except ShoalcastError as error:
            outcome.problems.append(str(error))
            outcome.failed = True
            refusal = error if isinstance(error, AccountError) else refusal
        told = {"problems": outcome.problems[:_KEPT], "notices": outcome.notices[:_KEPT], "failed": outcome.failed}
        if told != series[name].last_fetch:
            with project.db.write(region_lock(region)) as connection:
                update_series(connection, series[name], last_fetch=told)
    if (detail := outcomes.pop(DEPTH_DETAIL, None)) and not outcomes["depth"].problems:
        outcomes["depth"].problems = detail.problems
    return outcomes


def _request(
    project: Project, series: Series, variable: VariableSettings, start: date | None, end: date | None, now: datetime
) -> Request:
    with project.db.read() as connection:
        held, (memo, memo_at) = held_days(connection, series, now), memo_of(connection, series)
    # What files sent while the clock ran ahead is not held, so their memo must not say that it was sent.
    memo = {} if variable.files and memo_at > now + timedelta(1) else memo
    is_coast = series.variable == DEPTH_DETAIL
    asked, dates = variable_named("depth" if is_coast else series.variable), (now.date(), start, end)
    return Request(asked, series.grid, *dates, variable.latency_days, variable.depths, held, memo, whole_cells=is_coast)


def _series_for(
    connection: Connection,
    region: str,
    variables: list[tuple[str, VariableSettings, Grid]],
    on_change: OnChange,
    now: datetime,
) -> dict[str, Series]:
    found = series_in_use(connection, region)
    for name, variable, grid in variables:
        changed = name in found and (found[name].grid, found[name].source) != (grid, variable.source)
        if name not in found or (changed and (on_change == "replace" or not found[name].sea_cells)):
            found[name] = start_series(connection, region, name, grid, variable.source, now)
        elif changed and on_change == "same data":
            update_series(connection, found[name], source=variable.source)
            found[name] = replace(found[name], source=variable.source)
        refuse_changes(found[name], variable, grid)
    return found


def _store(
    project: Project,
    series: Series,
    variable: VariableSettings,
    request: Request,
    batch: Batch,
    outcome: Ingested,
    now: datetime,
) -> None:
    with project.db.write(region_lock(series.region)) as connection:
        sea_cells = sea_cells_of(connection, series)
        checked = check_fields(batch.fields, request.variable, sea_cells, variable.min_coverage)
        arrivals = ledger.arrivals(connection, project.fisheries_in(series.region), now.date())
        outcome.counts += store_fields(connection, series, checked.passed, variable.latency_days, arrivals, now)
        outcome.counts["refused"] += len(checked.refusals)
        if checked.sea_cells != sea_cells:
            update_series(connection, series, sea_cells=checked.sea_cells)
        if batch.memo is not None and not outcome.counts["refused"]:
            update_series(connection, series, memo=batch.memo, memo_at=now)
        if batch.news:
            tell_dataset_news(connection, project, series, batch.news, now)
    outcome.problems += [*batch.problems, *checked.refusals]
    outcome.notices += batch.notices
