"""Commands for running the service."""

from typing import Annotated, Any

import typer

from shoalcast.cli.options import Config, Json, new_app, now, open_project
from shoalcast.cli.output import report

app = new_app()


@app.command()
def daemon(config: Config = None) -> None:
    """Fetch, forecast and publish every day, until stopped."""
    from shoalcast.cli.logs import start_logging
    from shoalcast.daemon import run_daemon

    project = open_project(config)
    start_logging()
    run_daemon(project, now)


@app.command()
def status(
    days: Annotated[int, typer.Option(min=1, max=36600, help="How many days of the ledger to show.")] = 7,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Show the fields, records, live model and latest runs."""
    from shoalcast.core.results import plain
    from shoalcast.operations.status import project_status

    whole = project_status(open_project(config), now(), days)
    brief: dict[str, Any] = {"database": whole.database}
    for region, variables in whole.regions.items():
        brief[f"region {region}"] = [{"variable": name, **plain(held)} for name, held in variables.items()]
    brief |= {f"fishery {name}": state for name, state in whole.fisheries.items()}
    report(whole, as_json, brief | {"problems": whole.problems})


@app.command()
def doctor(config: Config = None, as_json: Json = False) -> None:
    """Check the configuration, database, credentials, datasets and models."""
    from shoalcast.core.results import plain
    from shoalcast.operations.doctor import diagnose

    found = diagnose(open_project(config), now())
    report(found, as_json, plain(found)["checks"])
    if not found.ok:
        raise typer.Exit(1)
