"""What a model said on an issue date, before any rule, with all that it takes to explain and replay it."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.grid import Grid
from shoalcast.core.outlook import Outlook
from shoalcast.core.times import LEADS
from shoalcast.core.variables import DETAIL_FACTOR
from shoalcast.db.rasters import read_rasters, write_rasters
from shoalcast.db.tables.archive import forecast_tiles, forecasts

MAIN_BANDS = ("probability", "usual", "uncertainty", "unfamiliar")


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
    """`species`, `model_version`, `threshold`, `threshold_unit` and `credit`."""
    water: Bools | None = None
    """The coast on a grid `DETAIL_FACTOR` times finer, where the region has one."""

    def fine_sea(self) -> Bools:
        """Water in the model's sea cells, on the finer grid. Without a detailed depth, they are all water."""
        sea = np.isfinite(self.outlook.probability).any(axis=0).repeat(DETAIL_FACTOR, 0).repeat(DETAIL_FACTOR, 1)
        return sea if self.water is None else sea & self.water

    @property
    def digest(self) -> str:
        """Equal for forecasts that tell a reader the same thing."""
        told = json.dumps([self.model_id, self.flags, self.about], sort_keys=True)
        return hashlib.sha256(told.encode() + self.outlook.probability.tobytes()).hexdigest()


def store_forecast(connection: Connection, forecast: Forecast) -> int:
    outlook = forecast.outlook
    layers = [*(getattr(outlook, band) for band in MAIN_BANDS), *outlook.reasons.values()]
    row = {key: getattr(forecast, key) for key in ("model_id", "inputs", "flags", "about", "digest")}
    row |= {"grid": asdict(forecast.grid), "bands": [*MAIN_BANDS, *outlook.reasons]}
    row["water"] = None if forecast.water is None else zlib.compress(np.packbits(forecast.water).tobytes())
    forecast_id: int = connection.execute(forecasts.insert().values(row).returning(forecasts.c.id)).scalar_one()
    for lead in LEADS:
        bands = np.stack([layer[lead] for layer in layers], dtype=np.float32)
        keys = {"forecast_id": [forecast_id], "lead": [lead]}
        write_rasters(connection, forecast_tiles, keys, forecast.grid, bands[None])
    return forecast_id


def read_forecast(connection: Connection, forecast_id: int, leads: Sequence[int] = LEADS) -> Forecast:
    """Before any rule, so never to be shown as it is."""
    row = connection.execute(select(forecasts).where(forecasts.c.id == forecast_id)).one()
    grid, water = Grid(**row.grid), None
    if row.water is not None:
        fine = grid.refined(DETAIL_FACTOR)
        bits = np.unpackbits(np.frombuffer(zlib.decompress(row.water), np.uint8), count=fine.size)
        water = bits.reshape(fine.shape).astype(bool)
    outlook = read_outlook(connection, forecast_id, leads)
    return Forecast(row.model_id, grid, outlook, row.inputs, row.flags, row.about, water)


def read_outlook(connection: Connection, forecast_id: int, leads: Sequence[int] = LEADS) -> Outlook:
    """Shaped (leads, rows, columns)."""
    stored = select(forecasts.c.grid, forecasts.c.bands).where(forecasts.c.id == forecast_id)
    grid, bands = connection.execute(stored).one()
    mine = forecast_tiles.c.forecast_id == forecast_id
    layers = read_rasters(connection, forecast_tiles.c.lead, list(leads), Grid(**grid), mine, bands=len(bands))
    return outlook_of(layers.swapaxes(0, 1), bands)


def outlook_of(layers: Floats, bands: Sequence[str]) -> Outlook:
    probability, usual, uncertainty, unfamiliar, *reasons = layers
    named = dict(zip(bands[len(MAIN_BANDS) :], reasons, strict=True))
    return Outlook(probability, usual, uncertainty, unfamiliar > 0, named)
