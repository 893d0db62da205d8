"""Retraining without anyone asking. A challenger waits in shadow, and goes live only through the gate."""

import logging
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, Select, func, select

from shoalcast.config.settings import RetrainingSettings
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.records import Records
from shoalcast.forecast.card import Card
from shoalcast.forecast.evaluation.promotion import Verdict, judge
from shoalcast.forecast.examples import Examples
from shoalcast.forecast.forward_scores import brier_gain
from shoalcast.forecast.model import Model
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import load_model, replaced_variables
from shoalcast.forecast.training import FIRST_HAULS
from shoalcast.logbooks.sharing import shared_logbook
from shoalcast.logbooks.tables import catches, imports
from shoalcast.monitoring.challenges import Stage, newest_challenge, start_challenge, update_challenge
from shoalcast.monitoring.findings import Trouble, concerns
from shoalcast.ocean.opening import open_ocean
from shoalcast.operations.training import fit_candidate, register_candidate, train_version
from shoalcast.project import Project, fishery_lock

log = logging.getLogger(__name__)
_AUTHOR, _NEW_FISHERY = "retraining", "new fishery"
_RETRY = timedelta(1)
_STANDARD_ERRORS = 2.0
_GROWTH = 1.5
"""A model that is still learning is replaced when the logbook has grown by this factor."""


def retrain_if_due(project: Project, fishery: str, now: datetime) -> Stage | None:
    """Trains a challenger, or judges the one in shadow. Returns its new stage, or None if nothing was due."""
    settings = project.settings.fishery_named(fishery).retraining
    if not settings.enabled:
        return None
    with project.db.read() as connection:
        champion, last = registry.champion(connection, fishery), newest_challenge(connection, fishery)
        troubles = {concern.kind for concern in concerns(connection, fishery, now.date())}
        # A model must neither learn from a broken feed nor be judged on one.
        if Trouble.FEED_FAULT in troubles or _is_resting(last, now):
            return None
        if last and champion and last.state == Stage.SHADOW:
            cause = None
        elif champion and not champion.card.learning:
            cause = _cause(connection, settings, fishery, Trouble.LOST_SKILL in troubles, now)
        else:
            cause = _NEW_FISHERY if _has_grown(connection, fishery, champion) else None
    if last and champion and last.state == Stage.SHADOW:
        return _decide(project, champion, last, now)
    return _challenge(project, fishery, champion, last, cause, now) if cause else None


def _is_resting(last: Row[Any] | None, now: datetime) -> bool:
    return last is not None and last.state in (Stage.TRAINING, Stage.FAILED) and now - last.started_at < _RETRY


def _has_grown(connection: Connection, fishery: str, champion: registry.Version | None) -> bool:
    """Enough for a first model, or for a better one than the newest."""
    hauls = _records_after(connection, fishery, date.min)
    if champion is None:
        return hauls >= FIRST_HAULS
    card = registry.find(connection, fishery).card
    return hauls >= _GROWTH * (card.records + card.records_left_out + card.records_waiting)


def _cause(connection: Connection, settings: RetrainingSettings, fishery: str, lost: bool, now: datetime) -> str | None:
    newest = registry.find(connection, fishery)
    if now - newest.created_at < timedelta(
        min(settings.every_days, settings.rest_days) if lost else settings.every_days
    ):
        return None
    if _records_after(connection, fishery, newest.until) < settings.new_records:
        return None
    return "lost skill" if lost else "schedule"


def _records_after(connection: Connection, fishery: str, day: date) -> int:
    standing = select(imports.c.id).where(imports.c.fishery == fishery).except_(_undone(fishery, 0))
    new = (catches.c.import_id.in_(standing), catches.c.day > day, catches.c.replaces_id.is_(None))
    return connection.execute(select(func.count()).where(*new)).scalar_one()


def _undone(fishery: str, after: int) -> Select[Any]:
    """The imports that were undone after that entry of the log."""
    undos = (imports.c.fishery == fishery, imports.c.id > after, imports.c.undoes_id.is_not(None))
    return select(imports.c.undoes_id).where(*undos)


def _challenge(
    project: Project, fishery: str, champion: registry.Version | None, last: Row[Any] | None, cause: str, now: datetime
) -> Stage | None:
    """A new fishery's model has nothing to be tested against, so it does not wait in shadow."""
    with project.db.write(fishery_lock(fishery)) as connection:
        if newest_challenge(connection, fishery) != last:
            return None
        if last and last.state == Stage.TRAINING:
            update_challenge(connection, last.id, Stage.FAILED, "Training was cut short.", ended_at=now)
        challenge = start_challenge(connection, fishery, cause, now)
    choices = _choices_of(champion.card) if champion else {}
    try:
        if cause == _NEW_FISHERY:
            trained = train_version(project, fishery, now, _AUTHOR, **choices)
            with project.db.write(fishery_lock(fishery)) as connection:
                stage = Stage.PROMOTED if trained.live else Stage.REJECTED
                return _end(connection, fishery, challenge, stage, trained.reason, now)
        with project.db.read() as connection:
            candidate = fit_candidate(connection, project, fishery, now, None, choices)
    except ShoalcastError as error:
        with project.db.write(fishery_lock(fishery)) as connection:
            return _end(connection, fishery, challenge, Stage.FAILED, str(error), now)
    with project.db.write(fishery_lock(fishery)) as connection:
        version = register_candidate(connection, fishery, candidate, now)
        detail = f"Version {version.version} is waiting for records after {version.until}."
        update_challenge(connection, challenge, Stage.SHADOW, detail, model_id=version.id)
    log.info("%s", detail, extra={"action": "retrain", "fishery": fishery, "state": Stage.SHADOW})
    return Stage.SHADOW


