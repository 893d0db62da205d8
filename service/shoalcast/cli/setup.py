"""Commands for getting started."""

from pathlib import Path
from typing import Annotated

import typer

from shoalcast.cli.options import Config, Json, config_path, new_app, now
from shoalcast.cli.output import remark, report
from shoalcast.core.errors import ShoalcastError

app = new_app()


@app.command()
def demo(
    folder: Annotated[Path, typer.Option(help="Where to keep the demo.")] = Path("shoalcast-demo"),
    as_json: Json = False,
) -> None:
    """Build a simulated fishery, train, and issue today's forecast."""
    from shoalcast.jobs.demo import build_demo, demo_project

    project = demo_project(folder)
    for step in build_demo(project, now()):
        remark(f"{step}...")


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
    path.write_text(text, "utf-8")
    report({"config": str(path), "preset": preset}, as_json, f"Wrote {path}. Its first lines say what to run next.")
