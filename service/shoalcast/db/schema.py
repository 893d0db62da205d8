"""Creating and upgrading the schema, through Alembic."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from shoalcast.core.errors import ShoalcastError
from shoalcast.db.views import create_views, drop_views

if TYPE_CHECKING:
    from alembic.config import Config

VERSION_TABLE = "shoalcast_version"
_OUT_OF_RESOURCES = "53"
_IN_WHEEL = Path(__file__).with_name("migrations")
MIGRATIONS = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / "migrations"


def stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))


def is_current(connection: Connection) -> bool:
    """Reads versions from file names, because importing Alembic would slow every command down."""
    versions = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    stored = stored_version(connection)
    if stored and stored not in versions:
        raise ShoalcastError(f"The database is in format {stored}, from a newer Shoalcast. Upgrade Shoalcast.")
    return stored == versions[-1]


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(connection: Connection) -> None:
    from alembic import command

    if postgis := connection.dialect.name == "postgresql":
        _enable_postgis(connection)
        drop_views(connection)
    command.upgrade(alembic_config(connection), "head")
    if postgis:
        create_views(connection)


def _enable_postgis(connection: Connection) -> None:
    try:
        connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS postgis_raster CASCADE")
    except DBAPIError as error:
        if error.connection_invalidated or str(getattr(error.orig, "pgcode", "")).startswith(_OUT_OF_RESOURCES):
            raise
        raise ShoalcastError(
            "The database needs PostGIS. Install it on the server and, as a superuser, run "
            f"`CREATE EXTENSION postgis_raster CASCADE` in this database. ({str(error.orig).splitlines()[0]})"
        ) from error
