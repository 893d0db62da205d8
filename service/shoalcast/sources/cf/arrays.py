"""A file's arrays, read in windows and unpacked."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
from numpy.typing import NDArray

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.locks import NETCDF


@dataclass(frozen=True)
class Array:
    name: str
    dims: tuple[str, ...]
    attrs: Mapping[str, Any]
    stored: Any
    """The library's lazy array, still packed."""

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.dims, self.stored.shape, strict=True))

    def text(self, attribute: str) -> str:
        return str(self.attrs.get(attribute, "")).strip()

    def coordinates(self) -> Floats:
        """All of it, unmasked: some writers give axes a fill value of zero."""
        values = np.asarray(self.stored[...])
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
        limits = self.attrs.get("valid_range", (self.attrs.get("valid_min"), self.attrs.get("valid_max")))
        for given, beyond in zip(limits, (np.less, np.greater), strict=False):
            limit = np.asarray(given)
            if limit.dtype.kind == "f":
                invalid |= beyond(values, limit) & ~np.isclose(values, limit)
            elif limit.dtype.kind == "i" and packed.dtype.kind == "u" and limit.itemsize == packed.itemsize:
                invalid |= beyond(packed, limit.astype(packed.dtype))
            # Short integer limits on floats were left behind when the file was unpacked.
            elif limit.dtype.kind in "iu" and (packed.dtype.kind != "f" or limit.itemsize > 2):
                invalid |= beyond(packed, limit)
        return invalid


@dataclass(frozen=True)
class Dataset:
    name: str
    arrays: Mapping[str, Array]
    attrs: Mapping[str, Any]


@contextmanager
def open_dataset(path: Path) -> Iterator[Dataset]:
    """NetCDF is read without xarray, which takes longer to import than twenty years of a region take to read."""
    if path.is_dir():
        import xarray

        with xarray.open_dataset(path, engine="zarr", decode_cf=False, cache=False, consolidated=False) as store:
            arrays = [Array(str(name), tuple(map(str, v.dims)), v.attrs, v) for name, v in store.variables.items()]
            yield Dataset(path.name, {array.name: array for array in arrays}, store.attrs)
        return
    with NETCDF, netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        arrays = [Array(name, v.dimensions, v.__dict__, v) for name, v in file.variables.items()]
        dataset = Dataset(path.name, {array.name: array for array in arrays}, file.__dict__)
        # The library reads zeros past the end of a classic file, and reports nothing.
        if file.disk_format == "NETCDF3" and path.stat().st_size < _least_classic_size(dataset, file):
            raise ShoalcastError("It is cut short. Download or copy it again.")
        yield dataset


def _least_classic_size(dataset: Dataset, file: netCDF4.Dataset) -> int:
    """Header and data, as the classic format lays them out."""

    def padded(value: Any) -> int:
        return 4 * math.ceil((len(value) if isinstance(value, str) else np.asarray(value).nbytes) / 4)

    def attributes(attrs: Mapping[str, Any]) -> int:
        return 8 + sum(12 + padded(name) + padded(value) for name, value in attrs.items())

    entry = 20 if file.data_model == "NETCDF3_CLASSIC" else 24
    size = 24 + sum(8 + padded(name) for name in file.dimensions) + attributes(dataset.attrs)
    for array in dataset.arrays.values():
        size += entry + padded(array.name) + 4 * len(array.dims) + attributes(array.attrs)
        size += math.prod(array.stored.shape) * array.stored.dtype.itemsize
    return size
