"""What the daemon does each time it wakes. Every step may be repeated, and none can stop another."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from shoalcast.alerts.announcing import queue_bulletins
from shoalcast.alerts.delivery import deliver, drop_unaddressed
from shoalcast.alerts.troubles import (
    review_chore,
    review_destinations,
    review_fishery,
    review_region,
    tell_dataset_news,
)
from shoalcast.core.errors import ShoalcastError
from shoalcast.logbooks.inbox import empty_inbox
from shoalcast.monitoring.steps.timing import timed
from shoalcast.monitoring.watching import watch
from shoalcast.ocean.ingest import ingest
from shoalcast.operations.issuing.schedule import issue_what_is_due
from shoalcast.operations.output_folder import keep_current
from shoalcast.operations.retention import prune
from shoalcast.operations.retraining import retrain_if_due
from shoalcast.project import Project

log = logging.getLogger(__name__)
Errors = dict[str, Exception]
"""By the step that raised them."""


@dataclass
class Round:
    """Steps taken for one region or fishery, or for the whole service."""

    project: Project
    now: datetime
    about: dict[str, str] = field(default_factory=dict)
    errors: Errors = field(default_factory=dict)

    @contextmanager
    def contained(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.errors[action] = error
            expected = isinstance(error, ShoalcastError | OSError)
            log.error("%s", error, exc_info=not expected, extra={"action": f"{action}_failed", **self.about})

    @contextmanager
    def step(self, action: str) -> Iterator[None]:
        with self.contained(action), timed(self.project, action, "".join(self.about.values()), self.now):
            yield


def fetch_fields(project: Project, region: str, now: datetime) -> Errors:
    turn = Round(project, now, {"region": region})
    with turn.step("ingest"):
        for variable, outcome in ingest(
            project, region, now, tell=partial(tell_dataset_news, project.settings, now)
        ).items():
            about = {"region": region, "variable": variable}
            if new := {key: count for key, count in outcome.counts.items() if count and key != "unchanged"}:
                log.info("Fields arrived", extra={"action": "ingest", **about, **new})
            for notice in outcome.notices:
                log.warning("%s", notice, extra={"action": "ingest_notice", **about})
            for problem in outcome.problems[:5]:
                log.error("%s", problem, extra={"action": "ingest_problem", **about})
    with turn.contained("review"):
        review_region(project, region, turn.errors, now)
    return turn.errors


def update_fishery(project: Project, fishery: str, now: datetime) -> Errors:
    """Logbooks, today's forecast, any days that were missed, the files, and then the checks on all of it."""
    turn = Round(project, now, {"fishery": fishery})
    with turn.step("inbox"):
        empty_inbox(project, fishery, now)
    with turn.step("run"):
        issue_what_is_due(project, fishery, now)
    with turn.step("folder"):
        keep_current(project, fishery, now, send=False)
    with turn.step("watch"):
        watch(project, fishery, now)
    with turn.contained("review"):
        review_fishery(project, fishery, turn.errors, now)
    return turn.errors


def retrain_model(project: Project, fishery: str, now: datetime) -> Errors:
    return _chore(Round(project, now, {"fishery": fishery}), "retrain", lambda: retrain_if_due(project, fishery, now))


def prune_storage(project: Project, now: datetime) -> Errors:
    return _chore(Round(project, now), "prune", lambda: prune(project, now))


def _chore(turn: Round, action: str, work: Callable[[], object]) -> Errors:
    with turn.step(action):
        work()
    with turn.contained("review"):
        review_chore(turn.project, action, "".join(turn.about.values()), turn.errors, turn.now)
    return turn.errors


def fill_outbox(project: Project, now: datetime) -> Errors:
    """Writes what is due, and sends nothing."""
    turn = Round(project, now)
    for fishery in project.settings.fishery:
        with turn.contained("bulletins"):
            queue_bulletins(project, fishery, now)
    with turn.contained("outbox"):
        drop_unaddressed(project)
        review_destinations(project, now)
    with turn.contained("review"):
        review_chore(project, "outbox", "", turn.errors, now)
    return turn.errors


def send_alerts(project: Project, name: str, now: datetime) -> Errors:
    turn = Round(project, now, {"destination": name})
    with turn.contained("send"):
        deliver(project, name, now)
    return turn.errors
