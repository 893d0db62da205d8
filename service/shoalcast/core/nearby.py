"""Sums over the hauls near some places."""

import math

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.compiled import vectorised

_PLACES_AT_ONCE = 256
_REACH_SCALES = 6


def sums_near(places: Floats, sources: Floats, values: Floats, scale_km: float, reach_km: float = math.inf) -> Floats:
    """For each place, the sum of the sources' `values`, shaped (sources, columns). Positions are `positions_km`.

    A source counts (1 + d² / 2 scale²)⁻³ at a distance d: about a third at one scale, and nothing past its reach or six
    scales. With an infinite scale, all within reach count alike.
    """
    reach, sums = min(reach_km, _REACH_SCALES * scale_km), np.zeros((len(places), values.shape[1]))
    for first in range(0, len(places), _PLACES_AT_ONCE):
        part = places[first : first + _PLACES_AT_ONCE]
        close = ((part.min(axis=0) - reach <= sources) & (sources <= part.max(axis=0) + reach)).all(axis=1)
        weights = _weights(part, sources[close].T.copy(), 0.5 / scale_km**2, reach**2)
        sums[first : first + _PLACES_AT_ONCE] = weights @ values[close]
    return sums


@vectorised
def _weights(places: Floats, sources: Floats, sharpness: float, squared_reach: float) -> Floats:
    weights = np.empty((len(places), sources.shape[1]))
    for place in range(len(places)):
        x, y, z = places[place]
        for source in range(sources.shape[1]):
            squared = (sources[0, source] - x) ** 2 + (sources[1, source] - y) ** 2 + (sources[2, source] - z) ** 2
            weights[place, source] = (squared <= squared_reach) / (1 + sharpness * squared) ** 3
    return weights
