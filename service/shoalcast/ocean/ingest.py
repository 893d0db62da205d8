"""Loading a region's fields: fetch, check and store, a batch to a transaction."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import partial
from itertools import groupby
from typing import Literal

from sqlalchemy import Connection

from shoalcast.config.settings import VariableSettings, named
from shoalcast.core.errors import AccountError, ShoalcastError
from shoalcast.core.variables import DEPTH_DETAIL, Variable, variable_named
from shoalcast.db.database import DatabaseError
from shoalcast.ledger import entries as ledger
from shoalcast.ocean.fields.checks import check_fields
from shoalcast.ocean.fields.reading import coverage_of
from shoalcast.ocean.fields.rolling import update_rolling
from shoalcast.ocean.fields.series import Series, memo_of, sea_cells_of, series_in_use, start_series, update_series
from shoalcast.ocean.fields.store import days_revised, held_days, store_fields
from shoalcast.ocean.opening import kept_variables, refuse_changes
from shoalcast.ocean.sources.base import Batch, Request
from shoalcast.ocean.sources.choosing import source_of
from shoalcast.ocean.sources.open_files import files_kept_open
from shoalcast.project import Project, region_lock

OnChange = Literal["refuse", "replace", "same data"]
Progress = Callable[[str, Batch], None]
_KEPT = 10
_USUAL_REVISION_DAYS = 30
"""Providers routinely replace their provisional fields within this time."""
TellNews = Callable[[Connection, Series, Sequence[str]], None]
"""Of a change in a dataset. It is called in the transaction that stores the batch, so none is lost."""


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
    afresh: Collection[str] = (),
    progress: Progress = lambda variable, batch: None,
    tell: TellNews = lambda connection, series, news: None,
) -> dict[str, Ingested]:
    """A variable that fails does not stop the others, and what was stored before a failure stays.

    The variables in `afresh` start a new series, in which corrected history counts as known when it first fell due.
    """
    settings = project.settings.region_named(region)
    if not settings.variables:
        raise ShoalcastError(f"Region '{region}' has no variables. List them under [region.{region}.variables].")
    if start and end and start > end:
        raise ShoalcastError(f"--from {start} is after --to {end}.")
    for name in afresh:
        named("variable", name, settings.variables)
    loads = _loads(project, region, on_change, {*afresh, DEPTH_DETAIL} if "depth" in afresh else afresh, now)
    refusal: AccountError | None = None
    for _, sharing_files in groupby(loads.items(), lambda entry: entry[1].variable.files):
        with files_kept_open():
            for name, load in sharing_files:
                refusal = load.run(start, end, refusal, partial(progress, name), tell)
    outcomes = {name: load.outcome for name, load in loads.items()}
    if (detail := outcomes.pop(DEPTH_DETAIL, None)) and not outcomes["depth"].problems:
        outcomes["depth"].problems = detail.problems
    return outcomes


def _loads(
    project: Project, region: str, on_change: OnChange, afresh: Collection[str], now: datetime
) -> dict[str, "_Load"]:
    with project.db.write(region_lock(region)) as connection:
        found, loads = series_in_use(connection, region), {}
        for name, variable, grid in kept_variables(project.settings.region_named(region)):
            start_new = partial(start_series, connection, region, name, grid, variable.source, now)
            series = found.get(name) or start_new()
            if (series.grid, series.source) != (grid, variable.source):
                if on_change == "replace" or name in afresh or not series.sea_cells:
                    series = start_new()
                elif on_change == "same data":
                    update_series(connection, series, source=variable.source)
                    series = replace(series, source=variable.source)
            refuse_changes(series, variable, grid)
            loads[name] = _Load(project, series, variable, now, to_replace=name in afresh and series.sea_cells > 0)
    return loads


@dataclass
class _Load:
    """One variable's part in an ingest."""

    project: Project
    series: Series
    variable: VariableSettings
    now: datetime
    to_replace: bool
    """The series is given up only once a good field has come, so a source that fails leaves it in use."""
    outcome: Ingested = field(default_factory=Ingested)

    def run(
        self,
        start: date | None,
        end: date | None,
        refusal: AccountError | None,
        progress: Callable[[Batch], None],
        tell: TellNews,
    ) -> AccountError | None:
        """Passes on a refusal of the Copernicus account, so that it is not tried again for each variable."""
        try:
            if refusal and self.variable.copernicus:
                raise refusal
            request = self._request(start, end)
            for batch in source_of(self.project, self.variable).fetch(request):
                self._store(batch, request.variable, tell)
                progress(batch)
        except DatabaseError:
            raise
        except ShoalcastError as error:
            self.outcome.problems.append(str(error))
            self.outcome.failed = True
            refusal = error if isinstance(error, AccountError) else refusal
        if notices := self._finish():
            progress(Batch([], notices=notices))
        return refusal

    def _finish(self) -> list[str]:
        """Records the outcome, and returns the notices that it adds."""
        series, outcome, notices = self.series, self.outcome, self._on_old_revisions()
        if self.to_replace:
            outcome.problems.append("No field could be loaded afresh, so the old ones stay in use.")
        outcome.notices[:0] = notices
        told = {"problems": outcome.problems[:_KEPT], "notices": outcome.notices[:_KEPT], "failed": outcome.failed}
        is_idle = not outcome.counts["stored"] + outcome.counts["revised"]
        if is_idle or told != series.last_fetch:
            with self.project.db.write(region_lock(series.region)) as connection:
                if is_idle:
                    update_rolling(connection, series, set(), self.now.date())
                if told != series.last_fetch:
                    update_series(connection, series, last_fetch=told)
        return notices

    def _request(self, start: date | None, end: date | None) -> Request:
        series, variable, now = self.series, self.variable, self.now
        usual_start = self.project.settings.region_named(series.region).history_from
        with self.project.db.read() as connection:
            held, (memo, memo_at) = held_days(connection, series, now), memo_of(connection, series)
            if self.to_replace:
                held, memo, usual_start = {}, {}, coverage_of(connection, series).first or usual_start
        # What files sent while the clock ran ahead is not held, so their memo must not say that it was sent.
        memo = {} if variable.files and memo_at > now + timedelta(1) else memo
        is_coast = series.variable == DEPTH_DETAIL
        asked, dates = variable_named("depth" if is_coast else series.variable), (now.date(), start or usual_start, end)
        return Request(asked, series.grid, *dates, variable.latency_days, variable.depths, held, memo, is_coast)

    def _store(self, batch: Batch, asked: Variable, tell: TellNews) -> None:
        series, counts, now = self.series, self.outcome.counts, self.now
        with self.project.db.write(region_lock(series.region)) as connection:
            sea_cells = 0 if self.to_replace else sea_cells_of(connection, series)
            checked = check_fields(batch.fields, asked, sea_cells, self.variable.min_coverage)
            counts["refused"] += len(checked.refusals)
            is_kept = bool(checked.passed) or not self.to_replace
            if is_kept:
                if self.to_replace:
                    series = start_series(connection, series.region, series.variable, series.grid, series.source, now)
                arrivals = ledger.arrivals(connection, self.project.fisheries_in(series.region), now.date())
                counts += store_fields(connection, series, checked.passed, self.variable.latency_days, arrivals, now)
                if checked.sea_cells != sea_cells:
                    update_series(connection, series, sea_cells=checked.sea_cells)
                if batch.memo is not None and not counts["refused"]:
                    update_series(connection, series, memo=batch.memo, memo_at=now)
            if batch.news:
                tell(connection, series, batch.news)
        self.series, self.to_replace = series, not is_kept
        self.outcome.problems += [*batch.problems, *checked.refusals]
        self.outcome.notices += batch.notices

    def _on_old_revisions(self) -> list[str]:
        if not self.outcome.counts["revised"]:
            return []
        series, before = self.series, self.now.date() - timedelta(self.variable.latency_days + _USUAL_REVISION_DAYS)
        with self.project.db.read() as connection:
            if not (days := days_revised(connection, series, self.now, before)):
                return []
        return [
            f"Revised {len(days):,} old field{'s' * (len(days) > 1)}, dated {days[0]} to {days[-1]}. A revision counts "
            "from today, so training and backtests still read the earlier values. If those were wrong, run "
            f"`shoalcast ingest {series.region} --afresh {series.variable}`, then retrain."
        ]
