"""Scoring published forecasts as the logbooks arrive. Only the months that have changed are scored again."""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from sqlalchemy import Connection, func, select

from shoalcast import registry
from shoalcast.core.ocean import Rows
from shoalcast.core.records import Records
from shoalcast.core.times import NEVER, day_number, to_date
from shoalcast.db.tables.archive import runs
from shoalcast.forecast.baselines import recent_catches
from shoalcast.forecast.model import Model
from shoalcast.jobs.forecasts.forecaster import load_model
from shoalcast.jobs.products.advice import day_start
from shoalcast.jobs.project import Project
from shoalcast.monitoring.findings import (
    Subject,
    monitoring_lock,
    read_mark,
    read_result,
    read_skill,
    store_finding,
    store_mark,
)
from shoalcast.monitoring.pairs import (
    PAIR,
    Pairs,
    Standing,
    look_up,
    month_marks,
    read_months,
    standing_forecasts,
    store_months,
)
from shoalcast.monitoring.pooling import release_if_pooled
from shoalcast.monitoring.track_record import MAIN_LEAD, recent_skill, track_record
from shoalcast.observations.cells import comparable
from shoalcast.observations.store import newest_import, read_records
from shoalcast.products.runs import Kind, find_runs

_BASELINE_DAYS = 60
"""The recent-catch baseline reads no record that is older than this on the fishing day."""


def update_track_record(project: Project, fishery: str) -> None:
    for hindcast in (False, True):
        _update(project, fishery, hindcast)


def _update(project: Project, fishery: str, hindcast: bool) -> None:
    subject, pairs, found = Subject.HINDCASTS if hindcast else Subject.ISSUED, None, {}
    with project.db.read() as connection:
        champion, seen = registry.champion(connection, fishery), read_mark(connection, fishery, subject)
        if champion is None or (mark := _mark(connection, champion, hindcast)) == seen:
            return
        scorer = _Scorer(connection, project, fishery)
        months, held = dict(scorer.months(hindcast)), month_marks(connection, fishery, hindcast)
        marks = {month: scorer.mark(standing) for month, standing in months.items()}
        scored = {month: scorer.pairs(months[month]) for month in months if marks[month] != held.get(month)}
        if marks != held or not seen or (seen["model"] != champion.id and not hindcast):
            by_month = read_months(connection, fishery, hindcast) | scored
            pairs = np.concatenate([np.empty(0, PAIR), *(by_month[month] for month in months)])
            changed = min(map(day_number, {*scored, *held.keys() - marks.keys()}), default=NEVER)
            report = track_record(pairs, read_result(connection, fishery, subject), changed)
            found[subject] = report and {"simulated": project.settings.is_simulated(fishery)} | report
            if not hindcast:
                earlier = read_skill(connection, fishery)
                found[Subject.SKILL] = recent_skill(fishery, pairs, _promised(champion), earlier)
    with project.db.write(monitoring_lock(fishery)) as connection:
        if read_mark(connection, fishery, subject) != seen:
            return
        store_months(connection, fishery, hindcast, marks, scored)
        store_mark(connection, fishery, subject, mark)
        for part, result in found.items():
            store_finding(connection, fishery, part, mark, result)
        if pairs is not None:
            release_if_pooled(connection, fishery, hindcast, pairs, found)


def _mark(connection: Connection, champion: registry.Version, hindcast: bool) -> dict[str, Any]:
    mine = (runs.c.fishery == champion.fishery, runs.c.kind == (Kind.HINDCAST if hindcast else Kind.ISSUED))
    newest = newest_import(connection, champion.fishery)
    # The count changes when retention deletes older runs.
    run, count = connection.execute(select(func.max(runs.c.id), func.count()).where(*mine)).one()
    return {"model": champion.id, "run": run, "runs": count, "import": newest.id if newest and run else None}


def _promised(version: registry.Version) -> float | None:
    """Where the card's score is an upper bound, the one with fields persisted is the fair promise."""
    tested = version.card["by_lead"][MAIN_LEAD]
    skill: float | None = tested.get("persistence", tested["scores"])["brier_skill"]
    return skill


