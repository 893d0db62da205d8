"""What a model said on an issue date, before any rule, with all that it takes to explain and replay it."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from shoalcast.advice.archive.tables import forecast_tiles, forecasts
from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import Grid
from shoalcast.core.times import LEADS
from shoalcast.core.variables import DETAIL_FACTOR
from shoalcast.db.rasters import read_rasters, write_rasters
from shoalcast.forecast.layers import Outlook, in_order

_NEW_FORECAST = forecasts.insert().returning(forecasts.c.id)


@dataclass(frozen=True)
class Forecast:
    model_id: int
    grid: Grid
    outlook: Outlook
    """Shaped (leads, rows, columns), NaN on land."""
    inputs: dict[str, Any]
    """The fields and imports that it used, and how old they were."""
    flags: dict[str, str]
    """A sentence for each thing that a reader must know, under a stable code."""
    about: dict[str, Any]
    """`species`, `model_version`, `threshold`, `threshold_unit`, `credit` and, with catch layers, `expected_per`."""
    water: Bools | None = None
    """The coast on a grid `DETAIL_FACTOR` times finer, where the region has one."""
    memory: Floats = field(default_factory=lambda: np.empty(0))
    """What the model needs to give any cell's reasons."""
    recent_hauls: Ints = field(default_factory=lambda: np.empty((0, 3), int))
    """For reasons: a row for each cell with shared hauls in the last two weeks, their count and the high ones'."""

    def fine_sea(self) -> Bools:
        """Water in the model's sea cells, on the finer grid. Without a detailed depth, they are all water."""
        sea = np.isfinite(self.outlook["probability"]).any(axis=0).repeat(DETAIL_FACTOR, 0).repeat(DETAIL_FACTOR, 1)
        return sea if self.water is None else sea & self.water

    @cached_property
    def digest(self) -> str:
        """Equal for forecasts that tell a reader the same thing."""
        names = in_order(self.outlook)
        digest = hashlib.sha256(json.dumps([self.model_id, self.flags, self.about, names], sort_keys=True).encode())
        for name in names:
            digest.update(np.ascontiguousarray(self.outlook[name], np.float32).data)
        return digest.hexdigest()


def store_forecast(connection: Connection, forecast: Forecast) -> int:
    row = {key: getattr(forecast, key) for key in ("model_id", "inputs", "flags", "about", "digest")}
    row |= {"grid": vars(forecast.grid), "memory": forecast.memory.astype("<f8").tobytes()}
    row |= {"water": _packed(forecast.water), "layers": in_order(forecast.outlook)}
    row["recent_hauls"] = forecast.recent_hauls.astype("<i4").tobytes()
    forecast_id: int = connection.execute(_NEW_FORECAST, row).scalar_one()
    bands = np.stack([forecast.outlook[name] for name in row["layers"]], axis=1, dtype=np.float32)
    keys: dict[str, Sequence[int]] = {"forecast_id": [forecast_id] * len(LEADS), "lead": LEADS}
    write_rasters(connection, forecast_tiles, keys, forecast.grid, bands)
    return forecast_id


def read_forecast(connection: Connection, forecast_id: int, leads: Sequence[int] = LEADS) -> Forecast:
    """Before any rule, so never to be shown as it is."""
    row = connection.execute(select(forecasts).where(forecasts.c.id == forecast_id)).one()
    grid, outlook = Grid(**row.grid), read_outlook(connection, forecast_id, leads)
    water = _unpacked(row.water, grid.refined(DETAIL_FACTOR))
    recent_hauls = np.frombuffer(row.recent_hauls or b"", "<i4").reshape(-1, 3)
    memory = np.frombuffer(row.memory, "<f8").copy()
    return Forecast(row.model_id, grid, outlook, row.inputs, row.flags, row.about, water, memory, recent_hauls)


def read_outlook(connection: Connection, forecast_id: int, leads: Sequence[int] = LEADS) -> Outlook:
    """The layers that it was stored with, shaped (leads, rows, columns)."""
    grid, names = connection.execute(
        select(forecasts.c.grid, forecasts.c.layers).where(forecasts.c.id == forecast_id)
    ).one()
    mine = forecast_tiles.c.forecast_id == forecast_id
    layers = read_rasters(connection, forecast_tiles.c.lead, list(leads), Grid(**grid), mine, bands=len(names))
    return dict(zip(names, layers.swapaxes(0, 1), strict=True))


def _packed(mask: Bools | None) -> bytes | None:
    return None if mask is None else zlib.compress(np.packbits(mask).tobytes())


def _unpacked(packed: bytes | None, grid: Grid) -> Bools | None:
    if packed is None:
        return None
    bits = np.unpackbits(np.frombuffer(zlib.decompress(packed), np.uint8), count=grid.size)
    return bits.reshape(grid.shape).astype(bool)
