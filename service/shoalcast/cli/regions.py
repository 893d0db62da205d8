"""Commands for a region's fields."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from shoalcast.cli.options import Config, Json, Region, date_option, new_app, now, open_project
from shoalcast.cli.output import progress_bars, remark, report
from shoalcast.core.errors import ShoalcastError

if TYPE_CHECKING:
    from shoalcast.ocean.sources.base import Batch

app = new_app()
_COUNTS = ("stored", "revised", "forecasts", "unchanged", "refused")
_PROBLEMS_SHOWN = 8


@app.command()
def ingest(
    region: Region,
    start: Annotated[date | None, date_option("--from", "The first day to load.")] = None,
    end: Annotated[date | None, date_option("--to", "The last day to load.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Start afresh where the grid or a source changed.")
    ] = False,
    same_data: Annotated[bool, typer.Option("--same-data", help="A changed source holds the same data.")] = False,
    afresh: Annotated[
        list[str] | None, typer.Option(metavar="VARIABLE", help="Load its history anew, if it was wrong. Then retrain.")
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Load a region's ocean fields. It carries on where it left off."""
    from shoalcast.alerts.troubles import tell_dataset_news
    from shoalcast.core.results import plain
    from shoalcast.ocean import ingest as job
    from shoalcast.operations.status import region_status

    if replace and same_data:
        raise ShoalcastError("Give --replace or --same-data, not both.")
    project = open_project(config)
    on_change: job.OnChange = "replace" if replace else "same data" if same_data else "refuse"
    with progress_bars() as advance:

        def follow(variable: str, batch: "Batch") -> None:
            advance(variable, batch.progress)
            for notice in batch.notices:
                remark(f"{variable}: {notice}")

        tell = partial(tell_dataset_news, project.settings, now())
        outcomes = job.ingest(
            project,
            region,
            now(),
            start=start,
            end=end,
            on_change=on_change,
            afresh=afresh or (),
            progress=follow,
            tell=tell,
        )
    with project.db.read() as connection:
        held = region_status(connection, project.settings, region)
    table = {name: {key: one.counts[key] for key in _COUNTS} | plain(held[name]) for name, one in outcomes.items()}
    whole = {name: table[name] | {"problems": one.problems, "notices": one.notices} for name, one in outcomes.items()}
    report({"region": region, "variables": whole}, as_json, [{"variable": name, **row} for name, row in table.items()])
    if replace and not any(one.counts["stored"] for one in outcomes.values()):
        remark("--replace acts only after a change of grid or source. For corrected files, use --afresh VARIABLE.")
    if any(outcomes[name].counts["stored"] for name in afresh or ()):
        remark("Models that were trained on the old fields no longer serve. Run `shoalcast train` for each fishery.")
    empty = {name: ["The source has nothing for those dates."] for name in outcomes if not held[name].fields}
    _raise_problems({name: one.problems or empty.get(name, []) for name, one in outcomes.items()})


def _raise_problems(by_variable: Mapping[str, Sequence[str]]) -> None:
    """One that several variables share is told once."""
    sharing: dict[str, list[str]] = {}
    for name, problems in by_variable.items():
        for problem in problems:
            sharing.setdefault(problem, []).append(name)
    if lines := [f"{', '.join(names)}: {problem}" for problem, names in sharing.items()]:
        more = [f"and {len(lines) - _PROBLEMS_SHOWN} more; --json lists them."] * (len(lines) > _PROBLEMS_SHOWN)
        raise ShoalcastError("\n  ".join(["Not everything was loaded.", *lines[:_PROBLEMS_SHOWN], *more]))


@app.command()
def grid(
    region: Region,
    variable: Annotated[str, typer.Argument(help="One of the region's variables.")],
    day: Annotated[date, date_option("--date", "The UTC day.")],
    lat: Annotated[float, typer.Option(help="Degrees north.")],
    lon: Annotated[float, typer.Option(help="Degrees east.")],
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Show the stored value and its past-only means at a point."""
    from shoalcast.ocean.field_values import point_values

    report(point_values(open_project(config), region, variable, day, lat, lon), as_json)
