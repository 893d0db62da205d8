"""What a map shows: the forecast, the ocean, the coast and the areas under rules."""

from datetime import date, datetime
from threading import Lock
from typing import Annotated, Any, Literal

import numpy as np
from cachetools import LRUCache, cached
from pydantic import Field, create_model
from sqlalchemy import Connection, Row

from shoalcast.advice.answers import Asked, DayAdvice, choose, day_heading
from shoalcast.advice.archive.forecasts import read_forecast
from shoalcast.advice.archive.runs import Run, read_inputs
from shoalcast.advice.backdrop import land_outline, sketch
from shoalcast.advice.history import nested_lists
from shoalcast.advice.rules.listing import Areas, as_features
from shoalcast.advice.rules.rulebook import dates_of, in_force, read_rulebook
from shoalcast.advice.sheets import read_layers
from shoalcast.core.arrays import Floats
from shoalcast.core.errors import NotFoundError, suggest
from shoalcast.core.field import Period
from shoalcast.core.grid import Grid
from shoalcast.core.results import Result
from shoalcast.core.shapes import Outline
from shoalcast.core.times import day_number, to_date
from shoalcast.core.variables import DEPTH_DETAIL, DETAIL_FACTOR, variable_named
from shoalcast.forecast.layers import LAYERS, SHOWN, Layer, Scale
from shoalcast.ocean.fields.series import series_with_ids
from shoalcast.ocean.fields.timelines import read_timeline
from shoalcast.project import Project

_DIGITS = 4
_KEPT = 8

Rows = Annotated[list[list[float | None]], Field(description="From south to north, each from west to east.")]
Basis = Literal["analysis", "forecast", "climatology", "static", "missing"]
_BANDS: dict[str, Any] = {name: (Rows | None, Field(None, description=one.meaning)) for name, one in SHOWN.items()}
Bands = create_model("Bands", __base__=Result, **_BANDS)


class Legend(Result):
    name: str
    label: str = Field(description="Empty for a layer that the map does not offer.")
    title: str
    meaning: str
    unit: str
    scale: Scale


class DayLayers(DayAdvice):
    """Values are null on land and in closed water. A layer that the run lacks is null."""

    grid: Grid
    layers: Bands  # type: ignore[valid-type]
    legends: list[Legend] = Field(description="One for each layer that the run has.")
    closed: list[list[int]]


class VariableLabel(Result):
    name: str
    label: str
    units: str


class OceanLayer(DayAdvice):
    variable: VariableLabel
    basis: Basis
    field_date: date | None = Field(description="Before the valid date where the last known field persists.")
    grid: Grid
    values: Rows


def label_of(variable: str) -> VariableLabel:
    return VariableLabel(**vars(variable_named(variable)))


def layers(project: Project, fishery: str, now: datetime, asked: Asked) -> DayLayers:
    with project.db.read() as connection:
        run, lead = choose(connection, project.settings, fishery, asked, now)
        found = read_layers(connection, run, [lead])
    bands = {name: nested_lists(values[0], max(0, _decimals(values) - 1)) for name, values in found.values.items()}
    return DayLayers(
        **vars(day_heading(run, lead, asked.as_of or now)),
        grid=run.grid,
        layers=Bands(**bands),
        legends=[_legend(LAYERS[name], run) for name in found.values],
        closed=found.closed[0].astype(int).tolist(),
    )


def _legend(layer: Layer, run: Run) -> Legend:
    return Legend.model_validate(vars(layer) | {"unit": layer.unit_in(run.about), "title": layer.title_in(run.about)})


def _decimals(values: Floats) -> int:
    """Fewer for larger values, which keeps an answer small."""
    return _DIGITS - int(np.log10(np.fmax.reduce(np.abs(values), axis=None, initial=1)))


def ocean_layer(project: Project, fishery: str, variable: str, now: datetime, asked: Asked) -> OceanLayer:
    """The field that the run took for that day, whatever has arrived since."""
    with project.db.read() as connection:
        run, lead = choose(connection, project.settings, fishery, asked, now)
        used = {name: how for name, how in read_inputs(connection, run)["series"].items() if name != DEPTH_DETAIL}
        if variable not in used:
            raise NotFoundError(f"That run had no such variable. {suggest(variable, used)}")
        values, basis, field_date = _field_seen(connection, run, lead, used[variable])
    return OceanLayer(
        **vars(day_heading(run, lead, asked.as_of or now)),
        variable=label_of(variable),
        basis=basis,
        field_date=field_date,
        grid=run.grid,
        values=nested_lists(values, _decimals(values)),
    )


def _field_seen(connection: Connection, run: Run, lead: int, how: dict[str, Any]) -> tuple[Floats, Basis, date | None]:
    reading = {key: how[key] for key in ("max_age", "has_forecast", "latency", "through")}
    (series,) = series_with_ids(connection, [how["id"]]).values()
    timeline, place = read_timeline(connection, series, **reading), -1
    if timeline and timeline.period is Period.STATIC:
        place = len(timeline.ids) - 1
    elif timeline:
        issue = np.array([day_number(run.issue_date)])
        place = timeline.windows(issue + lead, issue)[0, -1]
    if not timeline or place < 0:
        return np.full(run.grid.shape, np.nan), "missing", None
    values = timeline.load(timeline.ids[[place]]).reshape(run.grid.shape)
    if timeline.period in (Period.STATIC, Period.CLIMATOLOGY):
        return values, "static" if timeline.period is Period.STATIC else "climatology", None
    return values, "forecast" if timeline.forecast[place] else "analysis", to_date(timeline.day[place])


def coast(project: Project, fishery: str, now: datetime, asked: Asked) -> Outline:
    """The land, as the run saw it."""
    with project.db.read() as connection:
        return _coast(connection, choose(connection, project.settings, fishery, asked, now)[0])


@cached(LRUCache(_KEPT), lambda connection, run: (connection.engine, run.forecast_id, run.digest), Lock())
def _coast(connection: Connection, run: Run) -> Outline:
    return land_outline(read_forecast(connection, run.forecast_id, [0]).fine_sea(), run.grid.refined(DETAIL_FACTOR))


def areas_to_draw(project: Project, fishery: str, now: datetime, asked: Asked) -> Areas:
    """Those that the run applied to that day, cut to the region and simplified."""
    with project.db.read() as connection:
        run, lead = choose(connection, project.settings, fishery, asked, now)
        sketches = _sketches(connection, run)
    days = dates_of(run.valid_date(lead), run.nights)
    return as_features((area, outline) for area, outline in sketches if any(in_force(area, day) for day in days))


# Rules are only ever added, so the newest one's id names them all.
@cached(LRUCache(_KEPT), lambda connection, run: (connection.engine, run.fishery, run.rules_through, run.grid), Lock())
def _sketches(connection: Connection, run: Run) -> list[tuple[Row[Any], Outline]]:
    areas = read_rulebook(connection, run.fishery, run.rules_through).areas
    return [(area, outline) for area in areas if (outline := sketch(area.outline, run.grid))]
