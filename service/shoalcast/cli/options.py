"""What commands have in common: their options, the project, the clock and the user."""

import getpass
import os
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from shoalcast.project import Project

CONFIG_VARIABLE = "SHOALCAST_CONFIG"
_YEARS = range(1900, 2200)

Config = Annotated[
    Path | None,
    typer.Option("--config", envvar=CONFIG_VARIABLE, help="The configuration file.", show_default="shoalcast.toml"),
]
Json = Annotated[bool, typer.Option("--json", help="Report as JSON.")]
Fishery = Annotated[str, typer.Argument(help="A fishery in the configuration.")]
Region = Annotated[str, typer.Argument(help="A region in the configuration.")]
Reason = Annotated[str, typer.Option(help="Why, for the log.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to compute on.", show_default="this machine")
]
ModelVersion = Annotated[int | None, typer.Option("--model", min=1, help="A model version.")]


def new_app(description: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        context_settings={"max_content_width": 120},
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def _parse_date(text: str) -> date:
    try:
        if (day := date.fromisoformat(text)).year in _YEARS:
            return day
    except ValueError:
        pass
    raise typer.BadParameter(f"'{text}' is not a date such as 2024-10-05, from {_YEARS[0]} to {_YEARS[-1]}.")


def date_option(name: str, description: str) -> Any:
    return typer.Option(name, parser=_parse_date, metavar="DATE", help=description)


def config_path(config: Path | None) -> Path:
    return config or Path("shoalcast.toml")


def open_project(config: Path | None) -> "Project":
    from shoalcast.db.database import URL_VARIABLE
    from shoalcast.project import Project

    return Project.open(config_path(config), os.environ.get(URL_VARIABLE))


def now() -> datetime:
    return datetime.now(UTC)


def author() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"
