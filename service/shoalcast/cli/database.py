"""Commands for the database."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shoalcast.cli.options import Config, Json, new_app, now, open_project
from shoalcast.cli.output import report

if TYPE_CHECKING:
    from shoalcast.operations.backup import BackedUp, Filled

app = new_app()
db = new_app("Upgrade, back up, restore and move the database.")
app.add_typer(db, name="db")


@db.command()
def upgrade(config: Config = None, as_json: Json = False) -> None:
    """Create the schema, or bring it up to this version's format."""
    from shoalcast.operations.backup import upgrade_database

    report(upgrade_database(open_project(config)), as_json)


@db.command()
def backup(
    place: Annotated[Path, typer.Argument(help="A new file such as before.db, or a folder for dated backups.")],
    keep_days: Annotated[int | None, typer.Option(min=1, help="Keep only this many days' dated backups.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Write everything in the database to one file. The service may keep running."""
    from shoalcast.operations.backup import back_up

    _report_copy(back_up(open_project(config), place, now(), keep_days), as_json)


@db.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A backup of either kind of database.")],
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Load a backup into an empty database."""
    from shoalcast.operations.backup import restore

    _report_copy(restore(open_project(config), file), as_json)


@db.command()
def move(config: Config = None, as_json: Json = False) -> None:
    """Copy the SQLite database into the empty PostGIS one that SHOALCAST_DATABASE_URL names. Stop the daemon first."""
    from shoalcast.operations.backup import move_to_postgis

    _report_copy(move_to_postgis(open_project(config)), as_json)


def _report_copy(result: "BackedUp | Filled", as_json: bool) -> None:
    filled = {table: count for table, count in result.rows.items() if count}
    report(result, as_json, result.model_copy(update={"rows": filled}))
