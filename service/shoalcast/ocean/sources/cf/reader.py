"""One variable of one file, on a region's grid."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.levels import Levels, choose_levels
from shoalcast.core.regrid import Regridder
from shoalcast.core.units import convert
from shoalcast.ocean.sources.base import Request
from shoalcast.ocean.sources.cf import limits, names
from shoalcast.ocean.sources.cf.arrays import Array
from shoalcast.ocean.sources.cf.axes import depth_axis, fields_of, horizontal_axes
from shoalcast.ocean.sources.cf.datasets import Dataset, open_dataset
from shoalcast.ocean.sources.cf.elevation import DepthSign, depth_sign
from shoalcast.ocean.sources.cf.inventory import File, FileContents
from shoalcast.ocean.sources.cf.periods import STATIC, time_axis

_WITHOUT_LEVELS = {"depth", "sla", "mld", "zeu", "secchi", "waves"}
_NO_LEVELS = Levels(np.zeros(1, dtype=int), np.ones(1), "")


class OutsideError(ShoalcastError):
    """A file lies wholly outside the region, which is no fault in one of a set of tiles."""


class RegriddedStep(NamedTuple):
    """One step of one file."""

    values: Floats
    note: str
    regrid: Regridder
    sign: DepthSign | None
    """For `depth`."""


@dataclass
class Reader:
    request: Request
    name: str | None
    units: str | None
    climatology: bool
    lone_file: bool

    def __post_init__(self) -> None:
        self._surveyed: dict[tuple[Path, int], _Window] = {}
        """By path and modification time. Reading a small file's axes again would cost as much as its values."""

    def survey(self, file: File) -> FileContents:
        """What the file holds. Raises `ShoalcastError` if it holds the variable in a form that cannot be used."""
        variable = self.request.variable
        with open_dataset(file.path) as whole:
            fields = fields_of(whole)
            field = names.named(fields, self.name) if self.name else names.recognise(fields, variable.name)
            guessed = not (field or self.name) and len(fields) == 1 and names.could_be(fields[0], variable.name)
            if not (field := fields[0] if guessed else field):
                return FileContents(others=[other.path for other in fields])
            dataset, steps = whole.visible_from(field), STATIC
            if variable.name != "depth":
                may_be_static = self.lone_file and not variable.units
                steps = time_axis(dataset, field, climatology=self.climatology, may_be_static=may_be_static)
            try:
                window = self._window(dataset, field, steps.dim)
            except OutsideError as error:
                return FileContents(field.path, guessed, outside=str(error))
            window.refuse_too_large(field)
            self._surveyed[file.path, file.modified] = window
            convert(np.zeros(0), self.units or field.text("units"), variable)
            if not steps.stamps:
                raise ShoalcastError("It has no time steps. Download it again.")
            return FileContents(field.path, guessed, steps.dim, steps.stamps, steps.period)

    def read(self, path: Path, contents: FileContents, steps: Sequence[int]) -> list[RegriddedStep]:
        """`steps` are rising."""
        with open_dataset(path) as dataset, ExitStack() as stack:
            field, variable = dataset.arrays[contents.field], self.request.variable
            surveyed = self._surveyed.pop((path, path.stat().st_mtime_ns), None)
            window = surveyed or self._window(dataset.visible_from(field), field, contents.time_dim)
            regrid, height = window.regrid, limits.READ // window.values_per_row
            at_once = height // regrid.rows.size
            stack.enter_context(field.chunk_cache(for_strips=not at_once))
            sign = depth_sign(field, window.strips(field, height)) if variable.name == "depth" else None

            def block(chosen: Sequence[int], rows: Ints) -> Floats:
                values = convert(window.read(field, chosen, rows), self.units or field.text("units"), variable)
                return sign.sea_depth(values) if sign else values

            def strip(step: int, rows: Ints) -> Floats:
                return block([step], rows).squeeze(0)

            if at_once:
                parts = (steps[first : first + at_once] for first in range(0, len(steps), at_once))
                grids = [values for part in parts for values in regrid(block(part, regrid.rows))]
            else:
                grids = [regrid.in_strips(partial(strip, step), height) for step in steps]
            return [RegriddedStep(values, window.levels.note, regrid, sign) for values in grids]

    def _window(self, dataset: Dataset, field: Array, time_dim: str | None) -> "_Window":
        request = self.request
        lat, lon = horizontal_axes(dataset, field)
        regrid = _regridder(lat.values.tobytes(), lon.values.tobytes(), request.grid, request.whole_cells)
        if not regrid.overlaps:
            raise OutsideError(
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
        return _Window(dims, choose_levels(depth.values, request.depths) if depth else _NO_LEVELS, regrid)


@dataclass(frozen=True)
class _Window:
    dims: tuple[str | None, ...]
    """Time, depth, latitude and longitude."""
    levels: Levels
    regrid: Regridder

    @property
    def values_per_row(self) -> int:
        return self.levels.indices.size * self.regrid.columns.size

    def refuse_too_large(self, field: Array) -> None:
        field.refuse_large_chunks()
        values, remedy = self.values_per_row * self.regrid.rows.size, "Coarsen it first, or narrow `bbox` or `depths`."
        limits.refuse_over(limits.FIELD, field.name, values, "values a step in the region", remedy)
        limits.refuse_over(limits.READ, field.name, self.values_per_row, "values along a row of the region", remedy)

    def read(self, field: Array, steps: Sequence[int], rows: Ints) -> Floats:
        """The mean over the levels, as (step, latitude, longitude) whatever the file's order."""
        indices = (np.array(steps), self.levels.indices, rows, self.regrid.columns)
        window = {dim: index for dim, index in zip(self.dims, indices, strict=True) if dim in field.dims}
        values = field.read({dim: window.get(dim, np.zeros(1, dtype=int)) for dim in field.dims})
        ordered = np.moveaxis(values, [field.dims.index(dim) for dim in window], range(len(window)))
        return self.levels.mean(ordered.reshape([index.size for index in indices]))

    def strips(self, field: Array, height: int) -> Iterator[Floats]:
        """Of the first step."""
        for first in range(0, self.regrid.rows.size, height):
            yield self.read(field, [0], self.regrid.rows[first : first + height])


@lru_cache(maxsize=32)
def _regridder(lats: bytes, lons: bytes, grid: Grid, whole_cells: bool) -> Regridder:
    return Regridder(np.frombuffer(lats), np.frombuffer(lons), grid, whole_cells=whole_cells)
