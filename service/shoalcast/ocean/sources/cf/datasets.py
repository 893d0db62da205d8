"""Opening a NetCDF file or a Zarr store.

This uses xarray's stores, which read no values. `xarray.open_groups` takes over twice as long on a small file, and by
default loads every axis before its size can be checked. They are imported late, because most polls open no file.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from shoalcast.core.errors import ShoalcastError
from shoalcast.ocean.sources.cf.arrays import Array
from shoalcast.ocean.sources.open_files import reopened

_ARCHIVES = (".gz", ".bz2", ".xz", ".zip", ".tar")


@dataclass(frozen=True)
class Dataset:
    name: str
    arrays: Mapping[str, Array]
    """By path, or by name in the result of `visible_from`."""
    attrs: Mapping[str, Any]
    group_attrs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def visible_from(self, centre: Array) -> "Dataset":
        """What an array can refer to: its own group, then those above it, then what fits its shape in any other."""
        arrays: dict[str, Array] = {}
        for array in sorted(self.arrays.values(), key=lambda a: (not centre.group.startswith(a.group), -len(a.group))):
            if centre.group.startswith(array.group) or (array.dims and array.sizes.items() <= centre.sizes.items()):
                arrays.setdefault(array.name, array)
        return Dataset(self.name, arrays, {**self.attrs, **self.group_attrs.get(centre.group, {})})


@contextmanager
def open_dataset(path: Path) -> Iterator[Dataset]:
    """The libraries' errors, here or while it is read, become `ShoalcastError`."""
    try:
        with _open_zarr(path) if path.is_dir() else reopened(path, _open_netcdf) as dataset:
            yield dataset
    except (OSError, RuntimeError, ValueError, LookupError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        remedy = "Unpack it first." if path.suffix.lower() in _ARCHIVES else "Download or copy it again."
        raise ShoalcastError(f"It cannot be read as NetCDF or Zarr ({cause}). {remedy}") from error


@contextmanager
def _open_zarr(path: Path) -> Iterator[Dataset]:
    from xarray.backends import ZarrStore

    with ZarrStore.open_group(path, mode="r", consolidated=False) as store:
        variables, attrs = store.load()
        yield Dataset(path.name, {name: Array(name, partial(variables.__getitem__, name)) for name in variables}, attrs)


@contextmanager
def _open_netcdf(path: Path) -> Iterator[Dataset]:
    from xarray.backends import NetCDF4DataStore

    with netCDF4.Dataset(path) as file:
        arrays, attrs = {}, {}
        for place, group in _groups(file, ""):
            store, attrs[place] = NetCDF4DataStore(group, mode="r"), group.__dict__
            for name, variable in group.variables.items():
                arrays[place + name] = Array(place + name, partial(store.open_store_variable, name, variable), variable)
        dataset = Dataset(path.name, arrays, attrs[""], attrs)
        # The library reads zeros past the end of a classic file, and reports nothing.
        if file.disk_format == "NETCDF3" and path.stat().st_size < _least_classic_size(dataset, file):
            raise ShoalcastError("It is cut short. Download or copy it again.")
        yield dataset


def _groups(group: netCDF4.Dataset, place: str) -> Iterator[tuple[str, netCDF4.Dataset]]:
    yield place, group
    for name, inner in group.groups.items():
        yield from _groups(inner, f"{place}{name}/")


def _least_classic_size(dataset: Dataset, file: netCDF4.Dataset) -> int:
    """Header and data, as the classic format lays them out."""

    def padded(value: Any) -> int:
        return 4 * math.ceil((len(value) if isinstance(value, str) else np.asarray(value).nbytes) / 4)

    def attributes(attrs: Mapping[str, Any]) -> int:
        return 8 + sum(12 + padded(name) + padded(value) for name, value in attrs.items())

    entry = 20 if file.data_model == "NETCDF3_CLASSIC" else 24
    size = 24 + sum(8 + padded(name) for name in file.dimensions) + attributes(dataset.attrs)
    for array in dataset.arrays.values():
        size += entry + padded(array.name) + 4 * len(array.dims) + attributes(array.stored.attrs)
        size += array.stored.nbytes
    return size
