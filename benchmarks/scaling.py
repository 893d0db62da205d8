"""How the commands grow, on SIMULATED data, from a cold start.

`python benchmarks/scaling.py tenfold` gives one size after another ten times its base value, and prints a table.
`python benchmarks/scaling.py world` takes the whole globe at 0.25° through a day of the daemon. It needs 10 GB of disk.
"""

import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product

from interfaces.inputs import Input, ago, fill_archive, write_files
from interfaces.measuring import Shell, Timing
from interfaces.receiver import office
from scratch import scratch_folder
from shoalcast.core.times import LEADS
from shoalcast.ocean.fields.series import series_in_use
from shoalcast.ocean.tables import fields
from shoalcast.project import Project, region_lock

BASE = Input("base", (145, 35, 163, 45), 0.5, days=365, records=8_000, logbook_days=330, runs=365, closures=0)
TENFOLD = (
    replace(BASE, name="cells", resolution=0.5 / 10**0.5),
    replace(BASE, name="days", days=10 * BASE.days),
    replace(BASE, name="records", records=10 * BASE.records),
    replace(BASE, name="runs", runs=10 * BASE.runs),
    replace(BASE, name="years", days=3650, records=10 * BASE.records, logbook_days=3300, runs=3650),
)
WORLD = replace(BASE, name="world", bbox=(-180, -90, 180, 90), resolution=0.25, days=60, records=2_000, logbook_days=28)
_RECENT_DAYS = 150


def tenfold() -> None:
    _time(replace(BASE, name="compiling", days=200, records=1_000, runs=2))
    timings = {case.name: _time(case) for case in (BASE, *TENFOLD)}
    print("| Command | Base |", " | ".join(f"10 times the {case.name}" for case in TENFOLD), "|")
    for label in timings[BASE.name]:
        cells = (f"{each[label].seconds:.1f} s, {each[label].peak_mb:.0f} MB" for each in timings.values())
        print(f"| {label} |", " | ".join(cells), "|")


def _time(case: Input) -> dict[str, Timing]:
    print(case.name)
    with scratch_folder() as folder, office() as environment:
        write_files(case, folder)
        shell = Shell(folder, environment)
        shell.time("ingest, history", f"sea --from {ago(case.days)} --to {ago(_RECENT_DAYS)}")
        _add_old_forecasts(shell.project, case)
        Shell(folder, environment).time("ingest, the rest", f"sea --to {ago(2)}")
        shell.time("catch import", "fish history.csv")
        shell.time("train", f"fish --until {ago(30)}")
        Shell(folder, environment).time("run, yesterday's", f"--date {ago(1)}")
        fill_archive(shell.project, case.runs)
        shell.time("track-record, from nothing", "fish")
        Shell(folder, environment).time("drift", "fish")
        Shell(folder, environment).time("catch import", "fish day-0.csv")
        shell.time("ingest, a day", "sea")
        shell.time("run")
        shell.time("hindcast, 10 days", f"fish --from {ago(20)} --to {ago(11)}")
        shell.time("backtest, 30 days", f"fish --from {ago(29)} --to {ago(1)}")
        return shell.timings


def _add_old_forecasts(project: Project, case: Input) -> None:
    """A day of service leaves ten forecasts of each variable. These hold no values, so they predate the history."""
    blank = {"period": "day", "arrived_at": datetime.now(UTC), "origin": "", "version": "", "note": "", "digest": ""}
    with project.db.write(region_lock("sea")) as connection:
        for name, series in series_in_use(connection, "sea").items():
            rows = []
            for back, lead in product(range(case.runs, 0, -1), LEADS) if not name.startswith("depth") else ():
                day = (issued := ago(case.days + 2 * len(LEADS) + back)) + timedelta(lead)
                rows.append(blank | {"day": day, "last_day": day, "issued": issued, "known_on": issued})
            if rows:
                connection.execute(fields.insert().values(series_id=series.id), rows)


def world() -> None:
    """The fleet fishes the north-west Pacific, and every sea cell of the globe is forecast."""
    with scratch_folder() as folder, office() as environment:
        write_files(replace(WORLD, bbox=BASE.bbox), folder)
        config = folder / "shoalcast.toml"
        text = config.read_text().replace(str(list(BASE.bbox)), str(list(WORLD.bbox)))
        config.write_text(text.replace("[fishery.fish]", '[fishery.fish]\noutput = "out"'))
        shell = Shell(folder, environment)
        shell.time("ingest, 60 days", f"sea --from {ago(WORLD.days)} --to {ago(2)}")
        shell.time("catch import", "fish history.csv")
        shell.time("train", f"fish --until {ago(5)}")
        shell.time_until_idle("daemon, fetching, forecasting, writing every file and checking drift")
        shell.time("run, again")
        shell.time("grounds", "fish")
        print(f"The database takes {(folder / '.shoalcast/shoalcast.db').stat().st_size / 1e9:.1f} GB.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["tenfold"]:
            tenfold()
        case ["world"]:
            world()
        case _:
            sys.exit(__doc__)
