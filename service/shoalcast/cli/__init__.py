"""The `shoalcast` command. Commands import what they need as they run, so that starting up stays quick."""

import atexit
import errno
import gc
import os
import sys
from typing import Annotated

import typer

from shoalcast.cli import (
    alerts,
    catches,
    database,
    forecasts,
    habitat,
    models,
    monitoring,
    operations,
    regions,
    rules,
    serving,
    setup,
    study,
)
from shoalcast.cli import grounds as advice
from shoalcast.cli.options import CONFIG_VARIABLE, Config, new_app
from shoalcast.core.errors import ShoalcastError

app = new_app("Tomorrow's high-catch fishing grounds, from a fleet's logbook and daily ocean fields.")
for group in (
    setup,
    regions,
    catches,
    models,
    forecasts,
    advice,
    alerts,
    rules,
    study,
    habitat,
    monitoring,
    operations,
    database,
    serving,
):
    app.add_typer(group.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("shoalcast"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    config: Config = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    if config:
        os.environ[CONFIG_VARIABLE] = str(config)


def main() -> None:
    # Logbooks and grounds are trade secrets.
    os.umask(0o077)
    # BLAS threads spin while they wait, which is ruinous on a busy machine, and they change the last bits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing makes a great many objects that live for ever. Searching them for garbage only slows a command down.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    try:
        app()
    except ShoalcastError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        remedy = ". Make room on that disk, then try again." if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        sys.exit(f"Error: {error.strerror or error}{place}{remedy}")
