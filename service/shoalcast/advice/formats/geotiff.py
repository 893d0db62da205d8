"""One day's layers as a Cloud-Optimized GeoTIFF."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from rasterio import Affine, MemoryFile

from shoalcast.advice.sheets import Sheet
from shoalcast.core.arrays import Floats
from shoalcast.core.grid import Grid
from shoalcast.forecast.layers import LAYERS


def as_geotiff(sheet: Sheet) -> bytes:
    layers = {name: values[0] for name, values in sheet.layers.values.items()}
    return geotiff_of(sheet.run.grid, layers, sheet.tags(), [LAYERS[name].unit_in(sheet.run.about) for name in layers])


def geotiff_of(grid: Grid, layers: Mapping[str, Floats], tags: Mapping[str, Any], units: Sequence[str] = ()) -> bytes:
    placing = {"crs": "EPSG:4326", "transform": Affine(grid.resolution, 0, grid.west, 0, -grid.resolution, grid.north)}
    size = {"width": grid.columns, "height": grid.rows, "count": len(layers), "dtype": "float32"}
    # Smoothed overviews would spread probabilities into closed water.
    packing = {"compress": "deflate", "overview_resampling": "nearest"}
    with MemoryFile() as memory:
        with memory.open(driver="COG", nodata=np.nan, **placing, **size, **packing) as file:
            file.write(np.stack(list(layers.values()))[:, ::-1])
            file.descriptions = tuple(layers)
            for band, unit in enumerate(units, 1):
                file.set_band_unit(band, "" if unit == "1" else unit)
            file.update_tags(**tags)
        return memory.read()
