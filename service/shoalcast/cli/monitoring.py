"""Commands that show how far the forecasts can be trusted."""

from datetime import date
from typing import TYPE_CHECKING, Annotated, Any

from shoalcast.cli.options import Config, Fishery, Json, date_option, new_app, now, open_project
from shoalcast.cli.output import report
from shoalcast.cli.scores import lead_with, side_by_side, with_intervals

if TYPE_CHECKING:
    from shoalcast.monitoring.results import DriftState, Group, Record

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
        replay = replay_drift(project, fishery, start, end, now())
        episodes = [{"from": one.start, "to": one.end, "message": one.message} for one in replay.episodes]
        _report_drift(replay, as_json, years=replay.years, episodes=episodes or "none")
    else:
        found = current_drift(project, fishery, now())
        told = [{"kind": one.kind, "message": one.message} for one in found.concerns]
        inputs = [*found.inputs, {"variable": "(forecast)", **dict(found.predictions)}]
        _report_drift(found, as_json, inputs=inputs, unfamiliar=found.unfamiliar, concerns=told or "none")


def _report_drift(whole: "DriftState", as_json: bool, **brief: object) -> None:
    report(whole, as_json, whole.model_dump(include={"fishery", "model", "simulated", "day"}) | brief)


@app.command("track-record")
def track_record(fishery: Fishery, config: Config = None, as_json: Json = False) -> None:
    """Score the published forecasts against the catches that followed."""
    from shoalcast.monitoring.watching import current_track_record

    whole = current_track_record(open_project(config), fishery)
    brief: dict[str, Any] = {}
    for name, part in {"issued": whole.issued, "hindcasts": whole.hindcasts}.items():
        lead_with(part.summary if part else None, as_json)
        brief[name] = _in_brief(part) if part else "None has met a catch record yet."
    warning = whole.recent.concern.message if whole.recent and whole.recent.concern else ""
    report(whole, as_json, brief | {"warning": warning, "retraining": whole.retraining})


def _in_brief(part: "Record") -> dict[str, Any]:
    brief: dict[str, Any] = {"simulated": part.simulated, "from": part.start, "to": part.end}
    if (overall := part.overall).baselines is not None:
        forecasts = {"model": overall.ours, **overall.baselines}
        brief |= {title: side_by_side(forecasts, names) for title, names in _TABLES.items()}
        brief |= {"reliability": overall.reliability, "effort": overall.effort or "Too few vessels to show."}
    return brief | {
        f"by {key}": [row for group in getattr(part, f"by_{key}") if group.records for row in _rows(key, group)]
        for key in ("lead", "month", "version")
    }


def _rows(key: str, group: "Group") -> list[dict[str, Any]]:
    """The model's, under the group's name and size, and then each baseline's."""
    column, name = f"{key} (records)", f"{getattr(group, key)} ({group.records})"
    if group.baselines is None:
        return [{column: name, "gain": "too few to show"}]
    forecasts = {name: group.ours} | {f"  {baseline}": scored for baseline, scored in group.baselines.items()}
    return [
        {column: label}
        | with_intervals(scored, _WORTH)
        | with_intervals(scored.model_copy(update={"intervals": {}}), ["brier_skill"])
        for label, scored in forecasts.items()
    ]
