"""A sketch of the coast and sea floor east of Japan. Everywhere else is abyssal plain."""

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.grid import KM_PER_DEGREE
from shoalcast.ocean.sources.simulated.noise import Pattern

# Each shape is a line from one latitude and longitude to another, and a half-width in km.
_LAND = np.array(
    [
        (43.5, 142.4, 43.55, 144.5, 65),  # Hokkaido
        (43.2, 145.0, 43.35, 145.7, 15),  # Nemuro
        (43.9, 144.9, 44.25, 145.25, 13),  # Shiretoko
        (43.85, 145.55, 44.4, 146.3, 13),  # Kunashir
        (43.77, 146.68, 43.82, 146.82, 8),  # Shikotan
        (44.55, 147.05, 45.4, 148.65, 15),  # Iturup
        (45.65, 149.55, 46.15, 150.4, 10),  # Urup
    ]
)
_TRENCH = np.array([(41.0, 144.6, 44.2, 151.0, 55), (44.2, 151.0, 50.5, 160.5, 55), (35.0, 142.2, 41.0, 144.6, 50)])
_SHATSKY_RISE = np.array([(32.5, 158.0, 38.0, 163.0, 140)])
_HILLS = Pattern("hills", degrees=0.6, days=1)


def km_offshore(lat: Floats, lon: Floats) -> Floats:
    """Negative on land."""
    return (_km_from(_LAND, lat, lon) - _LAND[:, 4]).min(axis=-1)


def depth(lats: Floats, lons: Floats) -> Floats:
    """Metres, shaped (lats, lons). The same for every seed."""
    trench, rise = (
        np.exp(-((_km_from(shape, lats[:, None], lons) / shape[:, 4]) ** 2)).max(axis=-1)
        for shape in (_TRENCH, _SHATSKY_RISE)
    )
    floor = 5550 + 2600 * trench - 2100 * rise + 160 * _HILLS.at(0, lats, lons, np.array([0]))[0]
    return 20 + floor * (1 - np.exp(-((km_offshore(lats[:, None], lons).clip(0) / 90) ** 2.5)))


def _km_from(lines: Floats, lat: Floats, lon: Floats) -> Floats:
    """The distance to each line, along a new last axis."""
    from_lat, from_lon, to_lat, to_lon, _ = lines.T
    narrowing = np.cos(np.radians(from_lat))
    y, x = lat[..., None] - from_lat, ((lon[..., None] - from_lon + 180) % 360 - 180) * narrowing
    north, east = to_lat - from_lat, (to_lon - from_lon) * narrowing
    along = ((y * north + x * east) / (north**2 + east**2)).clip(0, 1)
    return KM_PER_DEGREE * np.hypot(y - along * north, x - along * east)
