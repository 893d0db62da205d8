"""A file's arrays, read in windows and unpacked."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.sources.cf import limits

_STRIP_CACHE_BYTES, _STRIP_CACHE_SLOTS = 256 * 2**20, 10_007


@dataclass(frozen=True)
class Array:
    name: str
    dims: tuple[str, ...]
    attrs: Mapping[str, Any]
    stored: Any
    """The library's lazy array, still packed."""
    chunks: Sequence[int] = ()
    group: str = ""
    """Empty at the top of a file, and otherwise a path that ends in a slash."""

    @property
    def path(self) -> str:
        return self.group + self.name

    @property
    def holds_numbers(self) -> bool:
        return np.dtype(self.stored.dtype).kind in "fiu"

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.dims, self.stored.shape, strict=True))

    def text(self, attribute: str) -> str:
        return str(self.attrs.get(attribute, "")).strip()

    def refuse_large_chunks(self) -> None:
        """A chunk is unpacked whole, however little of it is wanted."""
        size = math.prod(self.chunks) * np.dtype(self.stored.dtype).itemsize
        limits.refuse_over(limits.CHUNK_BYTES, self.name, size, "bytes in a chunk", "Save it in smaller chunks.")

    @cached_property
    def whole(self) -> NDArray[Any]:
        """A coordinate as it is stored."""
        limit = limits.AXIS if len(self.dims) < 2 else limits.COORDINATE_MESH
        subject = f"The coordinate '{self.name}'"
        limits.refuse_over(limit, subject, math.prod(self.stored.shape), "values", "Save the part that you need.")
        self.refuse_large_chunks()
        return np.asarray(self.stored[...])

    def coordinates(self) -> Floats:
        """All of it, unmasked: some writers give axes a fill value of zero."""
        values = self.whole
        if values.dtype.kind == "f" and "scale_factor" not in self.attrs:
            return values
        return values * float(self.attrs.get("scale_factor", 1)) + float(self.attrs.get("add_offset", 0))

    def read(self, window: Mapping[str, Ints]) -> Floats:
        """float32 with NaN for missing, at the rising indices that `window` gives for every dimension."""
        packed = self._gather([window[dim] for dim in self.dims], ())
        default_fill: Any = netCDF4.default_fillvals.get(packed.dtype.str[1:], []) if packed.itemsize > 1 else []
        fills = np.append(self.attrs.get("_FillValue", default_fill), self.attrs.get("missing_value", []))
        with np.errstate(over="ignore", invalid="ignore"):
            missing = np.isin(packed, fills.astype(packed.dtype if packed.dtype.kind == "f" else float), kind="sort")
            if self.text("_Unsigned").lower() == "true" and packed.dtype.kind == "i":
                packed = packed.astype(f"u{packed.itemsize}")
            values = packed.astype(np.float32)
        values *= np.float32(self.attrs.get("scale_factor", 1))
        values += np.float32(self.attrs.get("add_offset", 0))
        values[missing | self._invalid(packed, values)] = np.nan
        return values

    @contextmanager
    def reading(self, *, in_strips: bool) -> Iterator[None]:
        """Strips share chunks, so more are kept unpacked for them. The file may stay open, so all are freed after."""
        is_chunked = isinstance(self.stored, netCDF4.Variable) and self.chunks
        if is_chunked and in_strips:
            self.stored.set_var_chunk_cache(_STRIP_CACHE_BYTES, _STRIP_CACHE_SLOTS)
        yield
        if is_chunked:
            self.stored.set_var_chunk_cache(*netCDF4.get_chunk_cache())

    def _gather(self, indices: Sequence[Ints], chosen: tuple[slice, ...]) -> NDArray[Any]:
        """Reads runs of neighbours as slices, since the libraries fetch listed indices one by one."""
        if not indices:
            return np.asarray(self.stored[chosen])
        runs = np.split(indices[0], np.flatnonzero(np.diff(indices[0]) > 1) + 1)
        parts = [self._gather(indices[1:], (*chosen, slice(int(run[0]), int(run[-1]) + 1))) for run in runs]
        return np.concatenate(parts, axis=len(chosen)) if len(parts) > 1 else parts[0]

    def _invalid(self, packed: NDArray[Any], values: Floats) -> Bools:
        """Integer limits are in packed units, as CF has it. Writers that give floats mean the unpacked values."""
        invalid = np.zeros(values.shape, dtype=bool)
        ends = self.attrs.get("valid_range", (self.attrs.get("valid_min"), self.attrs.get("valid_max")))
        for given, beyond in zip(ends, (np.less, np.greater), strict=False):
            limit = np.asarray(given)
            if limit.dtype.kind == "f":
                invalid |= beyond(values, limit) & ~np.isclose(values, limit)
            elif limit.dtype.kind == "i" and packed.dtype.kind == "u" and limit.itemsize == packed.itemsize:
                invalid |= beyond(packed, limit.astype(packed.dtype))
            # Short integer limits on floats were left behind when the file was unpacked.
            elif limit.dtype.kind in "iu" and (packed.dtype.kind != "f" or limit.itemsize > 2):
                invalid |= beyond(packed, limit)
        return invalid
