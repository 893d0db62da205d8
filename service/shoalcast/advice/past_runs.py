"""Browsing past runs, with their revisions and inputs."""

from datetime import date, datetime
from itertools import groupby
from operator import attrgetter

from pydantic import Field
from sqlalchemy import select

from shoalcast.advice.answers import Asked, choose
from shoalcast.advice.archive.runs import Kind, Run, RunSummary, find_runs, read_inputs, revisions_of
from shoalcast.advice.archive.tables import runs
from shoalcast.advice.freshness import InputAge
from shoalcast.core.results import Result
from shoalcast.project import Project


class Revision(Result):
    revision: int
    kind: Kind
    reason: str
    published_at: datetime


class ListedRun(RunSummary):
    revisions: list[Revision]


class Runs(Result):
    runs: list[ListedRun]
    next: date | None = Field(description="The `before` of the following page.")


class Inputs(Result):
    variables: dict[str, InputAge]
    newest_catch: date | None = Field(description="Null for operators.")


class DescribedRun(ListedRun):
    inputs: Inputs


def list_runs(project: Project, fishery: str, *, before: date | None = None, limit: int = 30) -> Runs:
    """A page of issue dates, newest first."""
    query = select(runs.c.issue_date).where(runs.c.fishery == fishery, runs.c.issue_date < (before or date.max))
    with project.db.read() as connection:
        dates = connection.scalars(query.distinct().order_by(runs.c.issue_date.desc()).limit(limit + 1)).all()
        found = find_runs(connection, fishery, runs.c.issue_date.in_(dates[:limit]))
    by_date = [list(revisions) for _, revisions in groupby(found, attrgetter("issue_date"))]
    page = [_with_revisions(revisions[0], revisions) for revisions in by_date]
    return Runs(runs=page, next=dates[limit - 1] if len(dates) > limit else None)


def describe_run(project: Project, fishery: str, now: datetime, asked: Asked, *, for_manager: bool) -> DescribedRun:
    with project.db.read() as connection:
        run, _ = choose(connection, project.settings, fishery, asked, now)
        listed = _with_revisions(run, revisions_of(connection, fishery, run.issue_date))
        stored = read_inputs(connection, run)
    inputs = Inputs(variables=stored["variables"], newest_catch=stored["newest_catch"] if for_manager else None)
    return DescribedRun(**vars(listed), inputs=inputs)


def _with_revisions(run: Run, revisions: list[Run]) -> ListedRun:
    in_order = [Revision(**vars(one)) for one in sorted(revisions, key=attrgetter("revision"))]
    return ListedRun(**vars(run.summary()), revisions=in_order)
