"""One day's open cells as CSV."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoalcast.advice.sheets import Sheet
from shoalcast.core.arrays import Floats
from shoalcast.core.grid import wrap_longitude
from shoalcast.core.spreadsheet import csv_bytes
from shoalcast.forecast.layers import LAYERS, Layer


def as_csv(sheet: Sheet) -> bytes:
    grid, layers = sheet.run.grid, sheet.layers.values
    cells = np.flatnonzero(np.isfinite(layers["probability"]))
    lat, lon = grid.centres(cells)
    ground_ids = np.full(grid.size, "", object)
    for ground in sheet.grounds:
        ground_ids[ground.cells] = ground.id
    columns: dict[str, Any] = {"lat": lat.round(6), "lon": wrap_longitude(lon).round(6)}
    columns |= {name: _column(LAYERS[name], values.ravel()[cells]) for name, values in layers.items()}
    columns["ground"] = ground_ids[cells]
    if not len(cells):
        # A day with no open water still says why.
        columns = dict.fromkeys(columns, np.array([""]))
    tags = {key: str(value) for key, value in sheet.tags().items()}
    long_text = {key: np.array([tags.pop(key), *[""] * (len(cells) - 1)], object) for key in ("notes", "credit")}
    return csv_bytes(columns | tags | long_text, simulated="simulated" in sheet.run.flags)


def _column(layer: Layer, values: Floats) -> NDArray[Any]:
    if layer.scale == "yes_no":
        return np.where(np.isnan(values), "", np.where(values > 0, "1", "0"))
    return values
