"""A field's horizontal and vertical axes."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.units import convert
from shoalcast.core.variables import BUILT_IN
from shoalcast.ocean.sources.cf.arrays import Array
from shoalcast.ocean.sources.cf.datasets import Dataset

_LATITUDE = r"latitude|(nav_)?lats?|deg(rees?)?[_ ]?n(orth)?"
_LONGITUDE = r"longitude|(nav_)?lon[gs]?|deg(rees?)?[_ ]?e(ast)?"
_VERTICAL = r"depth[tuvw]?|depth_below\w+|elevation|altitude|z|zlev|lev|level"


@dataclass(frozen=True)
class Axis:
    dim: str | None
    """None for a scalar coordinate."""
    values: Floats


def fields_of(dataset: Dataset) -> list[Array]:
    """The arrays that could be maps."""
    arrays = dataset.arrays.values()
    bounds = {array.text(key) for array in arrays for key in ("bounds", "climatology")}
    return [
        array
        for array in arrays
        if len(array.dims) > 1
        and array.stored.dtype.kind in "fiu"
        and not (array.name in bounds or array.name.endswith(("_bnds", "_bounds")))
        and not _is_labelled(array, f"{_LATITUDE}|{_LONGITUDE}")
    ]


def horizontal_axes(dataset: Dataset, field: Array) -> tuple[Axis, Axis]:
    lat, lon = _horizontal(dataset, field, _LATITUDE, "y"), _horizontal(dataset, field, _LONGITUDE, "x")
    if lat.dim == lon.dim:
        raise ShoalcastError(f"{field.name} is a list of points, not a grid. Grid it by latitude and longitude first.")
    return lat, lon


def _horizontal(dataset: Dataset, field: Array, names: str, letter: str) -> Axis:
    fitting = [array for array in dataset.arrays.values() if array.dims and set(array.dims) <= set(field.dims)]
    found = [array for array in fitting if _is_labelled(array, names, array.text("long_name"))]
    found = found or [array for array in fitting if array.name.lower() == letter and _is_in_degrees(dataset, array)]
    if not found:
        raise ShoalcastError(
            f"{field.name} has no latitude and longitude coordinates. Regrid it to a regular grid in degrees first."
        )
    array = min(found, key=lambda array: len(array.dims))
    values = array.axis_values
    for place, dim in enumerate(array.dims):
        lines = np.moveaxis(values, place, 0).reshape(values.shape[place], -1)
        if values.ndim == 1 or (len(lines) > 1 and np.ptp(lines, axis=1).max() <= 1e-4):
            return Axis(dim, lines[:, 0].astype(np.float64))
    raise ShoalcastError(
        f"{field.name} is on a curvilinear grid. Regrid it to regular latitudes and longitudes first, for example "
        "with `cdo remapbil`."
    )


def _is_in_degrees(dataset: Dataset, axis: Array) -> bool:
    """GIS tools call the axes x and y whatever the projection."""
    mappings = {array.text("grid_mapping_name") for array in dataset.arrays.values()} - {""}
    return mappings == {"latitude_longitude"} if mappings else "degree" in axis.text("units").lower()


def depth_axis(dataset: Dataset, field: Array) -> Axis | None:
    """In metres. A scalar depth counts, being what is left when one level is cut from a file."""
    found = [
        array
        for array in dataset.arrays.values()
        if len(array.dims) < 2
        and set(array.dims) <= set(field.dims)
        and (_is_labelled(array, _VERTICAL) or array.text("axis") == "Z" or "positive" in array.stored.attrs)
    ]
    if not found:
        return None
    array = max(found, key=lambda array: len(array.dims))
    units = array.text("units")
    values = array.axis_values.ravel()
    try:
        # A decibar of sea water is a metre, to within 1%.
        metres = convert(values, None if units in ("dbar", "decibar") else units, BUILT_IN["depth"])
    except ShoalcastError:
        raise ShoalcastError(f"Its levels are in '{units}', not metres. Put it on depth levels first.") from None
    return Axis(array.dims[0] if array.dims else None, metres)


def _is_labelled(array: Array, names: str, *more_labels: str) -> bool:
    return _any_matches(names, array.name, array.text("standard_name"), array.text("units"), *more_labels)


@lru_cache(maxsize=1024)
def _any_matches(names: str, *labels: str) -> bool:
    """Cached, because a folder of daily files asks the same thousands of times."""
    return any(re.fullmatch(names, label, re.IGNORECASE) for label in labels)
