"""Reading the archive of published runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from itertools import groupby
from operator import attrgetter
from typing import Any

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, Executable, bindparam, case, select

from shoalcast.advice.archive.tables import forecasts, run_tiles, runs
from shoalcast.core.arrays import Floats
from shoalcast.core.errors import NotFoundError
from shoalcast.core.grid import Grid
from shoalcast.core.results import Result
from shoalcast.core.times import LEADS
from shoalcast.db.rasters import read_rasters
from shoalcast.forecast.layers import Per


class Kind(StrEnum):
    ISSUED = "issued"
    """Published on its issue date."""
    LATE = "late"
    HINDCAST = "hindcast"


class RunSummary(Result):
    """What every output says of the run that it came from."""

    fishery: str
    issue_date: date
    revision: int
    kind: Kind
    published_at: datetime
    flags: dict[str, str] = Field(description="What a reader must know: a sentence under each code.")
    expected_per: Per | None = Field(description="Expected catches are in kg per this. Null if the run has none.")
    species: str
    model_version: int
    threshold: float = Field(description="A probability is the chance of catching at least this, if one fishes there.")
    threshold_unit: str
    credit: str


@dataclass(frozen=True)
class Run:
    id: int
    fishery: str
    issue_date: date
    revision: int
    kind: str
    forecast_id: int
    flags: dict[str, str]
    reason: str
    published_at: datetime
    rules_through: int
    """The id of the newest rule when it was published."""
    open_leads: list[int]
    """Those in season."""
    nights: bool
    """Whether its fishing days reach into the next date."""
    last_ground: int
    """The highest number that any of the fishery's grounds had been given."""
    grid: Grid
    about: dict[str, Any]
    digest: str

    def valid_date(self, lead: int) -> date:
        return self.issue_date + timedelta(lead)

    @property
    def expected_per(self) -> Per | None:
        """None for a run with no expected catches."""
        return self.about.get("expected_per")

    def summary(self) -> RunSummary:
        return RunSummary.model_validate(vars(self) | self.about | {"expected_per": self.expected_per})


# Built once, because building a query takes longer than running it.
_RUNS = (
    select(runs, forecasts.c.grid, forecasts.c.about, forecasts.c.digest)
    .join_from(runs, forecasts)
    .where(runs.c.fishery == bindparam("fishery"))
    .order_by(
        runs.c.issue_date.desc(),
        case((runs.c.kind == Kind.ISSUED, 0), (runs.c.kind == Kind.LATE, 1), else_=2),
        runs.c.revision.desc(),
    )
)
_OF_DAY = _RUNS.where(runs.c.issue_date == bindparam("day"))
_NEWEST = _RUNS.where(runs.c.issue_date <= bindparam("day")).limit(1)


def find_runs(connection: Connection, fishery: str, *where: ColumnElement[bool], limit: int | None = None) -> list[Run]:
    """Newest issue date first. Within a date, what was issued on the day comes before anything made later."""
    return _runs(connection, _RUNS.where(*where).limit(limit), fishery=fishery)


def revisions_of(connection: Connection, fishery: str, issue_date: date) -> list[Run]:
    return _runs(connection, _OF_DAY, fishery=fishery, day=issue_date)


def _runs(connection: Connection, query: Executable, **values: Any) -> list[Run]:
    return [Run(**{**row._asdict(), "grid": Grid(**row.grid)}) for row in connection.execute(query, values)]


def standing_runs(connection: Connection, fishery: str, *where: ColumnElement[bool]) -> list[Run]:
    """The revision that stands for each issue date, newest date first."""
    return [
        next(revisions) for _, revisions in groupby(find_runs(connection, fishery, *where), attrgetter("issue_date"))
    ]


def run_covering(connection: Connection, fishery: str, day: date, as_of: datetime | None = None) -> Run:
    """The newest run with a forecast for that fishing day, of those published by `as_of`."""
    known = [runs.c.published_at <= as_of] if as_of else []
    covers = runs.c.issue_date.between(day - timedelta(LEADS[-1]), day)
    if found := find_runs(connection, fishery, covers, *known, limit=1):
        return found[0]
    if newest := find_runs(connection, fishery, *known, limit=1):
        raise NotFoundError(
            f"No forecast for '{fishery}' covers {day}. The newest was issued on {newest[0].issue_date}. "
            f"Run `shoalcast run {fishery}`, or ask for a past run by its issue date."
        )
    raise NotFoundError(f"No forecast for '{fishery}' covers {day}: none was published. Run `shoalcast run {fishery}`.")


def newest_run(connection: Connection, fishery: str, up_to: date) -> Run | None:
    return next(iter(_runs(connection, _NEWEST, fishery=fishery, day=up_to)), None)


def find_run(
    connection: Connection,
    fishery: str,
    issued: date | None,
    revision: int | None,
    today: date,
    as_of: datetime | None = None,
) -> Run:
    """The newest issue date and its standing revision, unless told. Only what was published by `as_of` counts."""
    known = [runs.c.published_at <= as_of] if as_of else []
    newest = next(iter(find_runs(connection, fishery, runs.c.issue_date <= today, *known, limit=1)), None)
    if newest is None:
        raise NotFoundError(f"'{fishery}' has no forecast yet. Run `shoalcast run {fishery}`.")
    issued = issued or newest.issue_date
    revisions = find_runs(connection, fishery, runs.c.issue_date == issued, *known)
    if not revisions:
        raise NotFoundError(f"'{fishery}' has no run issued on {issued}. Its newest is from {newest.issue_date}.")
    for run in revisions:
        if revision in (None, run.revision):
            return run
    raise NotFoundError(f"The run of {issued} has no revision {revision}. It has 1 to {len(revisions)}.")


def read_probability(connection: Connection, run: Run, leads: Sequence[int] = LEADS) -> Floats:
    """What was advised, shaped (leads, rows, columns): NaN on land and wherever a rule closes the water."""
    return read_rasters(connection, run_tiles.c.lead, list(leads), run.grid, run_tiles.c.run_id == run.id)[:, 0]


def read_inputs(connection: Connection, run: Run) -> dict[str, Any]:
    return connection.execute(select(forecasts.c.inputs).where(forecasts.c.id == run.forecast_id)).scalar_one()
