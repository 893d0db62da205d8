"""A region's stored fields, opened for the models."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from shoalcast.config.settings import RegionSettings, VariableSettings
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.field import Period
from shoalcast.core.grid import Grid
from shoalcast.core.ocean import Ocean
from shoalcast.core.variables import DEPTH_DETAIL, DETAIL_FACTOR
from shoalcast.grids.reading import read_timeline
from shoalcast.grids.series import Series, series_in_use
from shoalcast.jobs.project import Project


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


def configured_series(connection: Connection, project: Project, region: str) -> dict[str, Series]:
    stored, found = series_in_use(connection, region), {}
    for name, variable, grid in kept_variables(project.settings.region_named(region)):
        if name in stored:
            refuse_changes(stored[name], variable, grid)
            found[name] = stored[name]
    return found


@dataclass(frozen=True)
class StoredOcean:
    ocean: Ocean
    series: dict[str, Series]
    """Only those that hold a field."""
    through: dict[str, int]
    """The id of each variable's newest field. Fields are only ever added, so these name all that was there."""
    how: Mapping[str, "Reading"]


def open_ocean(connection: Connection, project: Project, region: str, *, stand_in: bool = False) -> StoredOcean:
    """Usable while `connection` is open."""
    settings, series = project.settings.region_named(region), configured_series(connection, project, region)
    how = {
        name: Reading(variable.max_age_days, project.source(variable).has_forecast, variable.latency_days)
        for name, variable, _ in kept_variables(settings)
    }
    stored = read_ocean(connection, settings.grid, series, how, stand_in=stand_in)
    if not stored.series:
        raise ShoalcastError(f"Region '{region}' has no fields yet. Run `shoalcast ingest {region}`.")
    return stored


@dataclass(frozen=True)
class Reading:
    max_age: int
    has_forecast: bool
    latency: int
    through: int | None = None


def read_ocean(
    connection: Connection, grid: Grid, series: Mapping[str, Series], how: Mapping[str, Reading], *, stand_in: bool
) -> StoredOcean:
    timelines, static, through = {}, {}, {}
    for name, one in series.items():
        if (timeline := read_timeline(connection, one, **vars(how[name]))) is None:
            continue
        through[name] = int(timeline.ids[-1])
        if timeline.period is Period.STATIC:
            static[name] = timeline.load(timeline.ids[-1:]).reshape(one.grid.shape)
        else:
            timelines[name] = timeline
    return StoredOcean(Ocean(grid, timelines, static, stand_in), {name: series[name] for name in through}, through, how)
