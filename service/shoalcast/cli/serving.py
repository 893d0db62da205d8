"""Commands for the web server, and for who may use it."""

from threading import Thread
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from shoalcast.cli.alerts import keep_watch
from shoalcast.cli.options import Config, Json, author, new_app, now, open_project
from shoalcast.cli.output import remark, report

if TYPE_CHECKING:
    from socket import socket

    from shoalcast.project import Project

LOOPBACK, USUAL_PORT = "127.0.0.1", 8000

app = new_app()
token = new_app("Give and take away access to the API and the map.")
app.add_typer(token, name="token")

Name = Annotated[str, typer.Argument(help="Whose it is, such as a vessel's name.")]


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 is any free port.")] = USUAL_PORT,
    host: Annotated[str, typer.Option(help="Beyond loopback, put a TLS proxy in front.")] = LOOPBACK,
    config: Config = None,
) -> None:
    """Serve the API and the map, until stopped."""
    from shoalcast.access.granting import list_tokens
    from shoalcast.web.server import listen

    project = open_project(config)
    if all(token.revoked_at for token in list_tokens(project)):
        remark("Nobody can sign in yet. Run `shoalcast token create NAME --fishery FISHERY`.")
    serve_on(listen(host, port), project)


def serve_on(listener: "socket", project: "Project") -> None:
    from shoalcast.alerts.watchdog import can_tell_operators
    from shoalcast.cli.logs import start_logging
    from shoalcast.web.app import create_app
    from shoalcast.web.server import address_of, server_for

    server = server_for(create_app(project, now))
    start_logging()
    if can_tell_operators(project.settings):
        Thread(target=keep_watch, args=[project], daemon=True).start()
    remark(f"Serving on {address_of(listener)}. Stop with Ctrl-C.")
    server.run([listener])


@token.command()
def create(
    name: Name,
    fishery: Annotated[list[str] | None, typer.Option(help="One that it may read. Repeat for more.")] = None,
    role: Annotated[
        Literal["operator", "manager"], typer.Option(help="A manager also reads and uploads catch records.")
    ] = "operator",
    destination: Annotated[
        list[str] | None, typer.Option(help="One that it may subscribe to alerts. Repeat for more.")
    ] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Make a token, and show it this once."""
    from shoalcast.access.granting import grant
    from shoalcast.access.tokens import Role

    made = grant(open_project(config), name, Role(role), fishery or [], author(), now(), destination or [])
    report(made, as_json, made.token)
    remark("It cannot be shown again. To sign in to the map, paste it there, or add #token=TOKEN to the map's address.")


@token.command("list")
def list_(config: Config = None, as_json: Json = False) -> None:
    """Show every token, without its secret."""
    from shoalcast.access.granting import list_tokens

    tokens = list_tokens(open_project(config))
    report(tokens, as_json, tokens or "There are no tokens.")


@token.command()
def revoke(name: Name, config: Config = None, as_json: Json = False) -> None:
    """End a token's access, at once."""
    from shoalcast.access import granting

    granting.revoke(open_project(config), name, now())
    report({"revoked": name}, as_json)
