"""One daily cycle that a person asked for, with the chores that the daemon would do after it."""

from datetime import date, datetime

from shoalcast.advice.archive.runs import RunSummary
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import Result
from shoalcast.db.database import DatabaseError
from shoalcast.ledger.entries import State
from shoalcast.monitoring.watching import watch
from shoalcast.operations.issuing.cycle import Outcome, run_cycle
from shoalcast.operations.output_folder import keep_current
from shoalcast.project import Project


class _Ending(Result):
    state: str
    detail: str
    new: bool


class Published(_Ending, RunSummary):
    pass


class Unpublished(_Ending):
    fishery: str
    issue_date: date


def run_by_hand(
    project: Project, fishery: str, issue_date: date, moment: datetime, version: int | None
) -> tuple[Published | Unpublished, list[str]]:
    """A fishery's own failures are returned, so that they cannot stop the next. Its files are kept current anyway."""
    failures = []
    try:
        outcome = run_cycle(project, fishery, issue_date, moment, model=version)
    except DatabaseError:
        raise
    except ShoalcastError as error:
        outcome = Outcome(State.FAILED, str(error))
    try:
        keep_current(project, fishery, moment)
        if outcome.run and issue_date == moment.date():
            watch(project, fishery, moment)
    except (ShoalcastError, OSError) as error:
        if outcome.detail != str(error):
            failures.append(f"The advice or files of '{fishery}' could not be brought up to date. {error}")
    if outcome.state in (State.FAILED, State.WITHHELD):
        failures.append(f"No forecast for '{fishery}'. {outcome.detail}")
    ending = vars(_Ending(state=outcome.state, detail=outcome.detail, new=outcome.is_new))
    if outcome.run:
        return Published(**vars(outcome.run.summary()), **ending), failures
    return Unpublished(fishery=fishery, issue_date=issue_date, **ending), failures
