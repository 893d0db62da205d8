"""Commands for subscriptions and the outbox."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shoalcast.cli.options import Config, Fishery, Json, author, new_app, now, open_project
from shoalcast.cli.output import report
from shoalcast.core.errors import ShoalcastError

if TYPE_CHECKING:
    from shoalcast.project import Project

log = logging.getLogger(__name__)
_WATCH_SECONDS = 60

app = new_app()
alert = new_app("Subscriptions to alerts, and their delivery.")
app.add_typer(alert, name="alert")

Destination = Annotated[str, typer.Argument(help="A destination in the configuration.")]
Limit = Annotated[int, typer.Option(min=1, max=10**6, help="How many of the newest to show.")]


@alert.command()
def subscribe(
    fishery: Fishery,
    destination: Destination,
    probability: Annotated[float, typer.Option(help="Only grounds with at least this chance.")] = 0.5,
    area: Annotated[
        tuple[float, float, float, float] | None, typer.Option(metavar="W S E N", help="Only grounds in this box.")
    ] = None,
    port: Annotated[str | None, typer.Option(help="A port in the configuration, to measure from.")] = None,
    lat: Annotated[float | None, typer.Option(help="With --lon, in place of a port.")] = None,
    lon: Annotated[float | None, typer.Option(help="With --lat.")] = None,
    range_nm: Annotated[float | None, typer.Option("--range", help="Nautical miles, one way.")] = None,
    changes: Annotated[bool, typer.Option(help="Tell of new, moved and faded grounds.")] = True,
    bulletin_hour: Annotated[int | None, typer.Option(help="Send a daily bulletin at this local hour.")] = None,
    timezone: Annotated[str | None, typer.Option(help="For that hour. The fishery's if left out.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Send a fishery's alerts to a destination."""
    from shoalcast.alerts import subscribing
    from shoalcast.alerts.delivery import send_now
    from shoalcast.alerts.subscriptions import Interest

    project = open_project(config)
    interest = Interest(
        probability=probability,
        area=area,
        lat=lat,
        lon=lon,
        range_nm=range_nm,
        changes=changes,
        bulletin_hour=bulletin_hour,
        timezone=timezone,
    )
    report(subscribing.subscribe(project, fishery, destination, interest, author(), now(), port=port), as_json)
    send_now(project, now())


@alert.command("list")
def list_(config: Config = None, as_json: Json = False) -> None:
    """Show all subscriptions, including those made with tokens."""
    from shoalcast.alerts.subscribing import list_subscriptions

    _show("subscriptions", list_subscriptions(open_project(config), None), as_json)


@alert.command()
def unsubscribe(
    number: Annotated[int, typer.Argument(metavar="ID", help="As `alert list` shows it.")],
    config: Config = None,
    as_json: Json = False,
) -> None:
    """End a subscription. Its unsent alerts are dropped."""
    from shoalcast.alerts import subscribing

    report(subscribing.unsubscribe(open_project(config), number, now()), as_json, {"ended": number})


@alert.command()
def test(destination: Destination, config: Config = None, as_json: Json = False) -> None:
    """Send a test message now."""
    from shoalcast.alerts.delivery import send_test

    report({"sent": send_test(open_project(config), destination, now())}, as_json)


@alert.command()
def send(config: Config = None, as_json: Json = False) -> None:
    """Send the bulletins and alerts that are due, as the daemon would."""
    _send(config, as_json)


@alert.command()
def watch(config: Config = None) -> None:
    """Tell operators if the daemon stops, until stopped. `serve` does this too."""
    from shoalcast.cli.logs import start_logging

    project = open_project(config)
    start_logging()
    keep_watch(project)


def keep_watch(project: "Project") -> None:
    from shoalcast.alerts.watchdog import watch_daemon

    while True:
        try:
            watch_daemon(project, now())
        except Exception as error:
            log.error("%s", error, exc_info=not isinstance(error, ShoalcastError), extra={"action": "watchdog_failed"})
        time.sleep(_WATCH_SECONDS)


@alert.command()
def outbox(limit: Limit = 50, config: Config = None, as_json: Json = False) -> None:
    """Show the newest messages, and what became of each."""
    from shoalcast.alerts.delivery import list_messages

    _show("messages", list_messages(open_project(config), failures=False, limit=limit), as_json)


@alert.command()
def failures(limit: Limit = 50, config: Config = None, as_json: Json = False) -> None:
    """Show the messages whose last attempt failed."""
    from shoalcast.alerts.delivery import list_messages

    _show("failures", list_messages(open_project(config), failures=True, limit=limit), as_json)


@alert.command()
def retry(
    message_id: Annotated[str | None, typer.Argument(help="All failures, if left out.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Try failures again now. Advice that has expired or been revised is not sent."""
    from shoalcast.alerts import delivery

    delivery.retry(open_project(config), message_id, now())
    _send(config, as_json)


def _send(config: Path | None, as_json: bool) -> None:
    from shoalcast.alerts.delivery import send_now

    report(counts := send_now(open_project(config), now()), as_json)
    if counts.waiting or counts.not_sent:
        raise typer.Exit(1)


def _show(name: str, rows: Sequence[object], as_json: bool) -> None:
    report({name: rows}, as_json, rows or f"There are no {name}.")
