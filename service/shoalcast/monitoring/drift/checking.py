"""The daily drift check, and its replay over past years."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select

from shoalcast.advice.archive.forecasts import read_outlook
from shoalcast.advice.archive.runs import standing_runs
from shoalcast.advice.archive.tables import runs
from shoalcast.core.arrays import Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Period
from shoalcast.core.known_ocean import Rows
from shoalcast.core.results import as_stored
from shoalcast.core.times import MAX_DAYS, day_number, day_of_year, to_date
from shoalcast.forecast.layers import or_blank
from shoalcast.forecast.model import Model
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import load_model
from shoalcast.logbooks.sharing import shared_logbook
from shoalcast.monitoring.drift import report
from shoalcast.monitoring.drift.days import Day, read_days, store_days, walk
from shoalcast.monitoring.drift.inputs import readings_of, state_before, training_span
from shoalcast.monitoring.drift.readings import Reading
from shoalcast.monitoring.drift.reference import (
    FEWEST_READINGS,
    PREDICTIONS,
    Reference,
    read_references,
    store_references,
)
from shoalcast.monitoring.findings import Subject, monitoring_lock, read_mark, store_finding
from shoalcast.monitoring.results import DriftReplay, DriftState, KeyedDrift
from shoalcast.ocean.fields.reading import field_on
from shoalcast.ocean.fields.series import Series
from shoalcast.ocean.opening import configured_series, open_ocean
from shoalcast.ocean.tables import fields
from shoalcast.project import Project

_WARM_UP = timedelta(90)
_MAP_CELLS, _MAP_EVERY_DAYS, _MAP_LEAD = 64, 7, 1


def check_drift(project: Project, fishery: str, now: datetime) -> None:
    """Works through the days that new fields or runs have touched, and does nothing if there are none."""
    today = now.date()
    with project.db.read() as connection:
        if (version := registry.champion(connection, fishery)) is None:
            return
        check, seen = _Check(connection, project, version), read_mark(connection, fishery, Subject.DRIFT)
        if (mark := check.mark(today)) == seen:
            return
        if seen and seen["series"] == mark["series"]:
            before = state_before(connection, fishery, check.first_touched(seen, today))
        else:
            before = Day(day_number(today - _WARM_UP))
        days = check.days(before, today)
        month = read_days(connection, fishery, today - timedelta(report.RECENT_DAYS), to_date(before.day))
        problems = report.refusals(fishery, days[-1], mark["problems"])
        found = [*report.concerns_on(fishery, days[-1]), *problems]
        result = KeyedDrift(**dict(check.state(month + days, today)), concerns=found)
    with project.db.write(monitoring_lock(fishery)) as connection:
        if read_mark(connection, fishery, Subject.DRIFT) == seen:
            store_references(connection, version.id, check.references)
            store_days(connection, fishery, days)
            store_finding(connection, fishery, Subject.DRIFT, mark, as_stored(result))


def replay_drift(project: Project, fishery: str, start: date | None, end: date | None, now: datetime) -> DriftReplay:
    """What the daily check would have said with the live model. Nothing is stored."""
    project.settings.fishery_named(fishery)
    with project.db.read() as connection:
        version = registry.champion(connection, fishery) or registry.find(connection, fishery)
        start, end = start or version.until + timedelta(1), min(end or date.max, now.date())
        if not 0 <= (end - start).days < MAX_DAYS:
            raise ShoalcastError(f"Give a --from before --to and today, and at most {MAX_DAYS:,} days between them.")
        check = _Check(connection, project, version)
        days = check.days(Day(day_number(start - _WARM_UP)), end)[_WARM_UP.days - 1 :]
        if not (years := list(report.by_year(days, check.references, check.due(now.date())))):
            raise ShoalcastError(f"There are no fields from {start} to {end}. Run `shoalcast ingest` for those dates.")
        episodes = report.episodes(fishery, days)
        return DriftReplay(**dict(check.state(days, now.date())), start=start, years=years, episodes=episodes)


@dataclass
class _Check:
    connection: Connection
    project: Project
    version: registry.Version
    references: dict[str, Reference] = field(default_factory=dict)

    @cached_property
    def series(self) -> dict[str, Series]:
        """The model's own: fields from a source that has since replaced one cannot be compared."""
        region = self.project.settings.fishery_named(self.version.fishery).region
        card, held = self.version.card, configured_series(self.connection, self.project.settings, region)
        return {
            name: one for name, one in held.items() if name in card.variables and card.sources[name].series == one.id
        }

    @cached_property
    def model(self) -> Model:
        return load_model(self.connection, self.version)

    def mark(self, today: date) -> dict[str, Any]:
        return {
            "today": str(today),
            "model": self.version.id,
            "series": sorted(one.id for one in self.series.values()),
            "field": self.connection.scalar(select(func.max(fields.c.id)).where(self._ours)) or 0,
            "run": self.connection.scalar(select(func.max(runs.c.id)).where(runs.c.fishery == self.version.fishery)),
            "problems": {name: one.last_fetch.get("problems", []) for name, one in self.series.items()},
        }

    @property
    def _ours(self) -> ColumnElement[bool]:
        return fields.c.series_id.in_([one.id for one in self.series.values()])

    def first_touched(self, seen: Mapping[str, Any], today: date) -> date:
        """A revision of something over a year old changes nothing that is current."""
        dated = fields.c.period.in_([Period.DAY, Period.MONTH])
        new_fields = select(func.min(fields.c.day)).where(self._ours, dated, fields.c.id > seen["field"])
        new_runs = select(func.min(runs.c.issue_date)).where(
            runs.c.fishery == self.version.fishery, runs.c.id > (seen["run"] or 0)
        )
        touched = [today, date.fromisoformat(seen["today"]), *map(self.connection.scalar, (new_fields, new_runs))]
        return max(min(filter(None, touched)), today - timedelta(366))

    def days(self, before: Day, last: date) -> list[Day]:
        stored, first = read_references(self.connection, self.version.id), to_date(before.day + 1)
        self.references = {name: one for name, one in stored.items() if name in (*self.series, PREDICTIONS)}
        readings = {
            name: readings_of(self.connection, one, first, last) for name, one in self.series.items() if name in stored
        }
        maps, unfamiliar = self._maps(first, last)
        if maps and PREDICTIONS not in stored and len(usual := self._maps_in_training()) >= FEWEST_READINGS:
            self.references[PREDICTIONS] = Reference.fit(usual)
        if PREDICTIONS in self.references:
            readings[PREDICTIONS] = maps
        return list(
            walk(before, day_number(last), readings, self.references, day_number(self.version.until), unfamiliar)
        )

    def due(self, today: date) -> dict[str, int]:
        variables = self.project.settings.region_of(self.version.fishery).variables
        samples = {name: field_on(self.connection, one, self.version.until) for name, one in self.series.items()}
        return {
            name: day_number(today) - variables[name].latency_days
            for name, sample in samples.items()
            if sample is None or sample.period == Period.DAY
        }

    def state(self, days: list[Day], today: date) -> DriftState:
        simulated = self.project.settings.is_simulated(self.version.fishery)
        return report.drift_state(self.version, days, self.references, self.due(today), simulated)

    @cached_property
    def _cells(self) -> Ints:
        """Spread evenly over the waters that the model knows."""
        known = np.flatnonzero(self.model.sea.ravel() & self.model.familiarity.places)
        return known[np.unique(np.linspace(0, len(known) - 1, _MAP_CELLS).astype(int))]

    def _maps(self, first: date, last: date) -> tuple[list[Reading], dict[int, float]]:
        """The mean of each of this model's maps for tomorrow, and every run's share of unfamiliar sea."""
        readings, unfamiliar = [], {}
        for run in reversed(
            standing_runs(self.connection, self.version.fishery, runs.c.issue_date.between(first, last))
        ):
            outlook, day = read_outlook(self.connection, run.forecast_id, [_MAP_LEAD]), day_number(run.issue_date)
            strange = or_blank(outlook, "unfamiliar") > 0
            unfamiliar[day] = float(strange[np.isfinite(outlook["probability"])].mean(dtype=np.float32))
            if run.about["model_version"] == self.version.version:
                readings.append(Reading(day, float(outlook["probability"].ravel()[self._cells].mean())))
        return readings, unfamiliar

    def _maps_in_training(self) -> list[Reading]:
        first, last = map(day_number, training_span(self.version.card))
        days = np.arange(first, last, _MAP_EVERY_DAYS)
        days = days[self.model.familiarity.days[day_of_year(days) - 1]]
        settings = self.project.settings.fishery_named(self.version.fishery)
        ocean = open_ocean(self.connection, self.project, settings.region, stand_in=True).ocean
        issue, cell = (axis.ravel() for axis in np.meshgrid(days, self._cells, indexing="ij"))
        records = shared_logbook(self.connection, self.version.fishery, settings.sharing).records
        chance = self.model.reconstruct(ocean, records, Rows(cell, issue + _MAP_LEAD, issue))["probability"]
        means = chance.reshape(len(days), len(self._cells)).mean(axis=1)
        return [Reading(day, mean) for day, mean in zip(days.tolist(), means.tolist(), strict=True)]