def _choices_of(card: Card) -> dict[str, Any]:
    learner = card.learner if len(card.learners_tried) <= 1 else None
    return {"recipe": card.recipe, "feature_set": card.feature_set, "learner": learner}


def _decide(project: Project, champion: registry.Version, challenge: Row[Any], now: datetime) -> Stage | None:
    fishery = champion.fishery
    settings = project.settings.fishery_named(fishery)
    with project.db.read() as connection:
        version = registry.find(connection, fishery, challenge.version)
        through = version.card.imports_through
        if champion.version >= version.version:
            verdict = Verdict(False, f"Version {champion.version} was made live in the meantime.")
        elif any(number <= through for number in connection.scalars(_undone(fishery, through))):
            verdict = Verdict(False, "An import that it learned from has since been undone.")
        elif (
            now - challenge.started_at < timedelta(settings.retraining.shadow_days)
            or _records_after(connection, fishery, max(version.until, champion.until)) < settings.retraining.new_records
        ):
            return None
        else:
            verdict = _verdict(connection, project, version, champion)
    with project.db.write(fishery_lock(fishery)) as connection:
        if (newest_challenge(connection, fishery), registry.champion(connection, fishery)) != (challenge, champion):
            return None
        if verdict.promote and registry.is_paused(connection, fishery):
            verdict = Verdict(False, f"Automatic promotion is paused since a rollback. The gate said: {verdict.reason}")
        if verdict.promote:
            registry.promote(connection, version, registry.Action.GATE, verdict.reason, _AUTHOR, now)
        stage = Stage.PROMOTED if verdict.promote or champion == version else Stage.REJECTED
        return _end(connection, fishery, challenge.id, stage, verdict.reason, now)


def _verdict(
    connection: Connection, project: Project, version: registry.Version, champion: registry.Version
) -> Verdict:
    settings = project.settings.fishery_named(version.fishery)
    stored = open_ocean(connection, project, settings.region, stand_in=True)
    records = shared_logbook(connection, version.fishery, settings.sharing).records
    if replaced := replaced_variables(champion, stored.series) or replaced_variables(version, stored.series):
        return Verdict(False, f"{', '.join(replaced)} was loaded afresh. Run `shoalcast train {version.fishery}`.")
    models = load_model(connection, version), load_model(connection, champion)
    shadow = _in_shadow(*models, stored.ocean, records)
    if not shadow.promote:
        return shadow
    verdict = judge(*models, stored.ocean, records)
    return Verdict(verdict.promote, f"{verdict.reason} {shadow.reason}".strip())


def _in_shadow(challenger: Model, champion: Model, ocean: Ocean, records: Records) -> Verdict:
    """Both forecast the records that neither has seen, from what was known the day before. Nothing is published."""
    unseen = Examples.of(records[records.day > max(challenger.until, champion.until)], champion.grid, champion.sea)
    if not len(unseen):
        return Verdict(False, "None of the records that came during its shadow lies in the region's sea.")
    if len({(model.basis.target.threshold, model.basis.target.per_effort) for model in (challenger, champion)}) > 1:
        return Verdict(True, "")
    high = challenger.is_high(unseen.records)
    ours, theirs = (model.predict(ocean, records, unseen.at_lead(1))["probability"] for model in (challenger, champion))
    mean, error = brier_gain(high, ours, theirs, unseen.records.day)
    first, second = (np.mean((chance - high) ** 2) for chance in (ours, theirs))
    told = f"In shadow its Brier score was {first:.3f} against the live model's {second:.3f}, on {len(high):,} records."
    return Verdict(False, f"It is clearly worse. {told}") if mean < -_STANDARD_ERRORS * error else Verdict(True, told)


def _end(connection: Connection, fishery: str, challenge: int, stage: Stage, detail: str, now: datetime) -> Stage:
    update_challenge(connection, challenge, stage, detail, ended_at=now)
    level = logging.ERROR if stage is Stage.FAILED else logging.INFO
    log.log(level, "Challenger %s. %s", stage, detail, extra={"action": "retrain", "fishery": fishery, "state": stage})
    return stage
