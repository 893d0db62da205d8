"""One variable of one file, on a region's grid."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.levels import Levels, choose_levels
from shoalcast.core.regrid import Regridder
from shoalcast.core.units import convert
from shoalcast.sources.base import Request
from shoalcast.sources.cf import names
from shoalcast.sources.cf.arrays import Array, Dataset, open_dataset
from shoalcast.sources.cf.axes import depth_axis, fields_of, horizontal_axes
from shoalcast.sources.cf.dates import STATIC, steps_of
from shoalcast.sources.cf.holdings import Contents

_VALUES_PER_READ = 4_000_000
_WITHOUT_LEVELS = {"depth", "sla", "mld", "zeu", "secchi", "waves"}
_NO_LEVELS = Levels(np.zeros(1, dtype=int), np.ones(1), "")


@dataclass(frozen=True)
class Reader:
    request: Request
    name: str | None
    units: str | None
    climatology: bool
    lone_file: bool

    def survey(self, path: Path) -> Contents:
        """What the file holds. Raises `ShoalcastError` if it holds the variable in a form that cannot be used."""
        variable = self.request.variable
        with _opened(path) as dataset:
            fields = fields_of(dataset)
            field = names.named(fields, self.name) if self.name else names.recognise(fields, variable.name)
            guessed = not (field or self.name) and len(fields) == 1 and names.could_be(fields[0], variable.name)
            if not (field := fields[0] if guessed else field):
                return Contents(others=[other.name for other in fields])
            steps = STATIC
            if variable.name != "depth":
                may_be_static = self.lone_file and not variable.units
                steps = steps_of(dataset, field, climatology=self.climatology, may_be_static=may_be_static)
            reach = self._layout(dataset, field, steps.dim).regrid.reach
            convert(np.zeros(0), self.units or field.text("units"), variable)
            if not steps.stamps:
                raise ShoalcastError("It has no time steps. Download it again.")
            return Contents(field.name, guessed, steps.dim, steps.stamps, steps.period, reach=reach)

    def read(self, path: Path, contents: Contents, steps: Sequence[int]) -> tuple[Floats, str]:
        """The rising `steps` as (step, row, column), and a note on what was done to them."""
        with _opened(path) as dataset:
            field = dataset.arrays[contents.field]
            layout = self._layout(dataset, field, contents.time_dim)
            at_once = max(1, _VALUES_PER_READ // layout.values_per_step)
            blocks = []
            for first in range(0, len(steps), at_once):
                values = layout.levels.mean(layout.read(field, np.array(steps[first : first + at_once])))
                values = convert(values, self.units or field.text("units"), self.request.variable)
                blocks.append(layout.regrid(_sea_depth(values, field) if self._is_depth else values))
            return np.concatenate(blocks), layout.levels.note

    @property
    def _is_depth(self) -> bool:
        return self.request.variable.name == "depth"

    def _layout(self, dataset: Dataset, field: Array, time_dim: str | None) -> "_Layout":
        request = self.request
        lat, lon = horizontal_axes(dataset, field)
        regrid = _regridder(lat.values.tobytes(), lon.values.tobytes(), request.grid, request.whole_cells)
        if not regrid.overlaps:
            raise ShoalcastError(
                f"It covers latitudes {lat.values.min():g} to {lat.values.max():g} and longitudes {lon.values.min():g} "
                f"to {lon.values.max():g}, which is outside the region. Check `bbox`: west, south, east, north."
            )
        depth = None if request.variable.name in _WITHOUT_LEVELS else depth_axis(dataset, field)
        if request.depths and not depth:
            raise ShoalcastError(f"{field.name} has no depth axis. Remove `depths` from the variable.")
        dims = (time_dim, depth.dim if depth else None, lat.dim, lon.dim)
        for dim, size in field.sizes.items():
            if size > 1 and dim not in dims:
                raise ShoalcastError(
                    f"{field.name} has {size} steps along '{dim}', which is not a time or depth coordinate. "
                    "Save the one that you want."
                )
        return _Layout(dims, choose_levels(depth.values, request.depths) if depth else _NO_LEVELS, regrid)


@dataclass(frozen=True)
class _Layout:
    dims: tuple[str | None, ...]
    """Time, depth, latitude and longitude."""
    levels: Levels
    regrid: Regridder

    @property
    def values_per_step(self) -> int:
        return self.levels.indices.size * self.regrid.rows.size * self.regrid.columns.size

    def read(self, field: Array, steps: Ints) -> Floats:
        """(step, level, latitude, longitude), whatever the file's order."""
        indices = (steps, self.levels.indices, self.regrid.rows, self.regrid.columns)
        window = {dim: index for dim, index in zip(self.dims, indices, strict=True) if dim in field.dims}
        values = field.read({dim: window.get(dim, np.zeros(1, dtype=int)) for dim in field.dims})
        ordered = np.moveaxis(values, [field.dims.index(dim) for dim in window], range(len(window)))
        return ordered.reshape([index.size for index in indices])


@contextmanager
def _opened(path: Path) -> Iterator[Dataset]:
    try:
        with open_dataset(path) as dataset:
            yield dataset
    except (OSError, RuntimeError, ValueError, LookupError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ShoalcastError(f"It cannot be read as NetCDF or Zarr ({cause}). Download or copy it again.") from error


@lru_cache(maxsize=8)
def _regridder(lats: bytes, lons: bytes, grid: Grid, whole_cells: bool) -> Regridder:
    return Regridder(np.frombuffer(lats), np.frombuffer(lons), grid, whole_cells=whole_cells)


def _sea_depth(values: Floats, field: Array) -> Floats:
    """Positive down with land missing, from either depth or elevation."""
    depths = -values if _is_elevation(values, field) else values
    return np.where(depths > 0, depths, np.nan)


def _is_elevation(values: Floats, field: Array) -> bool:
    label = f"{field.name} {field.text('standard_name')} {field.text('long_name')}".lower()
    direction = field.text("positive").lower()
    if direction == "up" or not (values > 0).any():
        return True
    if direction == "down" or "sea_floor_depth" in label:
        return False
    if re.search("elevation|altitude|height|topo|relief", label):
        return True
    if re.search("depth|bathym", label):
        # These names are used with either sign, so the sea is taken to be deeper than the land is high.
        return bool(np.nansum(values) < 0)
    return bool((values < 0).any())
