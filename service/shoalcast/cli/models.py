"""Commands for training, testing and choosing models."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from shoalcast.cli.options import (
    Config,
    Fishery,
    Json,
    ModelVersion,
    Reason,
    author,
    date_option,
    new_app,
    now,
    open_project,
)
from shoalcast.cli.output import report
from shoalcast.cli.scores import lead_with, side_by_side
from shoalcast.core.errors import ShoalcastError

if TYPE_CHECKING:
    from shoalcast.forecast.evaluation.backtest import BacktestReport

app = new_app()
model = new_app("List, inspect and switch model versions.")
app.add_typer(model, name="model")

_CARD_IN_BRIEF = (
    *("recipe", "learner", "variables", "records", "records_left_out"),
    *("trained_from", "until", "threshold", "threshold_unit", "simulated"),
)
_VERSION_COLUMNS = (
    *("fishery", "version", "live", "created_at", "recipe", "learner", "until"),
    *("records", "threshold", "beats_baselines", "rmse_blocks", "simulated"),
)
_BACKTEST_TABLES = {
    "worth": ("gain", "hit_rate"),
    "chances": ("brier_skill", "ece"),
    "ranking": ("auc", "auc_within_day"),
    "the best ranked": ("lift", "pr_auc"),
}


@app.command()
def train(
    fishery: Fishery,
    until: Annotated[date | None, date_option("--until", "The last day of records to train on.")] = None,
    recipe: Annotated[str, typer.Option(help="Ours is best, and the mackerel paper's is paper.")] = "best",
    learner: Annotated[str | None, typer.Option(help="By default, whichever wins on forward folds.")] = None,
    feature_set: Annotated[Literal["E1", "E2", "E3", "E4"] | None, typer.Option(help="For the paper's recipe.")] = None,
    quantile: Annotated[float | None, typer.Option(min=0.01, max=0.99, help="Of the positive catches.")] = None,
    threshold: Annotated[float | None, typer.Option(min=1e-6, help="A high catch, as a fixed weight.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Register a new model version. It goes live if it is the first, or passes the gate."""
    from shoalcast.operations.training import train_version

    if feature_set and recipe != "paper":
        raise ShoalcastError("--feature-set applies only to the paper's recipe. Add --recipe paper, or leave it out.")
    choices = {"recipe": recipe, "learner": learner, "feature_set": feature_set}
    result = train_version(
        open_project(config), fishery, now(), author(), until=until, quantile=quantile, threshold=threshold, **choices
    )
    report(result, as_json, {key: getattr(result, key) for key in ("version", "live", "reason", *_CARD_IN_BRIEF)})


@app.command()
def backtest(
    fishery: Fishery,
    start: Annotated[date, date_option("--from", "The first fishing day, after the training period.")],
    end: Annotated[date, date_option("--to", "The last fishing day.")],
    lead: Annotated[int, typer.Option(min=0, max=9, help="Days between issue and fishing.")] = 1,
    version: ModelVersion = None,
    output: Annotated[Path | None, typer.Option(help="A CSV file with a row for each record.")] = None,
    sensitivity: Annotated[
        bool, typer.Option("--sensitivity", help="Also with each variable late, and dropped.")
    ] = False,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Score past records as they would have been forecast, by the newest model unless told."""
    from shoalcast.core.results import plain
    from shoalcast.core.saving import save
    from shoalcast.core.spreadsheet import csv_bytes, haul_columns
    from shoalcast.forecast.registry.backtesting import backtest_version

    project = open_project(config)
    tested, result = backtest_version(project, fishery, start, end, lead, version, sensitivity=sensitivity)
    simulated = project.settings.is_simulated(fishery)
    if output:
        columns = haul_columns(result.records) | {"high": result.high, "probability": result.probability}
        save(output, csv_bytes(columns | result.beside, simulated=simulated))
    about = {"fishery": fishery, "model": tested.version, "lead": lead, "simulated": simulated}
    lead_with(result.report.summary, as_json)
    whole = {"summary": result.report.summary} | about | result.report.scores | plain(result.report)
    report(whole, as_json, about | _backtest_in_brief(result.report))


def _backtest_in_brief(tested: "BacktestReport") -> dict[str, Any]:
    from shoalcast.learners.worth import Scored

    forecasts: dict[str, Scored] = {"model (upper bound)" if tested.upper_bound else "model": tested}
    if tested.persistence:
        forecasts["model, fields persisted"] = Scored(scores=tested.persistence, intervals={})
    return {
        "records": tested.records,
        "scored": tested.scored,
        "10-90% range": f"held {tested.range_holds:.0%} of the catches",
        **{title: side_by_side(forecasts | tested.baselines, names) for title, names in _BACKTEST_TABLES.items()},
        "reliability": tested.reliability,
        "sensitivity": tested.sensitivity or [],
    }


@model.command("list")
def list_(
    fishery: Annotated[str | None, typer.Argument()] = None, config: Config = None, as_json: Json = False
) -> None:
    """List versions, of every fishery unless one is named."""
    from shoalcast.forecast.registry.versions import is_habitat, list_habitat_versions, list_versions

    project, read = open_project(config), list_habitat_versions if is_habitat(fishery or "") else list_versions
    rows = [row for name in ([fishery] if fishery else project.settings.fishery) for row in read(project, name)]
    table = [{key: getattr(row, key, None) for key in _VERSION_COLUMNS} for row in rows]
    report(rows, as_json, table or "No models yet. Run `shoalcast train`.")


@model.command()
def show(
    fishery: Fishery,
    version: Annotated[int | None, typer.Argument(help="The live one if left out.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Show a version's card, and the log of promotions."""
    from shoalcast.forecast.registry.versions import describe_habitat_version, describe_version, is_habitat

    describe = describe_habitat_version if is_habitat(fishery) else describe_version
    report(describe(open_project(config), fishery, version), as_json)


@model.command()
def promote(fishery: Fishery, version: int, reason: Reason = "", config: Config = None, as_json: Json = False) -> None:
    """Make a version live, whatever the gate said."""
    from shoalcast.forecast.registry.versions import promote_version

    switched = promote_version(open_project(config), fishery, version, reason, author(), now())
    report(switched, as_json, f"Version {version} is live.")


@model.command()
def rollback(fishery: Fishery, reason: Reason = "", config: Config = None, as_json: Json = False) -> None:
    """Go back to the version that was live before, and pause automatic promotion."""
    from shoalcast.forecast.registry.versions import roll_back

    switched = roll_back(open_project(config), fishery, reason, author(), now())
    said = f"Version {switched.live} is live. Automatic promotion is paused until the next `model promote`."
    report(switched, as_json, said)
