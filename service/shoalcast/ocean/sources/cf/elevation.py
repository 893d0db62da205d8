"""Whether a map of the seabed gives depth or elevation."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.ocean.sources.cf.arrays import Array


class DepthSign(NamedTuple):
    is_up: bool
    is_guess: bool = False
    """Judged from the values, so a tile that is mostly land may be judged wrongly."""

    def sea_depth(self, values: Floats) -> Floats:
        """Positive down, with land missing."""
        depths = -values if self.is_up else values
        return np.where(depths > 0, depths, np.nan)


def depth_sign(field: Array, strips: Iterable[Floats]) -> DepthSign:
    """The region's values are read only if the field's description leaves a doubt."""
    label = f"{field.name} {field.text('standard_name')} {field.text('long_name')}".lower()
    direction = field.text("positive").lower()
    if direction == "up":
        return DepthSign(is_up=True)
    if direction == "down" or "sea_floor_depth" in label:
        return DepthSign(is_up=not any((strip > 0).any() for strip in strips))
    if re.search("elevation|altitude|height|topo|relief", label):
        return DepthSign(is_up=True)
    below, above = np.sum([[strip[side].sum(dtype=float) for side in (strip < 0, strip > 0)] for strip in strips], 0)
    # These names are used with either sign, so the sea is taken to be deeper than the land is high.
    is_up = above + below < 0 if re.search("depth|bathym", label) else below < 0
    return DepthSign(bool(is_up), is_guess=bool(above or below))
