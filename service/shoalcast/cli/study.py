"""The command for the chub mackerel study."""

import sys
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from shoalcast.cli.options import Config, Fishery, Json, Scheduler, date_option, new_app, open_project
from shoalcast.cli.output import progress_bars, remark, report

app = new_app()

_SECONDS_BETWEEN_REMARKS = 30


@app.command()
def study(
    fishery: Fishery,
    output: Annotated[Path, typer.Option(help="A folder for the report. Repeat the command to resume in it.")],
    quick: Annotated[bool, typer.Option("--quick", help="Fewer folds and candidates.")] = False,
    start: Annotated[date | None, date_option("--from", "The first fishing day.")] = None,
    end: Annotated[date | None, date_option("--to", "The last fishing day.")] = None,
    window: Annotated[list[int] | None, typer.Option(metavar="DAYS", help="Also try this mean. Repeatable.")] = None,
    quantile: Annotated[float | None, typer.Option(min=0.01, max=0.99, help="Of the positive catches.")] = None,
    yearly_threshold: Annotated[bool, typer.Option("--yearly-threshold", help="A threshold for each year.")] = False,
    per_effort: Annotated[bool, typer.Option("--per-effort", help="Divide each catch by its effort.")] = False,
    by_vessel: Annotated[bool, typer.Option("--by-vessel", help="Correct for each vessel's power.")] = False,
    subsurface: Annotated[bool, typer.Option("--subsurface", help="Also try the variables with depths.")] = False,
    leave_one_out: Annotated[bool, typer.Option("--leave-one-out", help="Also try without each variable.")] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="For groups, candidates and trees.")] = 0,
    scheduler: Scheduler = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Run the chub mackerel paper's method, and report which of its conclusions survive stricter tests."""
    from shoalcast.research.reports.page import json_of
    from shoalcast.research.study.design import FULL, QUICK
    from shoalcast.research.study.job import study_fishery

    with progress_bars() as bars:
        metrics = study_fishery(
            open_project(config),
            fishery,
            output,
            start=start,
            end=end,
            scheduler=scheduler,
            progress=bars if sys.stderr.isatty() else _progress_in_lines(),
            plan=QUICK if quick else FULL,
            windows=tuple(sorted(set(window or ()))),
            quantile=quantile,
            yearly_threshold=yearly_threshold,
            per_effort=per_effort,
            by_vessel=by_vessel,
            subsurface=subsurface,
            leave_one_out=leave_one_out,
            seed=seed,
        )
    findings = {str(number): text for number, text in enumerate(metrics.findings, 1)}
    brief = {"findings": findings, "simulated": metrics.simulated, "report": output / "report.html"}
    report(json_of(metrics), as_json, brief)


def _progress_in_lines() -> Callable[[str, float], None]:
    """For a log, where a bar cannot be drawn."""
    started = said = time.monotonic()

    def advance(label: str, share: float) -> None:
        nonlocal started, said
        now = time.monotonic()
        if not share:
            started = said = now
            remark(f"{label}: started")
        elif share == 1 or now - said >= _SECONDS_BETWEEN_REMARKS:
            said = now
            remark(f"{label}: {share:.0%} done, about {(now - started) * (1 - share) / share / 60:.1f} min left")

    return advance
