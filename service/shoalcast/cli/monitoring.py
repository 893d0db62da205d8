"""Commands that show how far the forecasts can be trusted."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any

from shoalcast.cli.options import Config, Fishery, Json, date_option, new_app, now, open_project
from shoalcast.cli.output import report
from shoalcast.cli.scores import lead_with, side_by_side, with_intervals

app = new_app()
_WORTH = ("gain", "hit_rate")
_TABLES = {"worth, the day before": _WORTH, "chances": ("brier_skill", "ece"), "ranking": ("auc", "lift")}


@app.command()
def drift(
    fishery: Fishery,
    start: Annotated[date | None, date_option("--from", "Replay from this day.")] = None,
    end: Annotated[date | None, date_option("--to", "Replay up to this day.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Compare the inputs and forecasts with the same season of the live model's training years."""
    from shoalcast.monitoring.drift.checking import replay_drift
    from shoalcast.monitoring.watching import current_drift

    project = open_project(config)
    if start or end:
        whole = replay_drift(project, fishery, start, end, now())
        episodes = [{key: entry[key] for key in ("from", "to", "message")} for entry in whole["episodes"]]
        brief = {"years": whole["years"], "episodes": episodes or "none"}
    else:
        whole = current_drift(project, fishery, now())
        told = [{key: entry[key] for key in ("kind", "message")} for entry in whole["concerns"]]
        inputs = [*whole["inputs"], {"variable": "(forecast)"} | whole["predictions"]]
        brief = {"inputs": inputs, "unfamiliar": whole["unfamiliar"], "concerns": told or "none"}
    report(whole, as_json, {key: whole[key] for key in ("fishery", "model", "simulated", "day")} | brief)


@app.command("track-record")
def track_record(fishery: Fishery, config: Config = None, as_json: Json = False) -> None:
    """Score the published forecasts against the catches that followed."""
    from shoalcast.monitoring.watching import current_track_record

    whole = current_track_record(open_project(config), fishery)
    brief = {
        part: _in_brief(whole[part]) if whole[part] else "None has met a catch record yet."
        for part in ("issued", "hindcasts")
    }
    lost = whole["recent"] and whole["recent"]["concern"]
    for part in brief:
        lead_with(whole[part] and whole[part]["summary"], as_json)
    report(whole, as_json, brief | {"warning": lost["message"] if lost else "", "retraining": whole["retraining"]})


def _in_brief(part: Mapping[str, Any]) -> dict[str, Any]:
    overall, brief = part["overall"], {key: part[key] for key in ("simulated", "from", "to")}
    if not overall["withheld"]:
        forecasts = {"model": overall, **overall["baselines"]}
        brief |= {title: side_by_side(forecasts, names) for title, names in _TABLES.items()}
        brief |= {"reliability": overall["reliability"], "effort": overall["effort"] or "Too few vessels to show."}
    return brief | {
        f"by {key}": [row for group in part[f"by_{key}"] if group["records"] for row in _rows(key, group)]
        for key in ("lead", "month", "version")
    }


def _rows(key: str, group: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The model's, under the group's name and size, and then each baseline's."""
    column, name = f"{key} (records)", f"{group[key]} ({group['records']})"
    if group["withheld"]:
        return [{column: name, "gain": "too few to show"}]
    forecasts = {name: group} | {f"  {baseline}": scored for baseline, scored in group["baselines"].items()}
    return [
        {column: label} | with_intervals(scored, _WORTH) | with_intervals({"scores": scored["scores"]}, ["brier_skill"])
        for label, scored in forecasts.items()
    ]
