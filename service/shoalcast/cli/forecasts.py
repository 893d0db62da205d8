"""Commands that publish runs."""

from collections import Counter
from contextlib import nullcontext
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from shoalcast.cli.options import (
    Config,
    Fishery,
    Json,
    ModelVersion,
    Scheduler,
    date_option,
    new_app,
    now,
    open_project,
)
from shoalcast.cli.output import progress_bars, report
from shoalcast.core.errors import ShoalcastError

if TYPE_CHECKING:
    from shoalcast.operations.issuing.cycle import Outcome
    from shoalcast.project import Project

app = new_app()


@app.command()
def run(
    fishery: Annotated[str | None, typer.Argument(help="Every fishery that has a model, if left out.")] = None,
    day: Annotated[date | None, date_option("--date", "The issue date, a UTC day. Today if left out.")] = None,
    version: ModelVersion = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Run one daily cycle, for leads 0 to 9."""
    from shoalcast.forecast.registry.versions import fisheries_with_models

    project, moment = open_project(config), now()
    if not (fisheries := [fishery] if fishery else fisheries_with_models(project)):
        raise ShoalcastError("No fishery has a model yet. Run `shoalcast train FISHERY`.")
    issue_date, runs, brief, failures = day or moment.date(), [], {}, []
    for name in fisheries:
        outcome, troubles = _cycle(project, name, issue_date, moment, version)
        summary = outcome.run.summary() if outcome.run else {"fishery": name, "issue_date": issue_date}
        runs.append(summary | {"state": outcome.state, "detail": outcome.detail, "new": outcome.is_new})
        failures += troubles
        if outcome.run:
            said = "published" if outcome.is_new else "unchanged"
            brief[name] = {said: f"{issue_date}, revision {outcome.run.revision}", **outcome.run.flags}
        elif not troubles:
            brief[name] = {outcome.state: outcome.detail}
    if as_json or brief:
        report({"runs": runs}, as_json, brief)
    if failures:
        raise ShoalcastError("\n".join(failures))


def _cycle(
    project: "Project", fishery: str, issue_date: date, moment: datetime, version: int | None
) -> tuple["Outcome", list[str]]:
    """A fishery's own failures are returned, so that they cannot stop the next. Its files are kept current anyway."""
    from shoalcast.db.database import DatabaseError
    from shoalcast.ledger.entries import State
    from shoalcast.monitoring.watching import watch
    from shoalcast.operations.issuing.cycle import Outcome, run_cycle
    from shoalcast.operations.output_folder import keep_current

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
    return outcome, failures


@app.command()
def hindcast(
    fishery: Fishery,
    start: Annotated[date, date_option("--from", "The first issue date.")],
    end: Annotated[date, date_option("--to", "The last issue date.")],
    version: ModelVersion = None,
    scheduler: Scheduler = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Fill the archive with past runs, marked as hindcasts."""
    from shoalcast.ledger.entries import State
    from shoalcast.operations.issuing import hindcast as job
    from shoalcast.operations.tasks.executors import open_executor

    project, moment = open_project(config), now()
    days = job.hindcast_days(start, end, moment.date())
    counts, withheld = Counter({"published": 0, "unchanged": 0}), []
    with progress_bars() as advance, open_executor(scheduler) if scheduler else nullcontext() as cluster:
        for done, (day, outcome) in enumerate(job.hindcast(project, fishery, days, moment, version, cluster), 1):
            counts["unchanged" if outcome.run and not outcome.is_new else outcome.state.replace(" ", "_")] += 1
            if outcome.state is State.WITHHELD:
                withheld.append({"issue_date": day, "reason": outcome.detail})
            advance(fishery, done / len(days))
    if len(withheld) == len(days):
        raise ShoalcastError(f"No day could be forecast. {withheld[0]['reason']}")
    report({"fishery": fishery, **counts, "withheld_days": withheld}, as_json)
