"""Runs published from hand-made forecasts, for tests of what follows from them."""

import json
from datetime import timedelta

import numpy as np
import shapely

from cases import SIMULATED, TODAY, at, project_with
from shoalcast.advice.archive.forecasts import Forecast
from shoalcast.advice.archive.runs import Kind
from shoalcast.advice.grounds import Ground
from shoalcast.advice.publishing import Publisher
from shoalcast.advice.reasons import Explanation
from shoalcast.core.results import plain
from shoalcast.forecast.registry import store as registry
from shoalcast.operations.amending import Signature, import_areas
from shoalcast.project import fishery_lock

NOW = at(TODAY)
TOMORROW = TODAY + timedelta(1)
SIGNED = Signature("ana", NOW, "spawning")
PACIFIC, DATE_LINE = (145, 39, 151, 44), (177, 39, -177, 44)


def bare_project(folder, url=None, bbox=PACIFIC, more='timezone = "UTC"'):
    return project_with(folder, SIMULATED.format(bbox=list(bbox), more=more), url)


def first_layers(chance):
    """Those of release 0.1.0."""
    return {"probability": chance, "usual": chance / 2, "uncertainty": chance / 4, "unfamiliar": chance * 0}


def all_layers(chance):
    catches = {"expected": chance * 1370, "expected_low": chance * 450, "expected_high": chance * 2900}
    return first_layers(chance) | catches | {"proven": chance * 0 + 1, "priority": chance}


def by_evidence(chance):
    """The hill's top is only scouted, and has no usual chance. Proven water, less likely, lies round cell (2, 2)."""
    row, column = np.indices(chance.shape[1:])
    proven = chance * 0 + (np.hypot(row - 2, column - 2) < 1.5)
    priority = chance + proven * (2 - np.hypot(row - 2, column - 2) / 2)
    return all_layers(chance) | {"proven": proven, "priority": priority, "usual": np.where(proven, chance / 2, np.nan)}


def issue(
    project, day=TODAY, *, peak=(6, 8), kind=Kind.ISSUED, species="mackerel", water=None, flags=None, layers=None
):
    """A hill of probability with its top at the cell (row, column). The south-west cell is land.

    `layers` makes the outlook from the hill.
    """
    grid = project.settings.region_of("fish").grid
    row, column = np.indices(grid.shape)
    hill = np.tile(0.9 / (1 + np.hypot(row - peak[0], column - peak[1]) / 3), (10, 1, 1)).astype(np.float32)
    hill[:, 0, 0] = np.nan
    outlook = (layers or all_layers)(hill)
    about = {"species": species, "model_version": 1, "threshold": 100.0, "threshold_unit": "kg", "credit": "Our buoys"}
    about |= {"expected_per": "hour"} if "expected" in outlook else {}
    with project.db.write(fishery_lock("fish")) as connection:
        version = (registry.versions(connection, "fish") or [registry.register(connection, "fish", {}, {}, NOW)])[0]
        inputs = {"variables": {}, "newest_catch": None, "series": {}}
        forecast = Forecast(version.id, grid, outlook, inputs, flags or {"simulated": "SIMULATED data."}, about, water)
        return publish(connection, project, day, forecast, kind, at(day, 6))[0]


def publish(connection, project, day, forecast, kind, now):
    def explain(forecast, leads, cells):
        chance = forecast.outlook["probability"].reshape(10, -1)[leads, cells]
        return Explanation({"sst": chance, "place": np.full(len(cells), 5)}, {"sst:value": chance * 20}, 0.3)

    settings = project.settings.fishery["fish"]
    publisher = Publisher(connection, "fish", settings.season, bool(settings.day_starts), now)
    return publisher.publish(day, forecast, kind, explain)


def ground(**figures):
    blank = dict.fromkeys(("usual", "kind", "expected", "expected_low", "expected_high"))
    change = {"status": "first", "text": "", "moved_nm": None, "probability": None}
    place = {"lat": 40, "lon": 146, "area_km2": 1, "cells": [5, 6], "outline": shapely.box(146, 40, 147, 41).wkb}
    chance = {"probability": 0.8, "mean_probability": 0.8, "confidence": "high", "reasons": [], "change": change}
    return Ground(**{"id": "", "lead": 0, "rank": 1} | blank | place | chance | figures)


def add_area(project, shape, signed=SIGNED, **terms):
    path = project.folder / "area.geojson"
    path.write_text(json.dumps(shapely.geometry.mapping(shape)))
    return plain(import_areas(project, "fish", path, signed, **terms))
