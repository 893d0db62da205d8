"""The times of every command and route, as Markdown."""

import os
import platform
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from interfaces.inputs import VARIABLES, Input
from interfaces.measuring import Timing
from interfaces.routes import FISHERY, WARM_REQUESTS, Answered

_SIZES = ("Input", "Box", "Cells", "Days of fields", "Records", "Over days", "Archived runs", "Closures")
_TEXT = """\
# Timings

Every command and route, on two **simulated** inputs.

Measured on {cores} cores ({processor}), with Python {python} and SQLite.

{inputs}

Both have {variables} variables. The archive is one run, copied to each earlier day.

## Commands

Each is run once, in a new process, in this order. Memory is the peak of its largest process. Numba compiles a loop
on first use and keeps it: `demo` starts with none compiled, and the small input's commands compile the rest. `db move`
is timed only when `SHOALCAST_DATABASE_URL` names a PostGIS server.

{commands}

## Routes

Each has a new server, over loopback. The first request includes what the server imports and reads on first use; warm
is the median of the next {warm}. Memory is the server's peak, and sizes are as sent, after compression. `...` stands
for `{fishery}`.

{routes}
"""


def print_page(commands: Mapping[Input, Mapping[str, Timing]], routes: Mapping[Input, Mapping[str, Answered]]) -> None:
    sizes = [
        [case.name, f"{list(case.bbox)} at {case.resolution}°"]
        + [
            f"{count:,}"
            for count in (case.grid.size, case.days, case.records, case.logbook_days, case.runs, case.closures)
        ]
        for case in commands
    ]
    text = _TEXT.format(
        cores=len(os.sched_getaffinity(0)),
        processor=Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0].strip("\t: "),
        python=platform.python_version().rpartition(".")[0],
        inputs=_table(_SIZES, sizes),
        variables=len(VARIABLES),
        commands=_side_by_side("Command", commands, ["time", "memory"], _command_cells),
        routes=_side_by_side("Route", routes, ["first", "warm", "memory", "size"], _route_cells),
        warm=WARM_REQUESTS,
        fishery=FISHERY,
    )
    print(text)


def _command_cells(timing: Timing) -> list[str]:
    return [f"{timing.seconds:.{2 if timing.seconds < 10 else 0}f} s", f"{timing.peak_mb:,.0f} MB"]


def _route_cells(answered: Answered) -> list[str]:
    times = [f"{seconds * 1e3:,.0f} ms" for seconds in (answered.first_seconds, answered.warm_seconds)]
    return [*times, f"{answered.peak_mb:,.0f} MB", f"{answered.kilobytes:,.{int(answered.kilobytes < 10)}f} kB"]


def _side_by_side(
    subject: str, results: Mapping[Input, Mapping[str, Any]], columns: list[str], cells: Callable[[Any], list[str]]
) -> str:
    headings, rows = [subject], {}
    for case, timings in results.items():
        headings += [f"{case.name.title()}: {columns[0]}", *columns[1:]]
        for label, timing in timings.items():
            name, comma, remark = label.replace(f"{FISHERY}/", ".../").partition(",")
            rows.setdefault(label, [f"`{name}`{comma}{remark}"]).extend(cells(timing))
    return _table(headings, [row + [""] * (len(headings) - len(row)) for row in rows.values()])


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
