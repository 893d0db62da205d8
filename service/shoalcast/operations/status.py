"""What a project holds, and what it last did."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from sqlalchemy import Connection

from shoalcast.advice.archive.runs import RunSummary, newest_run
from shoalcast.config.settings import Settings
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import Result, plain
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import refuse_replaced
from shoalcast.ledger import entries as ledger
from shoalcast.logbooks.current import count_current
from shoalcast.logbooks.inbox import held_logbooks
from shoalcast.ocean.fields.reading import Coverage, coverage_of
from shoalcast.ocean.fields.series import series_in_use
from shoalcast.ocean.opening import configured_series
from shoalcast.project import Project


class VariableStatus(Coverage):
    simulated: bool


class DayStatus(Result):
    issue_date: date
    state: str
    on_time: bool
    detail: str


class FisheryStatus(Result):
    simulated: bool
    records: int
    newest_record: date | None
    live_model: int | None
    newest_run: RunSummary | None
    days: list[DayStatus]
    held_logbooks: dict[str, str]


class Status(Result):
    database: str
    regions: dict[str, dict[str, VariableStatus]]
    fisheries: dict[str, FisheryStatus]
    problems: dict[str, str]


def project_status(project: Project, now: datetime, days: int) -> Status:
    settings = project.settings
    with project.db.read() as connection:
        return Status(
            database=str(project.db),
            regions={name: region_status(connection, settings, name) for name in settings.region},
            fisheries={name: _fishery(connection, project, name, now.date(), days) for name in settings.fishery},
            problems=dict(_problems(connection, project)),
        )


def _problems(connection: Connection, project: Project) -> Iterator[tuple[str, str]]:
    """Changes of grid or source that will stop the next run."""
    for region in project.settings.region:
        try:
            series = configured_series(connection, project.settings, region)
        except ShoalcastError as error:
            yield f"region {region}", str(error)
            continue
        for fishery in project.fisheries_in(region):
            try:
                if champion := registry.champion(connection, fishery):
                    refuse_replaced(champion, series)
            except ShoalcastError as error:
                yield f"fishery {fishery}", str(error)


def region_status(connection: Connection, settings: Settings, region: str) -> dict[str, VariableStatus]:
    held = {name: coverage_of(connection, series) for name, series in series_in_use(connection, region).items()}
    return {
        name: VariableStatus(**plain(held.get(name, Coverage(fields=0))), simulated=variable.simulated)
        for name, variable in settings.region_named(region).variables.items()
    }


def _fishery(connection: Connection, project: Project, fishery: str, today: date, days: int) -> FisheryStatus:
    records, newest_record = count_current(connection, fishery)
    champion, run = registry.champion(connection, fishery), newest_run(connection, fishery, today)
    return FisheryStatus(
        simulated=project.settings.is_simulated(fishery),
        records=records,
        newest_record=newest_record,
        live_model=champion.version if champion else None,
        newest_run=run.summary() if run else None,
        days=[
            DayStatus(
                issue_date=entry.issue_date,
                state=entry.state,
                # A day that was looked at in time may still have been filled in later.
                on_time=entry.updated_at.date() == entry.issue_date,
                detail=entry.detail,
            )
            for entry in ledger.entries(connection, fishery, today - timedelta(days - 1), today)
        ],
        held_logbooks=held_logbooks(project, fishery),
    )