@dataclass
class _Scorer:
    connection: Connection
    project: Project
    fishery: str

    def __post_init__(self) -> None:
        self._models: dict[int, tuple[int, Model]] = {}

    @cached_property
    def records(self) -> Records:
        """Every version, in date order."""
        records = read_records(self.connection, self.fishery)
        return records[np.argsort(records.day, kind="stable")]

    def months(self, hindcast: bool) -> Iterator[tuple[date, list[Standing]]]:
        """A forecast that may have read some of a day's catches is no forecast of that day."""
        days, starts = np.unique(self.records.day, return_index=True)
        first_known = dict(zip(days.tolist(), np.minimum.reduceat(self.records.known_from, starts), strict=True))
        day_starts = cache(lambda day: day_start(self.project, self.fishery, to_date(day)))
        standing = standing_forecasts(self.connection, self.fishery, hindcast, days.tolist(), day_starts)
        blind = (one for one in standing if one.day - one.lead < first_known[one.day])
        return ((month, list(group)) for month, group in groupby(blind, lambda one: to_date(one.day).replace(day=1)))

    def _behind(self, standing: Sequence[Standing]) -> Records:
        span = [standing[0].day - _BASELINE_DAYS, standing[-1].day + 2]
        return self.records[slice(*np.searchsorted(self.records.day, span))]

    def mark(self, standing: Sequence[Standing]) -> str:
        columns = vars(self._behind(standing)).copy()
        told = repr([columns.pop("vessel").tolist(), [(one.day, one.run_id) for one in standing]])
        return hashlib.sha256(told.encode() + b"".join(column.tobytes() for column in columns.values())).hexdigest()

    def pairs(self, standing: Sequence[Standing]) -> Pairs:
        records, by_model = self._behind(standing), attrgetter("model_id")
        groups = groupby(sorted(standing, key=by_model), by_model)
        return np.concatenate([self._of_model(*self._model(key), records, list(group)) for key, group in groups])

    @cached_property
    def _vessel_codes(self) -> dict[str, int]:
        """Every spelling of a name has one code, or one vessel could pass for several."""
        return {name: zlib.crc32(comparable(name).encode()) for name in set(self.records.vessel)}

    def _model(self, model_id: int) -> tuple[int, Model]:
        if model_id not in self._models:
            version = next(one for one in registry.versions(self.connection, self.fishery) if one.id == model_id)
            self._models = {model_id: (version.version, load_model(self.connection, version))}
        return self._models[model_id]

    def _of_model(self, version: int, model: Model, records: Records, standing: Sequence[Standing]) -> Pairs:
        cells, high = model.grid.locate_at_sea(records.lat, records.lon, model.sea), model.is_high(records)
        usable = (cells >= 0) & (records.known_until == NEVER)
        each = [np.flatnonzero(usable & (records.day == one.day)) for one in standing]
        chosen, counts = np.concatenate(each), [len(places) for places in each]
        pairs, run_ids = np.zeros(len(chosen), PAIR), np.repeat([one.run_id for one in standing], counts)
        pairs["day"], pairs["lead"] = records.day[chosen], np.repeat([one.lead for one in standing], counts)
        pairs["version"], pairs["base_rate"] = version, model.climatology.base_rate
        pairs["high"], pairs["effort"] = high[chosen], records.effort[chosen]
        pairs["vessel"] = [self._vessel_codes[name] for name in records.vessel[chosen]]
        rows = Rows(cells[chosen], records.day[chosen], records.day[chosen] - pairs["lead"])
        pairs["recent_catches"] = recent_catches(model.grid, records, high, rows, model.climatology.base_rate)
        for run in find_runs(self.connection, self.fishery, runs.c.id.in_(np.unique(run_ids).tolist())):
            mine = run_ids == run.id
            pairs[mine] = look_up(self.connection, run, pairs[mine], rows.cell[mine])
        return pairs
