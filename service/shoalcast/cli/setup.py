"""Commands for getting started."""

import sys
from contextlib import suppress
from pathlib import Path
from shlex import quote
from socket import socket
from typing import Annotated

import typer

from shoalcast.cli.grounds import brief_grounds
from shoalcast.cli.options import Config, Json, config_path, new_app, now
from shoalcast.cli.output import remark, report
from shoalcast.cli.serving import LOOPBACK, USUAL_PORT, serve_on
from shoalcast.core.errors import ShoalcastError

app = new_app()


@app.command()
def demo(
    folder: Annotated[Path, typer.Option(help="Where to keep the demo.")] = Path("shoalcast-demo"),
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, show_default=f"{USUAL_PORT}, or else a free one")
    ] = None,
    serve: Annotated[bool, typer.Option(help="Serve the map afterwards, until stopped.")] = True,
    as_json: Json = False,
) -> None:
    """Build a simulated fishery, issue today's forecast, and serve its map."""
    from shoalcast.advice.answers import Asked, grounds
    from shoalcast.operations.demo import FISHERY, build_demo, demo_project, demo_token
    from shoalcast.web.server import address_of

    listener = _listener(port) if serve else None
    project = demo_project(folder)
    for step in build_demo(project, now()):
        remark(f"{step}...")
    found, token = grounds(project, FISHERY, now(), Asked()), demo_token(project, now())
    address = address_of(listener) if listener else f"http://{LOOPBACK}:{USUAL_PORT}"
    access = {} if listener else {"serve with": f"shoalcast serve --config {quote(str(folder / 'shoalcast.toml'))}"}
    access["map"] = link = f"{address}/#token={token}"
    report(
        found.model_dump(exclude_unset=True) | {"link": link, "token": token}, as_json, brief_grounds(found) | access
    )
    sys.stdout.flush()
    if listener:
        serve_on(listener, project)


def _listener(port: int | None) -> socket:
    from shoalcast.web.server import listen

    if port is None:
        with suppress(ShoalcastError):
            return listen(LOOPBACK, USUAL_PORT)
    return listen(LOOPBACK, port or 0)


@app.command()
def init(
    preset: Annotated[str, typer.Option(help="files, nwp-chub-mackerel or mediterranean.")] = "files",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Write a commented configuration."""
    from shoalcast.config.presets import preset_text

    path, text = config_path(config), preset_text(preset)
    if path.exists():
        raise ShoalcastError(f"{path} already exists. Edit it, or name another file with --config.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    report({"config": str(path), "preset": preset}, as_json, f"Wrote {path}. Its first lines say what to run next.")
