"""A habitat's map as NetCDF, GeoTIFF and PNG."""

from typing import Any

import numpy as np

from shoalcast.habitat.result import MEANING, Habitat
from shoalcast.products.formats.geotiff import geotiff_of
from shoalcast.products.formats.netcdf import add_layer, netcdf_of
from shoalcast.registry import Version
from shoalcast.reports.figures import as_png
from shoalcast.reports.habitat_figures import chart

_LONG_NAMES = {"probability": "probability of occurrence", "unfamiliar": "1 where unlike the training cells"}


def map_files(habitat: Habitat, version: Version) -> dict[str, bytes]:
    analysis = habitat.analysis
    layers = {"probability": analysis.probability, "unfamiliar": analysis.unfamiliar}
    tags = {
        "title": f"{'SIMULATED: ' * habitat.simulated}{habitat.species}: static habitat map",
        "history": f"{version.created_at:%Y-%m-%dT%H:%M:%SZ} version {version.version} of habitat {habitat.name}",
        "comment": f"{MEANING} Missing on land and outside {habitat.basin}.",
        "static": "true",
        **({"credits": "; ".join(habitat.credits)} if habitat.credits else {}),
        **{key: np.float32(habitat.metrics[key]) for key in ("rmse_random", "rmse_blocks")},
    }

    def fill(file: Any) -> None:
        for name, values in layers.items():
            add_layer(file, name, _LONG_NAMES[name], values)

    return {
        "map.nc": netcdf_of(analysis.grid, tags, fill),
        "map.tif": geotiff_of(analysis.grid, layers, tags),
        "map.png": as_png(chart(habitat), simulated=habitat.simulated),
    }
