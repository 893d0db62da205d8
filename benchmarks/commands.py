"""Whole commands from a cold start, against their targets: `python benchmarks/commands.py [demo] [shelf] [pacific]`.

The shelf needs SHOALCAST_TEST_DATA. The Pacific is SIMULATED. Each line gives wall time and peak memory.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

from shoalcast.config.presets import preset_text
from shoalcast.core.grid import Grid
from shoalcast.products.tables import haul_columns, write_csv
from shoalcast.sources.simulated.fleet import simulate_fleet
from shoalcast.sources.simulated.ocean import SimulatedOcean


def measure(folder: Path, command: str, **environment: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "shoalcast", *command.split()],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`shoalcast {command}` failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def show(folder: Path, *commands: str, target: str = "", **environment: str) -> None:
    """With several commands, the median one."""
    seconds, megabytes = sorted(measure(folder, command, **environment) for command in commands)[len(commands) // 2]
    print(f"| {folder.name} | `{commands[0]}` | {seconds:.2f} s | {megabytes:.0f} MB | {target} |", flush=True)


def demo(folder: Path) -> None:
    show(folder, *["--help"] * 5, target="0.3 s")
    show(folder, "demo --no-serve", target="60 s, with nothing compiled", NUMBA_CACHE_DIR=str(folder / "compiled"))


def shelf(folder: Path) -> None:
    data = Path(os.environ["SHOALCAST_TEST_DATA"], "shelf")
    shutil.copytree(data, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    show(folder, "ingest shelf", target="20 s")
    show(folder, "catch import squid tows.csv --catch-column longfin_squid_kg")
    show(folder, "train squid --until 2015-12-31", target="60 s")
    show(folder, *(f"run squid --date 2018-10-0{day}" for day in range(5, 8)))
    show(folder, "backtest squid --from 2016-01-01 --to 2019-12-31")
    show(folder, "export squid --format netcdf --output map.nc")
    show(folder, "export squid --format png --output map.png")


def pacific(folder: Path) -> None:
    (folder / "shoalcast.toml").write_text(preset_text("demo"))
    grid = Grid.covering((145, 35, 163, 45), 0.5)
    hauls = simulate_fleet(SimulatedOcean(), grid, date(2014, 1, 1), date(2022, 12, 31), records=70_147).hauls
    with (folder / "logbook.csv").open("w") as stream:
        write_csv(stream, haul_columns(hauls) | {"vessel": hauls.vessel})
    show(folder, "ingest pacific --from 2014-01-01 --to 2022-12-31")
    show(folder, "catch import mackerel logbook.csv")
    show(folder, "train mackerel --until 2022-11-30", target="180 s")
    show(folder, *(f"run mackerel --date 2022-12-1{day}" for day in range(5)), target="2 s, 500 MB")
    show(folder, *["grounds mackerel --issued 2022-12-14"] * 3)
    show(folder, *["status"] * 3)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (demo, shelf, pacific)}
    for name in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, name).mkdir()
            cases[name](Path(scratch, name))
