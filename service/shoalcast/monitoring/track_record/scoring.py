"""Scoring published forecasts as the logbooks arrive. Only the months that have changed are scored again."""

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

from shoalcast.advice.answers import day_start
from shoalcast.advice.archive.runs import Kind, Run, find_runs, read_inputs
from shoalcast.advice.archive.tables import runs
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.records import Records
from shoalcast.core.results import as_stored
from shoalcast.core.times import NEVER, day_number, to_date
from shoalcast.forecast.booster import READS
from shoalcast.forecast.evaluation.rivals import Asked, Rivals
from shoalcast.forecast.model import Model
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import load_model
from shoalcast.logbooks.readers.cells import comparable
from shoalcast.logbooks.sharing import shared
from shoalcast.logbooks.store import newest_import, read_records
from shoalcast.monitoring.findings import (
    Subject,
    monitoring_lock,
    read_mark,
    read_record,
    read_skill,
    store_finding,
    store_mark,
)
from shoalcast.monitoring.track_record.batches import release_if_pooled
from shoalcast.monitoring.track_record.figures import MAIN_LEAD, recent_skill, track_record, with_summary
from shoalcast.monitoring.track_record.pairs import (
    FORMAT,
    NEAR,
    PAIR,
    Pairs,
    Standing,
    look_up,
    month_mark,
    month_marks,
    read_months,
    standing_forecasts,
    store_months,
)
from shoalcast.ocean.opening import ocean_as_used
from shoalcast.project import Project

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
        alike = seen is not None and all(seen.get(key) == mark[key] for key in ("format", "per"))
        if marks != held or not (seen and alike) or (seen["model"] != champion.id and not hindcast):
            by_month = read_months(connection, fishery, hindcast) | scored
            pairs = np.concatenate([np.empty(0, PAIR), *(by_month[month] for month in months)])
            changed = min(map(day_number, {*scored, *held.keys() - marks.keys()}), default=NEVER)
            earlier = read_record(connection, fishery, subject) if alike else None
            record = track_record(pairs, earlier, changed, simulated=project.settings.is_simulated(fishery))
            found[subject] = as_stored(with_summary(record, mark["per"], hindcast=hindcast)) if record else None
            if not hindcast:
                skill = recent_skill(fishery, pairs, _promised(champion), read_skill(connection, fishery))
                found[Subject.SKILL] = as_stored(skill) if skill else None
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
    seen = {"model": champion.id, "run": run, "runs": count, "import": newest.id if newest and run else None}
    return seen | {"format": FORMAT, "per": champion.card.expected_per}


def _promised(version: registry.Version) -> float | None:
    """Where the card's score is an upper bound, the one with fields persisted is the fair promise."""
    tested = version.card.by_lead[MAIN_LEAD]
    return (tested.persistence or tested.scores)["brier_skill"]


