"""From depth levels to one layer: the surface, or a mean over a range of depths."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.errors import ShoalcastError

SURFACE_LIMIT = 20.0
"""Metres. Some products start at 5 m or at a drifter's 15 m, which is still within the mixed layer."""


@dataclass(frozen=True)
class Levels:
    indices: Ints
    """The levels to read, as rising places on the source's axis."""
    thickness: Floats
    note: str
    """For `Field.note`. Empty for a level within a metre of the surface."""

    def mean(self, values: Floats, axis: int = -3) -> Floats:
        """Collapse `axis`, already cut to `indices`. Where the seabed is shallower, the mean is over the water."""
        layers = np.moveaxis(values, axis, -1)
        if self.indices.size == 1:
            return layers.squeeze(-1)
        wet = np.isfinite(layers)
        with np.errstate(invalid="ignore"):
            return (np.where(wet, layers, 0) @ self.thickness / (wet @ self.thickness)).astype(np.float32)


def choose_levels(depths: ArrayLike, span: tuple[float, float] | None = None) -> Levels:
    """The surface level, or those of `span`. `depths` are metres in any order; elevations, being negative, do too."""
    metres = np.abs(np.atleast_1d(np.asarray(depths, dtype=np.float64)))
    if not (metres.size and np.isfinite(metres).all()):
        raise ShoalcastError("Its depth axis has missing values. Download it again.")
    return _surface(metres) if span is None else _within(metres, *sorted(span))


def _surface(metres: Floats) -> Levels:
    top = metres.min()
    if top > SURFACE_LIMIT:
        raise ShoalcastError(
            f"Its shallowest level is at {top:.0f} m, so it is not a surface field. Download the top level, or set "
            "`depths` for the variable if you want deeper water."
        )
    return Levels(np.array([metres.argmin()]), np.ones(1), f"from {top:.3g} m" if top > 1 else "")


def _within(metres: Floats, top: float, bottom: float) -> Levels:
    """Each level stands for the water that is nearer to it than to any other."""
    levels, index = np.unique(metres, return_index=True)
    steps = np.diff(levels) if levels.size > 1 else levels / 4
    if top < levels[0] - max(steps[0], SURFACE_LIMIT) or bottom > levels[-1] + max(steps[-1], SURFACE_LIMIT / 2):
        raise ShoalcastError(
            f"Its levels run from {levels[0]:.0f} to {levels[-1]:.0f} m, which does not cover {top:g} to {bottom:g} m. "
            "Download those depths, or change `depths` for the variable."
        )
    if top == bottom:
        nearest = np.abs(metres - top).argmin()
        return Levels(np.array([nearest]), np.ones(1), f"from {metres[nearest]:.4g} m")
    edges = np.concatenate([[top], (levels[:-1] + levels[1:]) / 2, [bottom]]).clip(top, bottom)
    thickness = np.zeros(metres.size)
    thickness[index] = np.diff(edges)
    indices = np.flatnonzero(thickness)
    return Levels(indices, thickness[indices], f"mean over {top:g} to {bottom:g} m")
