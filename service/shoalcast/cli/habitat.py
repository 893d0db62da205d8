"""The command for static habitat maps."""

from pathlib import Path
from typing import Annotated

import typer

from shoalcast.cli.options import Config, Json, Scheduler, author, new_app, now, open_project
from shoalcast.cli.output import progress_bars, report

app = new_app()

_IN_BRIEF = ("habitat", "version", "listed_cells", "rmse_random", "rmse_blocks", "share_high", "share_unfamiliar")


@app.command()
def habitat(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Habitats in the configuration.")],
    output: Annotated[Path, typer.Option(help="The folder for the maps and the report.")],
    scheduler: Scheduler = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Turn coarse probabilities of occurrence into a fine, static map. Several names are also compared."""
    from shoalcast.research.habitat.card import Comparison
    from shoalcast.research.habitat.job import map_habitats
    from shoalcast.research.reports.page import json_of

    with progress_bars() as advance:
        result = map_habitats(open_project(config), names, output, author(), now(), scheduler, advance)
    cards = result.habitats.values() if isinstance(result, Comparison) else [result]
    rows = [
        {key: getattr(card, key) for key in _IN_BRIEF} | ({"data": "simulated"} if card.simulated else {})
        for card in cards
    ]
    report(json_of(result), as_json, {"habitats": rows, "report": output / "report.html"})
