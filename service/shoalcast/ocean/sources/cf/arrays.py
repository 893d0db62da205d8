"""One array of a file, read in windows and within the size limits."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

from shoalcast.core.arrays import Floats, Ints
from shoalcast.ocean.sources.cf import limits
from shoalcast.ocean.sources.cf.decoding import decode_axis, decode_field, outside_valid_range

if TYPE_CHECKING:
    import xarray as xr

_STRIP_CACHE_BYTES, _STRIP_CACHE_SLOTS = 256 * 2**20, 10_007


class Array:
    def __init__(self, path: str, wrap: Callable[[], xr.Variable], netcdf: netCDF4.Variable | None = None) -> None:
        """`path` includes the NetCDF group, as in `night/sst`."""
        self.path, self._wrap, self._netcdf = path, wrap, netcdf
        self.name = path.rpartition("/")[2]
        self.group = path.removesuffix(self.name)

    @cached_property
    def stored(self) -> xr.Variable:
        """Lazy, and still packed. Made on demand, since reading a surveyed file needs only one of its arrays."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of a matrix that repeats a dimension.
            return self._wrap()

    @cached_property
    def dims(self) -> tuple[str, ...]:
        return tuple(map(str, self.stored.dims))

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.dims, self.stored.shape, strict=True))

    @property
    def _chunks(self) -> Sequence[int]:
        return self.stored.encoding.get("chunksizes") or self.stored.encoding.get("chunks") or ()

    def text(self, attribute: str) -> str:
        return str(self.stored.attrs.get(attribute, "")).strip()

    def refuse_large_chunks(self) -> None:
        """A chunk is unpacked whole, however little of it is wanted."""
        size = math.prod(self._chunks) * self.stored.dtype.itemsize
        limits.refuse_over(limits.CHUNK_BYTES, self.name, size, "bytes in a chunk", "Save it in smaller chunks.")

    @cached_property
    def axis_values(self) -> NDArray[Any]:
        """The whole of a coordinate."""
        limit = limits.AXIS if len(self.dims) < 2 else limits.COORDINATE_MESH
        subject = f"The coordinate '{self.name}'"
        limits.refuse_over(limit, subject, self.stored.size, "values", "Save the part that you need.")
        self.refuse_large_chunks()
        return decode_axis(self.stored).values

    def read(self, window: Mapping[str, Ints]) -> Floats:
        """float32 with NaN for missing, at the rising indices that `window` gives for every dimension."""
        with np.errstate(over="ignore", invalid="ignore"):
            values = _in_slices(self._decoded, [window[dim] for dim in self.dims])
            values[outside_valid_range(values, self.stored)] = np.nan
            return values.astype(np.float32, copy=False)

    @cached_property
    def _decoded(self) -> xr.Variable:
        return decode_field(self.stored)

    @contextmanager
    def chunk_cache(self, *, for_strips: bool) -> Iterator[None]:
        """Strips share chunks, so more are kept unpacked for them. The file may stay open, so all are freed after."""
        chunked = self._netcdf if self._chunks else None
        if chunked is not None and for_strips:
            chunked.set_var_chunk_cache(_STRIP_CACHE_BYTES, _STRIP_CACHE_SLOTS)
        yield
        if chunked is not None:
            chunked.set_var_chunk_cache(*netCDF4.get_chunk_cache())


def _in_slices(variable: xr.Variable, indices: Sequence[Ints], chosen: tuple[slice, ...] = ()) -> Floats:
    """Reads runs of neighbours as slices, since the libraries fetch listed indices one by one."""
    if not indices:
        return variable[chosen].values
    runs = np.split(indices[0], np.flatnonzero(np.diff(indices[0]) > 1) + 1)
    parts = [_in_slices(variable, indices[1:], (*chosen, slice(int(run[0]), int(run[-1]) + 1))) for run in runs]
    return np.concatenate(parts, axis=len(chosen)) if len(parts) > 1 else parts[0]
