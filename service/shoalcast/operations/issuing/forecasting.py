"""A stored model joined to a fishery's fields and records."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property, partial
from typing import Any

import numpy as np
from sqlalchemy import Connection

from shoalcast.advice.archive.forecasts import Forecast
from shoalcast.advice.freshness import Input, assess, input_flags
from shoalcast.advice.publishing import Publisher
from shoalcast.advice.reasons import Explain
from shoalcast.advice.replay import explain
from shoalcast.config.settings import FisherySettings, VariableSettings
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.records import SharedLogbook
from shoalcast.core.times import LEADS, day_number, to_date
from shoalcast.core.variables import DEPTH_DETAIL
from shoalcast.forecast.daily_maps import Maps, daily_maps
from shoalcast.forecast.features.currents import with_speed
from shoalcast.forecast.model import Model
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.loading import load_model, refuse_replaced
from shoalcast.logbooks.sharing import shared_logbook
from shoalcast.logbooks.store import newest_import
from shoalcast.monitoring.drift.inputs import fault_flags
from shoalcast.ocean.opening import StoredOcean, open_ocean
from shoalcast.ocean.sources.choosing import source_of
from shoalcast.project import Project

SIMULATED = "SIMULATED data. Not for fishing or navigation."
_LOOK_BACK = timedelta(64)
"""Far enough for the drift check and the memory's checkpoints, on a usual day."""


@dataclass(frozen=True)
class Forecaster:
    """Usable while `connection`, which holds the fishery's lock, is open."""

    connection: Connection
    project: Project
    version: registry.Version
    first_issue: date

    @property
    def _fishery(self) -> FisherySettings:
        return self.project.settings.fishery_named(self.version.fishery)

    @property
    def _variables(self) -> Mapping[str, VariableSettings]:
        return self.project.settings.region_of(self.version.fishery).variables

    @cached_property
    def model(self) -> Model:
        return load_model(self.connection, self.version)

    @cached_property
    def stored(self) -> StoredOcean:
        stored = open_ocean(self.connection, self.project, self._fishery.region, since=self.first_issue - _LOOK_BACK)
        refuse_replaced(self.version, stored.series)
        return stored

    @cached_property
    def ocean(self) -> Ocean:
        return with_speed(self.stored.ocean)

    def inputs(self, issue_date: date) -> dict[str, Input]:
        """The state of each changing variable that the model reads."""
        return {
            name: assess(self.stored.timelines.get(name), self._variables[name], issue_date)
            if name in self._variables
            else Input(fault="is no longer configured", too_old=True)
            for name in self.version.card.variables
            if name not in self.ocean.static
        }

    def forecasts(self, days: Mapping[date, Mapping[str, Input]]) -> Iterator[Forecast]:
        """One for each issue date, given its inputs."""
        faults, standing = fault_flags(self.connection, self.version, self.stored, days), self._standing_flags()
        flags = {day: faults[day] | input_flags(inputs) | standing for day, inputs in days.items()}
        model, static = self.model, self.ocean.static
        newest = newest_import(self.connection, self.version.fishery)
        logbook = shared_logbook(self.connection, self.version.fishery, self._fishery.sharing)
        water = np.isfinite(static[DEPTH_DETAIL]) if DEPTH_DETAIL in static else None
        maps = self._maps(logbook, [day_number(day) for day in days])
        for (day, inputs), (outlook, notes, recent_hauls) in zip(days.items(), maps, strict=True):
            known = logbook.records.day[logbook.records.known_from <= day_number(day)]
            used = {
                "variables": {name: entry.model_dump(mode="json") for name, entry in inputs.items()},
                "newest_catch": str(to_date(known.max())) if len(known) else None,
                "imports_through": newest.id if newest else 0,
                "series": self.stored.used,
                "sharing": self._fishery.sharing,
            }
            if count := np.count_nonzero(outlook["unfamiliar"] > 0):
                share = count / (len(LEADS) * np.count_nonzero(model.sea))
                flags[day]["unfamiliar"] = f"{max(share, 0.01):.0%} of the sea is unlike the waters in the logbook."
            about = self._about(inputs)
            yield Forecast(self.version.id, model.grid, outlook, used, flags[day], about, water, notes, recent_hauls)

    def publisher(self, now: datetime) -> Publisher:
        settings = self.project.settings.fishery_named(fishery := self.version.fishery)
        return Publisher(self.connection, fishery, settings.season, bool(settings.day_starts), now)

    def explainer(self, issue_date: date) -> Explain:
        return partial(explain, self.model, self.ocean, issue_date)

    def _maps(self, logbook: SharedLogbook, issues: Sequence[int]) -> Iterator[Maps]:
        return daily_maps(self.model, self.ocean, logbook, issues, registry.Checkpoints(self.connection, self.version))

    def _standing_flags(self) -> dict[str, str]:
        flags = {"simulated": SIMULATED} if self.project.settings.is_simulated(self.version.fishery) else {}
        if self.version.card.learning:
            flags["learning"] = f"Still learning: the model was trained on only {self.version.card.records} hauls."
        elif not self.version.card.beats_baselines:
            flags["unproven"] = "The model did not beat its baselines in forward tests."
        return flags

    def _about(self, inputs: Mapping[str, Input]) -> dict[str, Any]:
        card, fishery = self.version.card, self.version.fishery
        credits = (source_of(self.project, variable).credit for variable in self._variables.values())
        return {
            "species": self._fishery.species or fishery,
            "model_version": self.version.version,
            "threshold": card.threshold,
            "threshold_unit": card.threshold_unit,
            "expected_per": self.model.basis.target.per,
            "credit": " ".join(dict.fromkeys(filter(None, (*credits, *self._dois(inputs))))),
        }

    def _dois(self, inputs: Mapping[str, Input]) -> list[str]:
        """Copernicus asks that each product be cited."""
        if not any(variable.copernicus for variable in self._variables.values()):
            return []
        from shoalcast.ocean.sources.copernicus.listing import doi_of

        timelines = self.stored.timelines
        used = {name: np.searchsorted(timelines[name].ids, one.fields) for name, one in inputs.items() if one.fields}
        origins = {timelines[name].origins[place][0] for name, places in used.items() for place in places}
        origins |= {timelines[name].origins[-1][0] for name in self.ocean.static}
        return [f"doi:{doi}" for doi in sorted({*filter(None, map(doi_of, origins))})]
