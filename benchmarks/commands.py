"""`python benchmarks/commands.py` times every command and route on SIMULATED inputs, and prints two tables.

`python benchmarks/commands.py shelf` prints the main commands' times on the real data in SHOALCAST_TEST_DATA.
"""

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from typer.main import get_command

from interfaces import commands
from interfaces.inputs import LARGE, SMALL, Input, write_files
from interfaces.measuring import Shell
from interfaces.page import print_page
from interfaces.receiver import office
from interfaces.routes import Answered, requests, route_names, time_routes
from scratch import scratch_folder
from shoalcast.cli import app
from shoalcast.db.database import URL_VARIABLE


def everything() -> None:
    timings, answers = {}, {}
    with scratch_folder() as compiled, office() as environment:
        for case in (SMALL, LARGE):
            with scratch_folder() as folder:
                shell = Shell(folder, environment | {"NUMBA_CACHE_DIR": str(compiled)})
                timings[case], answers[case] = shell.timings, _time_all(shell, case)
            excused = [] if os.environ.get(URL_VARIABLE) else ["db move"]
            _require(commands.command_names(get_command(app)), [*timings[SMALL], *excused])
    print_page(timings, answers)


def _time_all(shell: Shell, case: Input) -> dict[str, Answered]:
    print(f"The {case.name} input", flush=True)
    write_files(case, shell.folder)
    _require(route_names(shell.project), (request.route for request in requests(shell, case)))
    if case is SMALL:
        shell.time("demo --no-serve")
    commands.set_up(shell, case)
    for stage in (commands.work_a_day, commands.read, commands.administer, commands.analyse):
        stage(shell)
    answers = time_routes(shell, case)
    commands.copy(shell)
    return answers


def _require(names: Iterable[str], labels: Iterable[str]) -> None:
    timed = {label.partition(",")[0].partition(" --")[0] for label in labels}
    if missing := sorted(set(names) - timed):
        sys.exit(f"Not timed: {', '.join(missing)}. Add each in benchmarks/interfaces/.")


def shelf() -> None:
    with scratch_folder() as folder:
        data = Path(os.environ["SHOALCAST_TEST_DATA"], "shelf")
        shutil.copytree(data, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        folder.chmod(0o700)
        shell = Shell(folder)
        shell.time("ingest", "shelf")
        shell.time("catch import", "squid tows.csv --catch-column longfin_squid_kg")
        shell.time("train", "squid --until 2015-12-31")
        for day in ("2018-10-05", "2018-10-06", "2018-10-07"):
            shell.time(f"run --date {day}", "squid")
        shell.time("backtest, four years", "squid --from 2016-01-01 --to 2019-12-31")
        for form in ("netcdf", "png"):
            shell.time(f"export --format {form}", f"squid --output map.{form}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            everything()
        case ["shelf"]:
            shelf()
        case _:
            sys.exit(__doc__)
