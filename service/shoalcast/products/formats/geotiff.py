"""One day's layers as a Cloud-Optimized GeoTIFF."""

import numpy as np
from rasterio import Affine, MemoryFile

from shoalcast.products.sheets import Sheet


def as_geotiff(sheet: Sheet) -> bytes:
    grid, layers = sheet.run.grid, sheet.layers.values
    placing = {"crs": "EPSG:4326", "transform": Affine(grid.resolution, 0, grid.west, 0, -grid.resolution, grid.north)}
    size = {"width": grid.columns, "height": grid.rows, "count": len(layers), "dtype": "float32"}
    # Smoothed overviews would spread probabilities into closed water.
    packing = {"compress": "deflate", "overview_resampling": "nearest"}
    with MemoryFile() as memory:
        with memory.open(driver="COG", nodata=np.nan, **placing, **size, **packing) as file:
            file.write(np.concatenate(list(layers.values()))[:, ::-1])
            file.descriptions = tuple(layers)
            file.update_tags(**sheet.tags())
        return memory.read()
