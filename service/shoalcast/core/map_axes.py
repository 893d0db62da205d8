"""Drawing a grid as a map."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.image import AxesImage

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.grid import Grid, wrap_longitude


def show_layer(axes: Axes, grid: Grid, values: Floats, colours: Any, **style: Any) -> AxesImage:
    """`values` span the grid, at its resolution or a finer one. NaN is clear."""
    extent = (grid.west, grid.east, grid.south, grid.north)
    return axes.imshow(values, colours, origin="lower", extent=extent, interpolation="nearest", **style)


def shade(axes: Axes, grid: Grid, cells: Bools, colour: str, **style: Any) -> None:
    show_layer(axes, grid, np.where(cells, 1, np.nan), ListedColormap([colour]), **style)


def stretch_of(grid: Grid) -> float:
    """How much longer a degree of latitude is than one of longitude, in the middle of the grid."""
    return 1 / math.cos(math.radians((grid.south + grid.north) / 2))


def frame(axes: Axes, grid: Grid) -> None:
    """After the layers: the grid's edges, true proportions, and labels in degrees."""
    axes.set(xlim=(grid.west, grid.east), ylim=(grid.south, grid.north), aspect=stretch_of(grid))
    axes.xaxis.set_major_formatter(lambda lon, _: _angle(float(wrap_longitude(lon)), "EW"))
    axes.yaxis.set_major_formatter(lambda lat, _: _angle(lat, "NS"))
    axes.locator_params(steps=[1, 2, 5, 10])
    axes.tick_params(labelsize=8)


def _angle(degrees: float, sides: str) -> str:
    return f"{abs(degrees):g}°{sides[int(degrees < 0)] * (abs(degrees) not in (0, 180))}"
