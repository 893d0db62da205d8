"""Every feature that a habitat's layers give, by name, with its predictor and categories.

A feature describes a window as wide as a label's cell. In training the window is that cell; on the map it is centred
on each fine cell in turn. So a feature means the same in both.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.grid import KM_PER_DEGREE, Grid
from shoalcast.research.habitat.features.series import compute_series, series_features
from shoalcast.research.habitat.features.windows import Windows

COORDINATES = ("longitude", "latitude")
NEIGHBOUR_KM = 50
ISOBATHS = (20, 50, 100, 200, 500, 1000)
_BEARINGS = np.radians(np.arange(0, 360, 45))
_SPREAD = ("mean", "min", "max", "std")
_WITHIN = "within the cell"
_WIDTHS = {"inner": 0.75, "wide": 1.25, "wider": 1.5}
"""In label cells. Charts disagree on which side of a cell's edge a bank lies, so depth is read at several widths."""


@dataclass(frozen=True, eq=False)
class Layer:
    predictor: str
    level: str
    """`surface`, a range of depths, or `static`."""
    values: Floats
    """Shaped (covered cells, months). A static layer has one month, and a cell has all of its months or none."""
    years: range | None = None
    """None for a static layer or a climatology."""


@dataclass(frozen=True, eq=False)
class LayerStack:
    """The sea that is to be mapped, and what is known of it."""

    grid: Grid
    sea: Bools
    covered: Bools
    """The sea and the shore beside it, where a layer with a coarser coast still has values."""
    layers: Mapping[str, Layer]
    relief: Floats | None = None
    """Depth on a grid that is a whole number of times finer, NaN outside `sea`."""

    def on_grid(self, values: Floats) -> Floats:
        spread = np.full((*self.grid.shape, *values.shape[1:]), np.nan, values.dtype)
        spread[self.covered] = values
        return spread


@dataclass(frozen=True)
class Feature:
    layer: str
    measure: str
    predictor: str
    categories: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{self.layer}.{self.measure}" if self.measure else self.layer


def catalogue(stack: LayerStack) -> list[Feature]:
    features = [Feature(name, "", name, ("coordinates",)) for name in COORDINATES]
    for name, layer in stack.layers.items():
        measures = _spatial_measures(relief=name == "depth" and stack.relief is not None)
        if layer.values.shape[1] > 1:
            measures |= series_features(layer.years)
        features += [
            Feature(name, measure, layer.predictor, (layer.level, *tags)) for measure, tags in measures.items()
        ]
    return features


def _spatial_measures(*, relief: bool) -> dict[str, tuple[str, ...]]:
    measures: dict[str, tuple[str, ...]] = {"centre": ("centre",)}
    measures |= {f"cell_{statistic}": (_WITHIN, statistic) for statistic in _SPREAD}
    measures |= {f"neighbours_{statistic}": ("neighbours", statistic) for statistic in _SPREAD}
    if relief:
        measures |= {f"above_{metres}": (_WITHIN,) for metres in ISOBATHS}
        measures |= {f"{window}_{end}": (_WITHIN, end) for window in _WIDTHS for end in ("min", "max")}
    return measures


def compute(stack: LayerStack, features: Sequence[Feature], sites: Grid, cells: Ints, size: float) -> Floats:
    """Shaped (cells, features), for windows `size` degrees wide about the given cells of `sites`."""
    places, found = _Places(stack, sites, cells, size), np.empty((len(cells), len(features)), np.float32)
    by_layer: dict[str, dict[str, int]] = defaultdict(dict)
    for column, feature in enumerate(features):
        if feature.measure:
            by_layer[feature.layer][feature.measure] = column
        else:
            found[:, column] = places.lon if feature.layer == "longitude" else places.lat
    spatial = _spatial_measures(relief=True)
    for name, columns in by_layer.items():
        layer = stack.layers[name]
        if temporal := [measure for measure in columns if measure not in spatial]:
            series = places.windows(stack.grid, size).mean(stack.on_grid(layer.values))
            found[:, [columns[measure] for measure in temporal]] = compute_series(series, layer.years, temporal)
        mean = stack.on_grid(layer.values.mean(axis=1, dtype=np.float64))
        detail = stack.relief.astype(np.float64) if name == "depth" and stack.relief is not None else mean
        for measure in columns.keys() & spatial:
            found[:, columns[measure]] = places.measure(measure, mean, detail)
    return found


class _Places:
    def __init__(self, stack: LayerStack, sites: Grid, cells: Ints, size: float) -> None:
        self.grid, self.size, (self.lat, lon) = stack.grid, size, sites.centres(cells)
        self.lon = self.grid.unwrap(lon)
        self.windows = cache(lambda grid, width: Windows(grid, sites, cells, width))

    @cached_property
    def neighbours(self) -> Ints:
        """The cells at eight bearings, at one distance whatever the spacing of the sites; -1 off the grid."""
        reach, lat = NEIGHBOUR_KM / KM_PER_DEGREE, self.lat[:, None]
        east = reach * np.sin(_BEARINGS) / np.cos(np.radians(lat))
        return self.grid.locate(lat + reach * np.cos(_BEARINGS), self.lon[:, None] + east)

    def measure(self, measure: str, mean: Floats, detail: Floats) -> Floats:
        """`mean` is the layer's mean through time, and `detail` the same or a finer copy."""
        kind, _, statistic = measure.partition("_")
        if kind == "centre":
            centre = self.windows(self.grid, self.grid.resolution).mean(mean)
            return np.where(np.isnan(centre), self.windows(self.grid, self.size).mean(mean), centre)
        if kind == "neighbours":
            around = np.ma.masked_invalid(np.append(mean, np.nan)[self.neighbours])
            return getattr(around, statistic)(axis=1).filled(np.nan)
        windows = self.windows(self.grid.refined(len(detail) // len(mean)), self.size * _WIDTHS.get(kind, 1))
        if kind == "above":
            return windows.mean(np.where(np.isnan(detail), np.nan, detail <= int(statistic)))
        if statistic in ("min", "max"):
            return windows.extreme(detail, np.fmin if statistic == "min" else np.fmax)
        average = windows.mean(detail)
        return average if statistic == "mean" else np.sqrt((windows.mean(detail**2) - average**2).clip(min=0))
