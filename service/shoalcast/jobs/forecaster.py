"""A stored model joined to a fishery's fields and records."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from shoalcast import registry
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.outlook import Outlook
from shoalcast.core.records import Records
from shoalcast.core.times import LEADS, day_number, to_date
from shoalcast.core.variables import DEPTH_DETAIL
from shoalcast.forecast.model import Model
from shoalcast.forecast.recall import Checkpoints
from shoalcast.grids.reading import describe_fields
from shoalcast.jobs.drift_inputs import fault_flags
from shoalcast.jobs.freshness import Input, assess, input_flags
from shoalcast.jobs.ocean import StoredOcean, open_ocean
from shoalcast.jobs.project import Project
from shoalcast.observations.store import newest_import, read_records
from shoalcast.products.forecasts import MAIN_BANDS, Forecast
from shoalcast.products.reasons import pooled_only

SIMULATED = "SIMULATED data. Not for fishing or navigation."


def load_model(connection: Connection, version: registry.Version) -> Model:
    return Model.from_arrays(version.card, registry.arrays_of(connection, version))


def replaced_variables(version: registry.Version, stored: StoredOcean) -> list[str]:
    """Those whose grid or source has changed since the model was trained."""
    trained_on = version.card["sources"]
    return [name for name, now in stored.series.items() if trained_on.get(name, {}).get("series", now.id) != now.id]


def refuse_replaced(version: registry.Version, stored: StoredOcean) -> None:
    if replaced := replaced_variables(version, stored):
        raise ShoalcastError(
            f"Model {version.version} was trained before {', '.join(replaced)} changed grid or source. "
            f"Run `shoalcast train {version.fishery}`."
        )


def outlooks(
    model: Model, ocean: Ocean, records: Records, dates: Sequence[date], checkpoints: Checkpoints | None = None
) -> Iterator[Outlook]:
    """Every sea cell at every lead, for each issue date; shaped (leads, rows, columns)."""
    cells = np.flatnonzero(model.sea)
    issue, lead, cell = (
        axis.ravel() for axis in np.meshgrid([day_number(day) for day in dates], LEADS, cells, indexing="ij")
    )
    flat = model.predict(ocean, records, Rows(cell, issue + lead, issue), explain=True, checkpoints=checkpoints)

    def as_map(values: NDArray[Any], place: int) -> NDArray[Any]:
        shape = (len(LEADS), *model.grid.shape)
        layers = np.zeros(shape, bool) if values.dtype == bool else np.full(shape, np.nan, np.float32)
        layers.reshape(len(LEADS), -1)[:, cells] = values.reshape(len(dates), len(LEADS), -1)[place]
        return layers

    for place in range(len(dates)):
        reasons = {name: as_map(push, place) for name, push in flat.reasons.items()}
        reasons = pooled_only(reasons, model.grid, records, day_number(dates[place]))
        yield Outlook(**{band: as_map(getattr(flat, band), place) for band in MAIN_BANDS}, reasons=reasons)


@dataclass(frozen=True)
class Forecaster:
    """Usable while `connection`, which holds the fishery's lock, is open."""

    connection: Connection
    project: Project
    version: registry.Version

    @cached_property
    def stored(self) -> StoredOcean:
        region = self.project.settings.fishery_named(self.version.fishery).region
        stored = open_ocean(self.connection, self.project, region)
        refuse_replaced(self.version, stored)
        return stored

    def inputs(self, issue_date: date) -> dict[str, Input]:
        """The state of each changing variable that the model reads."""
        configured, ocean = self.project.settings.region_of(self.version.fishery).variables, self.stored.ocean
        return {
            name: assess(self.connection, ocean.timelines.get(name), configured[name], issue_date)
            if name in configured
            else Input(fault="is no longer configured", too_old=True)
            for name in self.version.card["variables"]
            if name not in ocean.static
        }

    def forecasts(self, days: Mapping[date, Mapping[str, Input]]) -> Iterator[Forecast]:
        """One for each issue date, given its inputs."""
        faults = fault_flags(self.connection, self.version, self.stored.series, days)
        flags = {day: faults[day] | input_flags(inputs) | self._standing_flags() for day, inputs in days.items()}
        model, ocean = load_model(self.connection, self.version), self.stored.ocean
        newest = newest_import(self.connection, self.version.fishery)
        records = read_records(self.connection, self.version.fishery)
        water = np.isfinite(ocean.static[DEPTH_DETAIL]) if DEPTH_DETAIL in ocean.static else None
        for (day, inputs), outlook in zip(days.items(), self._outlooks(model, records, list(days)), strict=True):
            known = records.day[records.known_from <= day_number(day)]
            used = {
                "variables": {name: entry.as_json() for name, entry in inputs.items()},
                "newest_catch": str(to_date(known.max())) if len(known) else None,
                "imports_through": newest.id if newest else 0,
                "series": self._series_used(),
            }
            if outlook.unfamiliar.any():
                share = outlook.unfamiliar[:, model.sea].mean()
                flags[day]["unfamiliar"] = f"{max(share, 0.01):.0%} of the sea is unlike the waters in the logbook."
            yield Forecast(self.version.id, model.grid, outlook, used, flags[day], self._about(inputs), water)

    def _outlooks(self, model: Model, records: Records, dates: Sequence[date]) -> Iterator[Outlook]:
        return outlooks(model, self.stored.ocean, records, dates, registry.Checkpoints(self.connection, self.version))

    def _series_used(self) -> dict[str, dict[str, int]]:
        """All that a replay needs to see the fields as they were."""
        return {
            name: vars(self.stored.how[name]) | {"id": series.id, "through": self.stored.through[name]}
            for name, series in self.stored.series.items()
        }

    def _standing_flags(self) -> dict[str, str]:
        flags = {"simulated": SIMULATED} if self.project.settings.is_simulated(self.version.fishery) else {}
        if not self.version.card["beats_baselines"]:
            flags["unproven"] = "The model did not beat its baselines in forward tests."
        return flags

    def _about(self, inputs: Mapping[str, Input]) -> dict[str, Any]:
        settings, card, fishery = self.project.settings, self.version.card, self.version.fishery
        credits = (self.project.source(variable).credit for variable in settings.region_of(fishery).variables.values())
        return {
            "species": settings.fishery_named(fishery).species or fishery,
            "model_version": self.version.version,
            "threshold": card["threshold"],
            "threshold_unit": card["threshold_unit"],
            "credit": " ".join(dict.fromkeys(filter(None, (*credits, *self._dois(inputs))))),
        }

    def _dois(self, inputs: Mapping[str, Input]) -> list[str]:
        """Copernicus asks that each product be cited."""
        if not any(
            variable.copernicus for variable in self.project.settings.region_of(self.version.fishery).variables.values()
        ):
            return []
        from shoalcast.sources.copernicus.listing import doi_of

        used = [field for entry in inputs.values() for field in entry.fields]
        used += [self.stored.through[name] for name in self.stored.ocean.static]
        dois = {doi_of(field.origin) for field in describe_fields(self.connection, used)}
        return [f"doi:{doi}" for doi in sorted(filter(None, dois))]
