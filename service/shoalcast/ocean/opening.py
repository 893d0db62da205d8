"""A region's stored fields, opened for the models."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from datetime import date
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from shoalcast.config.settings import RegionSettings, Settings, VariableSettings
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Period
from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.times import NEVER, day_number, to_date
from shoalcast.core.variables import DEPTH_DETAIL, DETAIL_FACTOR
from shoalcast.ocean.fields.series import Series, series_in_use, series_with_ids
from shoalcast.ocean.fields.timelines import StoredTimeline, read_timeline
from shoalcast.ocean.sources.choosing import source_of
from shoalcast.project import Project


def kept_variables(region: RegionSettings) -> Iterator[tuple[str, VariableSettings, Grid]]:
    """The configured variables and their grids, with the detailed depth that comes with `depth`."""
    for name, variable in region.variables.items():
        yield name, variable, region.grid
        if name == "depth":
            yield DEPTH_DETAIL, variable, region.grid.refined(DETAIL_FACTOR)


def refuse_changes(series: Series, variable: VariableSettings, grid: Grid) -> None:
    start_again = f"`shoalcast ingest {series.region} --replace` starts afresh; then retrain. Past runs are kept."
    if series.grid != grid:
        raise ShoalcastError(
            f"The bbox or resolution of '{series.region}' has changed since its fields were stored "
            f"(they are on {series.grid}). Change it back, or {start_again}"
        )
    if series.source != variable.source:
        raise ShoalcastError(
            f"'{series.variable}' was stored from ({series.source}) and is now set to ({variable.source}). If it is "
            f"the same data in another place, run `shoalcast ingest {series.region} --same-data`. If not, {start_again}"
        )


def configured_series(connection: Connection, settings: Settings, region: str) -> dict[str, Series]:
    stored, found = series_in_use(connection, region), {}
    for name, variable, grid in kept_variables(settings.region_named(region)):
        if name in stored:
            refuse_changes(stored[name], variable, grid)
            found[name] = stored[name]
    return found


@dataclass(frozen=True)
class Reading:
    max_age: int
    has_forecast: bool
    latency: int
    through: int | None = None


@dataclass(frozen=True)
class StoredOcean:
    ocean: Ocean
    series: dict[str, Series]
    """Only those that hold a field."""
    timelines: dict[str, StoredTimeline]
    """Of each of those, the static ones too."""
    how: Mapping[str, Reading]

    @cached_property
    def used(self) -> dict[str, dict[str, int]]:
        """Enough to see the fields again as they are now. They are only ever added, so the newest id names them all."""
        return {
            name: vars(self.how[name]) | {"id": series.id, "through": int(self.timelines[name].ids[-1])}
            for name, series in self.series.items()
        }


def open_ocean(
    connection: Connection, project: Project, region: str, *, stand_in: bool = False, since: date | None = None
) -> StoredOcean:
    """Usable while `connection` is open, for dates from `since` on."""
    settings, series = project.settings.region_named(region), configured_series(connection, project.settings, region)
    how = {
        name: Reading(variable.max_age_days, source_of(project, variable).has_forecast, variable.latency_days)
        for name, variable, _ in kept_variables(settings)
    }
    stored = _read(connection, settings.grid, series, how, stand_in, since)
    if not stored.series:
        raise ShoalcastError(f"Region '{region}' has no fields yet. Run `shoalcast ingest {region}`.")
    return stored


def ocean_as_used(connection: Connection, grid: Grid, used: Mapping[str, Any], since: date) -> Ocean:
    series = series_with_ids(connection, [one["id"] for one in used.values()])
    how = {name: Reading(*(one[key.name] for key in fields(Reading))) for name, one in used.items()}
    return _read(connection, grid, series, how, False, since).ocean


def _read(
    connection: Connection,
    grid: Grid,
    series: Mapping[str, Series],
    how: Mapping[str, Reading],
    stand_in: bool,
    since: date | None,
) -> StoredOcean:
    timelines = {
        name: timeline
        for name, one in series.items()
        if (timeline := read_timeline(connection, one, **vars(how[name]), since=since))
    }
    static = {
        name: timeline.load(timeline.ids[-1:]).reshape(series[name].grid.shape)
        for name, timeline in timelines.items()
        if timeline.period is Period.STATIC
    }

    def reopen(day: int) -> Ocean:
        # Held to the same fields, in case more have arrived meanwhile.
        same = {name: replace(how[name], through=int(timeline.ids[-1])) for name, timeline in timelines.items()}
        return _read(connection, grid, held, same, stand_in, to_date(day)).ocean

    held, changing = {name: series[name] for name in timelines}, {k: v for k, v in timelines.items() if k not in static}
    ocean = Ocean(grid, changing, static, stand_in, day_number(since) if since else -NEVER, reopen if since else None)
    return StoredOcean(ocean, held, timelines, how)
