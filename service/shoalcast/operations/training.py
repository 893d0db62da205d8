"""Training a model version, and deciding whether it goes live."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection

from shoalcast.config.settings import FisherySettings
from shoalcast.core.arrays import Bools
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.records import Records
from shoalcast.core.results import as_stored
from shoalcast.core.times import day_number
from shoalcast.forecast.card import FieldSource, RegisteredCard
from shoalcast.forecast.evaluation.promotion import judge
from shoalcast.forecast.model import Model
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import load_model, replaced_variables
from shoalcast.forecast.registry.store import Action
from shoalcast.forecast.training import Options, train
from shoalcast.logbooks.sharing import shared
from shoalcast.logbooks.store import effort_is_timed, newest_import, read_records
from shoalcast.monitoring.drift.inputs import input_references
from shoalcast.monitoring.drift.reference import Reference, store_references
from shoalcast.ocean.fields.reading import origins_of
from shoalcast.ocean.opening import StoredOcean, open_ocean
from shoalcast.project import Project, fishery_lock


@dataclass(frozen=True)
class Candidate:
    model: Model
    card: RegisteredCard
    references: dict[str, Reference]
    """What its inputs were like, for the drift check."""
    stored: StoredOcean
    records: Records
    """As they may be shared."""


class TrainedModel(RegisteredCard):
    fishery: str
    version: int
    live: bool
    reason: str


def train_version(
    project: Project, fishery: str, now: datetime, author: str, *, until: date | None = None, **choices: Any
) -> TrainedModel:
    """`choices` are those of `forecast.training.Options`."""
    with project.db.read() as connection:
        candidate = fit_candidate(connection, project, fishery, now, until, choices)
        champion = registry.champion(connection, fishery)
        action, reason = _verdict(connection, candidate.model, champion, candidate.stored, candidate.records)
    with project.db.write(fishery_lock(fishery)) as connection:
        if registry.is_paused(connection, fishery):
            action, reason = None, f"Automatic promotion is paused since a rollback. The gate said: {reason}"
        elif registry.champion(connection, fishery) != champion:
            action, reason = None, "The live model changed during training."
        version = register_candidate(connection, fishery, candidate, now)
        if action:
            registry.promote(connection, version, action, reason, author, now)
    reason = " ".join(filter(None, [reason, candidate.card.fields_advice]))
    return TrainedModel(
        fishery=fishery, version=version.version, live=bool(action), reason=reason, **dict(candidate.card)
    )


def fit_candidate(
    connection: Connection, project: Project, fishery: str, now: datetime, until: date | None, choices: dict[str, Any]
) -> Candidate:
    settings, records = project.settings.fishery_named(fishery), read_records(connection, fishery)
    if (newest := newest_import(connection, fishery)) is None:
        raise ShoalcastError(f"'{fishery}' has no catch records. Run `shoalcast catch import {fishery} FILE`.")
    stored = open_ocean(connection, project, settings.region, stand_in=True)
    pooled, delay = shared(records, settings.sharing).records, settings.reporting_delay_days
    at_sea = stored.ocean.grid.locate_at_sea(records.lat, records.lon, stored.ocean.sea(day_number(now.date()))) >= 0

    def waiting_at(day: int) -> Bools:
        return at_sea & (pooled.known_from > np.maximum(records.known_from, day + delay))

    last_reported = day_number(now.date()) - delay
    released = pooled[~waiting_at(last_reported)]
    last_day = min(day_number(until) if until else int(released.day.max(initial=records.day.min())), last_reported)
    if until is None and waiting_at(last_day).sum() > len(released) / 2:  # As in a small fleet's first weeks.
        last_day = min(int(pooled.known_from.max()) - delay, last_reported)
    # Knots and trees would give a haul away as a map does, so one that is still waiting at the cut-off is left out.
    is_waiting, chosen = (
        waiting_at(last_day),
        _threshold(connection, settings, registry.champion(connection, fishery), choices),
    )
    options = Options(
        last_day,
        **chosen,
        effort_in_hours=effort_is_timed(connection, fishery),
        reporting_delay=delay,
        waiting=len(records[is_waiting & (records.day <= last_day)].current()),
    )
    model = train(stored.ocean, pooled[~is_waiting], options)
    card = RegisteredCard(
        **dict(model.card),
        sources={
            name: FieldSource(series=series.id, source=series.source, origins=origins_of(connection, series))
            for name, series in stored.series.items()
        },
        imports_through=newest.id,
        configured_threshold=_configured_threshold(settings),
        chosen_threshold={
            key: chosen[key] for key in chosen.keys() & {"quantile", "threshold"} if "per_effort" not in chosen
        },
        sharing=settings.sharing,
        simulated=project.settings.is_simulated(fishery),
    )
    return Candidate(model, card, input_references(connection, card, stored.series), stored, pooled)


def register_candidate(connection: Connection, fishery: str, candidate: Candidate, now: datetime) -> registry.Version:
    """The caller holds the fishery's lock."""
    version = registry.register(connection, fishery, as_stored(candidate.card), candidate.model.to_arrays(), now)
    store_references(connection, version.id, candidate.references)
    return version


def _configured_threshold(settings: FisherySettings) -> dict[str, float]:
    given = {"quantile": settings.quantile, "threshold": settings.threshold_kg}
    return {key: value for key, value in given.items() if value}


def _threshold(
    connection: Connection, settings: FisherySettings, champion: registry.Version | None, choices: dict[str, Any]
) -> dict[str, Any]:
    """The command line's threshold, else a newly configured one, else the champion's, so that maps stay comparable."""
    chosen = {key: value for key, value in choices.items() if value is not None}
    configured = _configured_threshold(settings)
    if chosen.keys() >= {"quantile", "threshold"}:
        raise ShoalcastError("Give --quantile or --threshold, not both.")
    if chosen.keys() & {"quantile", "threshold"}:
        return chosen
    if champion is None or configured != champion.card.configured_threshold:
        return chosen | configured
    if champion.card.learning:  # A quantile of its few hauls is not worth keeping.
        return chosen | champion.card.chosen_threshold
    # Not the card's, which may state a rate as the catch of a usual haul.
    target = load_model(connection, champion).basis.target
    return chosen | {"threshold": target.threshold, "per_effort": target.per_effort}


def _verdict(
    connection: Connection, model: Model, champion: registry.Version | None, stored: StoredOcean, records: Records
) -> tuple[Action | None, str]:
    if champion is None:
        untested = "It is still learning." if model.card.learning else "It beats NO baseline in forward tests."
        return Action.FIRST, "The first version goes live." + f" {untested}" * (not model.card.beats_baselines)
    if champion.card.learning and model.card.records >= champion.card.records:
        return Action.FIRST, "The live model was still learning, and this one has seen no fewer hauls."
    if replaced := replaced_variables(champion, stored.series):
        return Action.FIRST, f"The first version since {', '.join(replaced)} was loaded afresh."
    verdict = judge(model, load_model(connection, champion), stored.ocean, records)
    return Action.GATE if verdict.promote else None, verdict.reason
