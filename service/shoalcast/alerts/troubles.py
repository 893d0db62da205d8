"""What operators are told of."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, time, timedelta

from sqlalchemy import Connection

from shoalcast.alerts.episodes import Trouble, begin_episodes, follow_episodes
from shoalcast.alerts.outbox import last_errors
from shoalcast.config.settings import Settings
from shoalcast.ledger.entries import State, entries
from shoalcast.ocean.fields.series import Series, series_in_use
from shoalcast.project import Project

_LOCK = "episodes"
_PATIENCE = timedelta(hours=1)
"""For failures that the next poll often mends."""
_FAILED_ATTEMPTS = 4
_NO_FORECAST = (State.WAITING, State.WITHHELD, State.FAILED)


def operators(settings: Settings) -> list[str]:
    return [name for name, destination in settings.destination.items() if destination.operations]


def tell_dataset_news(
    settings: Settings, now: datetime, connection: Connection, series: Series, news: Sequence[str]
) -> None:
    """Each sentence once, ever. The caller holds the region's lock, and stores the batch that brought them."""
    troubles = {text: Trouble(f"{series.region}: the dataset for {series.variable} changes", text) for text in news}
    begin_episodes(connection, f"datasets {series.region}", troubles, operators(settings), now)


def review(project: Project, scope: str, troubles: Mapping[str, Trouble], now: datetime) -> None:
    with project.db.write(_LOCK) as connection:
        follow_episodes(connection, scope, troubles, operators(project.settings), now)


def review_region(project: Project, region: str, errors: Mapping[str, Exception], now: datetime) -> None:
    troubles = dict(_failing_steps(region, errors))
    with project.db.write(_LOCK) as connection:
        for name, series in series_in_use(connection, region).items():
            if name in project.settings.region[region].variables and (problems := series.last_fetch.get("problems")):
                subject = f"{region}: {name} is not arriving in full"
                troubles[f"fetch {name}"] = Trouble(subject, "\n".join(problems), _PATIENCE)
        follow_episodes(connection, f"region {region}", troubles, operators(project.settings), now)


def review_fishery(project: Project, fishery: str, errors: Mapping[str, Exception], now: datetime) -> None:
    from shoalcast.logbooks.inbox import held_logbooks
    from shoalcast.monitoring.findings import concerns

    troubles = dict(_failing_steps(fishery, errors))
    with project.db.write(_LOCK) as connection:
        troubles |= _forecast_troubles(connection, fishery, project.settings.daemon.deadline, now)
        follow_episodes(connection, f"fishery {fishery}", troubles, operators(project.settings), now)
        # A concern's key is never used for another episode, so one that comes back is not news.
        found = {
            concern.key: Trouble(f"{fishery}: {concern.kind.replace('_', ' ')}", concern.message)
            for concern in concerns(connection, fishery, now.date())
        }
        begin_episodes(connection, f"findings {fishery}", found, operators(project.settings), now)
    # Apart, so that an unreadable inbox cannot silence the rest.
    held = {
        file: Trouble(f"{fishery}: a logbook is held", f"Nothing was stored from {file}. {reason}", tell_end=False)
        for file, reason in held_logbooks(project, fishery).items()
    }
    review(project, f"inbox {fishery}", held, now)


def review_chore(project: Project, step: str, subject: str, errors: Mapping[str, Exception], now: datetime) -> None:
    """For a step that is a job of its own."""
    review(project, f"{step} {subject}", dict(_failing_steps(subject or "Shoalcast", errors)), now)


def review_destinations(project: Project, now: datetime) -> None:
    advice = "See `shoalcast alert failures`. Once it is mended, run `shoalcast alert retry`."
    with project.db.write(_LOCK) as connection:
        troubles = {
            name: Trouble(f"Alerts are not reaching '{name}'", f"{error}\n{advice}")
            for name, error in last_errors(connection, project.settings.destination, _FAILED_ATTEMPTS).items()
        }
        follow_episodes(connection, "destinations", troubles, operators(project.settings), now)


def _failing_steps(subject: str, errors: Mapping[str, Exception]) -> Iterator[tuple[str, Trouble]]:
    for step, error in errors.items():
        detail = f"{error}\nThe daemon's log has more, under {step}_failed."
        yield f"step {step}", Trouble(f"{subject}: the {step} step keeps failing", detail, _PATIENCE)


def _forecast_troubles(connection: Connection, fishery: str, deadline: time, now: datetime) -> dict[str, Trouble]:
    """Until today is decided, yesterday stands, so an outage of several days is one episode."""
    today = now.date()
    recent = entries(connection, fishery, today - timedelta(1), today)
    early = now.time() < deadline
    decided = [entry for entry in recent if not (early and entry.issue_date == today and entry.state in _NO_FORECAST)]
    if not decided:
        return {}
    last = decided[-1]
    detail = f"{last.issue_date}: {last.state}. {last.detail}"
    if last.state in _NO_FORECAST:
        return {"forecast": Trouble(f"{fishery}: no forecast by {deadline:%H:%M} UTC", detail)}
    if last.state == State.DEGRADED:
        # Its end is not told, since it may end in no forecast at all.
        return {"degraded": Trouble(f"{fishery}: the forecast has degraded inputs", detail, tell_end=False)}
    return {}