@dataclass
class _Scorer:
    connection: Connection
    project: Project
    fishery: str

    def __post_init__(self) -> None:
        self._models: dict[int, tuple[Model, Rivals]] = {}
        self._trained_on: dict[int, str] = {}

    @cached_property
    def records(self) -> Records:
        """Every version, in date order."""
        records = read_records(self.connection, self.fishery)
        return records[np.argsort(records.day, kind="stable")]

    @cached_property
    def logbook(self) -> Records:
        """What the baselines may read, as opposed to what they are scored on. In date order."""
        return shared(self.records, self.project.settings.fishery_named(self.fishery).sharing).records

    @cached_property
    def _versions(self) -> dict[int, registry.Version]:
        return {version.id: version for version in registry.versions(self.connection, self.fishery)}

    def months(self, hindcast: bool) -> Iterator[tuple[date, list[Standing]]]:
        """A forecast that may have read some of a day's catches is no forecast of that day."""
        days, starts = np.unique(self.records.day, return_index=True)
        first_known = dict(zip(days.tolist(), np.minimum.reduceat(self.records.known_from, starts), strict=True))
        day_starts = cache(lambda day: day_start(self.project.settings, self.fishery, to_date(day)))
        standing = standing_forecasts(self.connection, self.fishery, hindcast, days.tolist(), day_starts)
        blind = (one for one in standing if one.day - one.lead < first_known[one.day])
        return ((month, list(group)) for month, group in groupby(blind, lambda one: to_date(one.day).replace(day=1)))

    def mark(self, standing: Sequence[Standing]) -> str:
        first, last = standing[0].day, standing[-1].day
        trained_on = [self._training_mark(key) for key in sorted({one.model_id for one in standing})]
        read = _dated(self.records, first, last), _dated(self.logbook, first - _BASELINE_DAYS, last + 1)
        told = repr([trained_on, [(one.day, one.run_id) for one in standing]])
        return month_mark(told.encode() + b"".join(map(_as_bytes, read)))

    def _training_mark(self, model_id: int) -> str:
        """Two baselines draw their grounds from the records up to the model's cut-off."""
        if model_id not in self._trained_on:
            until = day_number(self._versions[model_id].until)
            self._trained_on[model_id] = month_mark(_as_bytes(_dated(self.logbook, -NEVER, until)))
        return self._trained_on[model_id]

    def pairs(self, standing: Sequence[Standing]) -> Pairs:
        records, by_model = _dated(self.records, standing[0].day, standing[-1].day).current(), attrgetter("model_id")
        groups = groupby(sorted(standing, key=by_model), by_model)
        return np.concatenate([self._of_model(key, records, list(group)) for key, group in groups])

    @cached_property
    def _vessel_codes(self) -> dict[str, int]:
        """Every spelling of a name has one code, or one vessel could pass for several."""
        return {name: zlib.crc32(comparable(name).encode()) for name in set(self.records.vessel)}

    def _model(self, model_id: int) -> tuple[Model, Rivals]:
        if model_id not in self._models:
            model = load_model(self.connection, self._versions[model_id])
            self._models = {model_id: (model, Rivals(model, self.logbook))}
        return self._models[model_id]

    def _of_model(self, model_id: int, records: Records, standing: Sequence[Standing]) -> Pairs:
        model, rivals = self._model(model_id)
        cells = model.grid.locate_at_sea(records.lat, records.lon, model.sea)
        each = [np.flatnonzero((cells >= 0) & (records.day == one.day)) for one in standing]
        chosen, counts = np.concatenate(each), [len(places) for places in each]
        pairs, run_ids = np.zeros(len(chosen), PAIR), np.repeat([one.run_id for one in standing], counts)
        if not len(pairs):
            return pairs
        hauls, leads = records[chosen], np.repeat([one.lead for one in standing], counts)
        asked = Asked.of(model, hauls, cells[chosen], leads)
        pairs["day"], pairs["lead"], pairs["effort"] = hauls.day, leads, hauls.effort
        pairs["version"], pairs["base_rate"] = self._versions[model_id].version, model.climatology.base_rate
        pairs["high"], pairs["amount"] = asked.high, model.basis.target.amounts(hauls)
        pairs["vessel"], pairs["booster"] = [self._vessel_codes[name] for name in hauls.vessel], np.nan
        published = find_runs(self.connection, self.fishery, runs.c.id.in_(np.unique(run_ids).tolist()))
        baselines = {"climatology": rivals.climatology(asked), "recent_catches": rivals.recent_catches(asked)}
        if model.booster:
            baselines["booster"] = rivals.booster(asked, model.booster, self._ocean(published))
        for name, said in baselines.items():
            pairs[name], pairs[NEAR[name]] = said
        for run in published:
            mine = run_ids == run.id
            pairs[mine] = look_up(self.connection, run, pairs[mine], hauls[mine], asked.rows.cell[mine])
        return pairs

    def _ocean(self, published: Sequence[Run]) -> Ocean:
        """As the newest of these forecasts had it, which holds all that the others saw."""
        newest, since = max(published, key=attrgetter("forecast_id")), min(run.issue_date for run in published)
        used = read_inputs(self.connection, newest)["series"]
        return ocean_as_used(self.connection, newest.grid, {name: used[name] for name in used.keys() & READS}, since)


def _dated(records: Records, first: int, last: int) -> Records:
    return records[slice(*np.searchsorted(records.day, [first, last + 1]))]


def _as_bytes(records: Records) -> bytes:
    columns = vars(records).copy()
    return repr(columns.pop("vessel").tolist()).encode() + b"".join(column.tobytes() for column in columns.values())
