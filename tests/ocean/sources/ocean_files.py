"""Small ocean files, and fetching from them."""

import json
import os
from datetime import date

import numpy as np
import pandas as pd
import xarray as xr

from shoalcast.core.grid import Grid
from shoalcast.core.variables import variable_named
from shoalcast.ocean.sources.base import Request
from shoalcast.ocean.sources.files import FileSource

GRID = Grid(-3, 40, 1, 4, 6)
TODAY = date(2024, 6, 10)


def ocean(times="2024-06-01", value=15.0, name="sst", **attrs):
    """`value` is a number, one for each time, or a whole array."""
    times = pd.to_datetime(np.atleast_1d(times))
    value = np.asarray(value, dtype="f4")
    values = np.broadcast_to(value[:, None, None] if value.ndim == 1 else value, (len(times), *GRID.shape)).copy()
    coords = {"time": times, "lat": GRID.lats, "lon": GRID.lons}
    return xr.Dataset({name: (("time", "lat", "lon"), values, attrs)}, coords)


def june(first, last):
    return [date(2024, 6, day) for day in range(first, last + 1)]


def save(dataset, path, modified=None, **options):
    dataset.to_netcdf(path, **options)
    if modified:
        os.utime(path, (modified, modified))


class Store:
    """Keeps what a source sends as the real store does: a field with the same values leaves the old version held."""

    def __init__(self, folder, pattern="*.nc", variable="sst", grid=GRID, **options):
        self.source, self.variable, self.grid = FileSource(folder, pattern, **options), variable_named(variable), grid
        self.fields, self.memo = {}, {}

    def batches(self, today=TODAY, **options):
        held = {day: (field.origin, field.version) for day, field in self.fields.items()}
        for batch in self.source.fetch(Request(self.variable, self.grid, today, held=held, memo=self.memo, **options)):
            for field in batch.fields:
                old = self.fields.get(field.day)
                if not field.issued and not (old and np.array_equal(old.values, field.values, equal_nan=True)):
                    self.fields[field.day] = field
            if batch.memo is not None:
                self.memo = json.loads(json.dumps(batch.memo))
            yield batch

    def ingest(self, **options):
        batches = list(self.batches(**options))
        self.problems = [problem for batch in batches for problem in batch.problems]
        self.notices = [notice for batch in batches for notice in batch.notices]
        return [field for batch in batches for field in batch.fields]


def load(folder, pattern="*.nc", variable="sst", grid=GRID, depths=None, **options):
    store = Store(folder, pattern, variable, grid, **options)
    fields = store.ingest(depths=depths, today=date(2030, 1, 1))
    assert not store.problems
    return fields


def means(fields):
    return {field.day: round(float(np.nanmean(field.values)), 2) for field in fields}
