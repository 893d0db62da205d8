"""Commands that publish runs."""

from collections import Counter
from contextlib import nullcontext
from datetime import date
from typing import Annotated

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
    from shoalcast.operations.issuing.by_hand import Published, run_by_hand

    project, moment = open_project(config), now()
    if not (fisheries := [fishery] if fishery else fisheries_with_models(project)):
        raise ShoalcastError("No fishery has a model yet. Run `shoalcast train FISHERY`.")
    issue_date, runs, brief, failures = day or moment.date(), [], {}, []
    for name in fisheries:
        result, troubles = run_by_hand(project, name, issue_date, moment, version)
        runs.append(result)
        failures += troubles
        if isinstance(result, Published):
            said = "published" if result.new else "unchanged"
            brief[name] = {said: f"{issue_date}, revision {result.revision}", **result.flags}
        elif not troubles:
            brief[name] = {result.state: result.detail}
    if as_json or brief:
        report({"runs": runs}, as_json, brief)
    if failures:
        raise ShoalcastError("\n".join(failures))


@app.command("hindcast")
def hindcast_(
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
    from shoalcast.operations.issuing.hindcast import hindcast, hindcast_days
    from shoalcast.operations.tasks.executors import open_executor

    project, moment = open_project(config), now()
    days = hindcast_days(start, end, moment.date())
    counts, withheld = Counter({"published": 0, "unchanged": 0}), []
    with progress_bars() as advance, open_executor(scheduler) if scheduler else nullcontext() as cluster:
        for done, (day, outcome) in enumerate(hindcast(project, fishery, days, moment, version, cluster), 1):
            counts["unchanged" if outcome.run and not outcome.is_new else outcome.state.replace(" ", "_")] += 1
            if outcome.state is State.WITHHELD:
                withheld.append({"issue_date": day, "reason": outcome.detail})
            advance(fishery, done / len(days))
    if len(withheld) == len(days):
        raise ShoalcastError(f"No day could be forecast. {withheld[0]['reason']}")
    report({"fishery": fishery, **counts, "withheld_days": withheld}, as_json)
