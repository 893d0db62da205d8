"""How current a run's inputs are, and what follows from it."""

from collections.abc import Mapping
from datetime import date, timedelta

import numpy as np
from pydantic import Field

from shoalcast.config.settings import VariableSettings
from shoalcast.core.errors import WithheldError
from shoalcast.core.field import Period
from shoalcast.core.results import Result
from shoalcast.core.times import LEADS, day_number, to_date
from shoalcast.ocean.fields.timelines import StoredTimeline


class InputAge(Result):
    """One variable as it stood on an issue date."""

    newest: date | None = Field(default=None, description="The last day that was known, forecasts aside.")
    age_days: int | None = Field(default=None, description="On the issue date.")
    forecast_issued: date | None = None
    forecast_to: date | None = None
    missing_days: int = Field(default=0, description="Gaps in the 30 days before the issue date.")
    fault: str | None = None
    origins: tuple[str, ...] = ()


class Input(InputAge):
    days_behind: int | None = None
    """How much older than usual the source's newest delivery was."""
    too_old: bool = False
    fields: tuple[int, ...] = ()


def assess(timeline: StoredTimeline | None, settings: VariableSettings, issue_date: date) -> Input:
    issue = day_number(issue_date)
    if timeline is None or not (known := (timeline.known_on <= issue) & ~timeline.forecast).any():
        return Input(fault="has no fields", too_old=True)
    windows = timeline.windows(issue + np.array(LEADS), np.full(len(LEADS), issue))
    used = np.flatnonzero(np.bincount(windows[windows >= 0]))
    used = used[np.argsort(timeline.day[used], kind="stable")]
    distinct = dict.fromkeys([timeline.origins[place] for place in used.tolist()])
    origins, ids = tuple(f"{origin} ({version})" for origin, version in distinct), tuple(timeline.ids[used].tolist())
    if timeline.period is Period.CLIMATOLOGY:
        return Input(origins=origins, fields=ids)
    newest = to_date(timeline.last_day[known].max())
    age = (issue_date - newest).days
    behind = max(0, age - settings.latency_days - (30 if timeline.period is Period.MONTH else 0))
    ahead, issued, reach = used[timeline.forecast[used]], None, None
    if len(ahead):
        issued, reach = to_date(timeline.issued[ahead].max()), to_date(timeline.last_day[ahead].max())
    fault = f"is {age} days old" if behind else None
    if timeline.has_forecast and timeline.period is Period.DAY and not fault:
        fault = _forecast_fault(issued, reach, issue_date, settings.horizon_days)
    gaps = int((windows[0, :-1] < 0).sum())
    return Input(
        newest=newest,
        age_days=age,
        days_behind=behind,
        forecast_issued=issued,
        forecast_to=reach,
        missing_days=gaps,
        fault=fault,
        too_old=age > timeline.age_limit,
        origins=origins,
        fields=ids,
    )


def _forecast_fault(issued: date | None, reach: date | None, issue_date: date, horizon: int) -> str | None:
    if issued is None or reach is None:
        return "has no forecast, so its last field persists"
    if issued < issue_date:
        return f"has the forecast of {issued}"
    return f"is forecast only to {reach}" if reach < issue_date + timedelta(horizon) else None


def faults(inputs: Mapping[str, Input]) -> str:
    """One sentence, or nothing if the day's inputs are complete."""
    by_fault: dict[str, list[str]] = {}
    for name, entry in inputs.items():
        if entry.fault:
            by_fault.setdefault(entry.fault, []).append(name)
    return "; ".join(f"{'each of ' * (len(names) > 1)}{', '.join(names)} {fault}" for fault, names in by_fault.items())


def input_flags(inputs: Mapping[str, Input]) -> dict[str, str]:
    """Raises if what is left cannot carry a forecast: SST, or most of the variables, are past their age limit."""
    lost = [name for name, entry in inputs.items() if entry.too_old]
    if "sst" in lost or len(lost) > len(inputs) / 2:
        raise WithheldError(
            f"Inputs are past their age limit: {faults({name: inputs[name] for name in lost})}. "
            "Run `shoalcast ingest`, or choose a date that the fields cover."
        )
    flags = {"degraded": f"Stale inputs: {late}."} if (late := faults(inputs)) else {}
    if gaps := [f"{name} ({entry.missing_days})" for name, entry in inputs.items() if entry.missing_days]:
        flags["gaps"] = f"Days are missing from the last 30 of {', '.join(gaps)}."
    return flags
