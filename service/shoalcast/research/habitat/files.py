"""A habitat's map as NetCDF, GeoTIFF and PNG."""

from typing import Any

import numpy as np

from shoalcast.advice.formats.geotiff import geotiff_of
from shoalcast.advice.formats.netcdf import add_layer, netcdf_of
from shoalcast.core.plotting import as_png
from shoalcast.forecast.registry.store import Version
from shoalcast.research.habitat.analysis import MappedHabitat
from shoalcast.research.habitat.report.figures import chart

_LONG_NAMES = {"probability": "probability of occurrence", "unfamiliar": "1 where unlike the training cells"}


def map_files(habitat: MappedHabitat, version: Version) -> dict[str, bytes]:
    card = habitat.card
    layers = {"probability": habitat.probability, "unfamiliar": habitat.unfamiliar}
    tags = {
        "title": f"{'SIMULATED: ' * card.simulated}{card.species}: static habitat map",
        "history": f"{version.created_at:%Y-%m-%dT%H:%M:%SZ} version {version.version} of habitat {card.habitat}",
        "comment": f"{card.meaning} Missing on land and outside {card.basin}.",
        "static": "true",
        **({"credits": "; ".join(card.credits)} if card.credits else {}),
        "rmse_random": np.float32(card.rmse_random),
        "rmse_blocks": np.float32(card.rmse_blocks),
    }

    def fill(file: Any) -> None:
        for name, values in layers.items():
            add_layer(file, name, _LONG_NAMES[name], values)

    return {
        "map.nc": netcdf_of(habitat.grid, tags, fill),
        "map.tif": geotiff_of(habitat.grid, layers, tags),
        "map.png": as_png(chart(habitat), simulated=card.simulated),
    }
