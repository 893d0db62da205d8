"""What a map shows: the forecast, the ocean, the coast, the areas under rules, and habitats."""

from dataclasses import asdict
from datetime import datetime, timedelta
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import Connection, Row

from shoalcast.advice.answers import Asked, choose, heading
from shoalcast.advice.archive.forecasts import read_forecast
from shoalcast.advice.archive.runs import Run, newest_run, read_inputs
from shoalcast.advice.backdrop import land_outline, sketch
from shoalcast.advice.history import listed
from shoalcast.advice.rules.rulebook import dates_of, in_force, read_rulebook
from shoalcast.advice.sheets import read_layers
from shoalcast.core.arrays import Floats
from shoalcast.core.errors import NotFoundError, suggest
from shoalcast.core.field import Period
from shoalcast.core.outlook import LAYERS, Layer
from shoalcast.core.times import day_number, to_date
from shoalcast.core.variables import DEPTH_DETAIL, DETAIL_FACTOR, variable_named
from shoalcast.ocean.fields.series import series_with_ids
from shoalcast.ocean.fields.timelines import read_timeline
from shoalcast.project import Project

_DIGITS = 4
_KEPT = 8


def describe_fishery(project: Project, fishery: str, now: datetime) -> dict[str, Any]:
    settings, region = project.settings.fishery_named(fishery), project.settings.region_of(fishery)
    today = project.settings.fishing_day(fishery, now)
    with project.db.read() as connection:
        newest = newest_run(connection, fishery, now.date())
    return {
        "name": fishery,
        "species": settings.species or fishery,
        "simulated": project.settings.is_simulated(fishery),
        "today": today,
        "tomorrow": today + timedelta(1),
        "timezone": str(project.settings.zone(fishery)),
        "season": settings.season,
        "ports": settings.ports,
        "grid": asdict(region.grid),
        "variables": [asdict(variable_named(name)) for name in region.variables],
        "newest_run": newest and newest.issue_date,
    }


def layers(project: Project, fishery: str, now: datetime, asked: Asked) -> dict[str, Any]:
    """One day's maps, as rows from south to north, with None on land and in closed water."""
    with project.db.read() as connection:
        run, lead = choose(connection, project, fishery, asked, now)
        found = read_layers(connection, run, [lead])
    return heading(run, asked.as_of or now) | {
        "valid_date": run.valid_date(lead),
        "lead": lead,
        "rules_through": run.rules_through,
        "grid": asdict(run.grid),
        "layers": {name: listed(values[0], max(0, _decimals(values) - 1)) for name, values in found.values.items()},
        "legends": [_legend(LAYERS[name], run) for name in found.values],
        "closed": found.closed[0].astype(int).tolist(),
    }


def _legend(layer: Layer, run: Run) -> dict[str, Any]:
    declared = {key: getattr(layer, key) for key in ("name", "label", "meaning", "scale")}
    return declared | {"unit": layer.unit_in(run.about), "title": layer.title_in(run.about)}


def _decimals(values: Floats) -> int:
    """Fewer for larger values, which keeps an answer small."""
    return _DIGITS - int(np.log10(np.fmax.reduce(np.abs(values), axis=None, initial=1)))


def ocean_layer(project: Project, fishery: str, variable: str, now: datetime, asked: Asked) -> dict[str, Any]:
    """The field that the run took for that day, whatever has arrived since."""
    with project.db.read() as connection:
        run, lead = choose(connection, project, fishery, asked, now)
        used = {name: how for name, how in read_inputs(connection, run)["series"].items() if name != DEPTH_DETAIL}
        if variable not in used:
            raise NotFoundError(f"That run had no such variable. {suggest(variable, used)}")
        values, origin = _field_seen(connection, run, lead, used[variable])
    digits = _decimals(values)
    day = {"valid_date": run.valid_date(lead), "lead": lead, "grid": asdict(run.grid), "values": listed(values, digits)}
    return heading(run, asked.as_of or now) | day | origin | {"variable": asdict(variable_named(variable))}


def _field_seen(connection: Connection, run: Run, lead: int, how: dict[str, Any]) -> tuple[Floats, dict[str, Any]]:
    reading = {key: how[key] for key in ("max_age", "has_forecast", "latency", "through")}
    (series,) = series_with_ids(connection, [how["id"]]).values()
    timeline, place = read_timeline(connection, series, **reading), -1
    if timeline and timeline.period is Period.STATIC:
        place = len(timeline.ids) - 1
    elif timeline:
        issue = np.array([day_number(run.issue_date)])
        place = timeline.windows(issue + lead, issue)[0, -1]
    if not timeline or place < 0:
        return np.full(run.grid.shape, np.nan), {"basis": "missing", "field_date": None}
    values = timeline.load(timeline.ids[[place]]).reshape(run.grid.shape)
    if timeline.period in (Period.STATIC, Period.CLIMATOLOGY):
        return values, {"basis": timeline.period.name.lower(), "field_date": None}
    basis = "forecast" if timeline.forecast[place] else "analysis"
    return values, {"basis": basis, "field_date": to_date(timeline.day[place])}


def coast(project: Project, fishery: str, now: datetime, asked: Asked) -> dict[str, Any]:
    """The land, as the run saw it."""
    with project.db.read() as connection:
        return _coast(connection, choose(connection, project, fishery, asked, now)[0])


@cached(LRUCache(_KEPT), lambda connection, run: (connection.engine, run.forecast_id, run.digest), Lock())
def _coast(connection: Connection, run: Run) -> dict[str, Any]:
    return land_outline(read_forecast(connection, run.forecast_id, [0]).fine_sea(), run.grid.refined(DETAIL_FACTOR))


def areas_to_draw(project: Project, fishery: str, now: datetime, asked: Asked) -> dict[str, Any]:
    """Those that the run applied to that day, cut to the region and simplified."""
    with project.db.read() as connection:
        run, lead = choose(connection, project, fishery, asked, now)
        sketches = _sketches(connection, run)
    features = [
        {"type": "Feature", "geometry": outline, "properties": area._asdict()}
        for area, outline in sketches
        if any(in_force(area, day) for day in dates_of(run.valid_date(lead), run.nights))
    ]
    return {"type": "FeatureCollection", "features": features}


# Rules are only ever added, so the newest one's id names them all.
@cached(LRUCache(_KEPT), lambda connection, run: (connection.engine, run.fishery, run.rules_through, run.grid), Lock())
def _sketches(connection: Connection, run: Run) -> list[tuple[Row[Any], dict[str, Any]]]:
    areas = read_rulebook(connection, run.fishery, run.rules_through).areas
    return [(area, outline) for area in areas if (outline := sketch(area.outline, run.grid))]
