"""Masking and unpacking by xarray, with the attributes that it would misread put right first."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import netCDF4
import numpy as np

from shoalcast.core.arrays import Bools, Floats

if TYPE_CHECKING:
    import xarray as xr


def decode_field(stored: xr.Variable) -> xr.Variable:
    """Lazy floats, with NaN for fill values."""
    scale, offset = _packing(stored)
    # xarray knows nothing of NetCDF's default fill value, which marks what was never written.
    unwritten: Any = netCDF4.default_fillvals.get(stored.dtype.str[1:], []) if stored.dtype.itemsize > 1 else []
    fills = np.append(stored.attrs.get("_FillValue", unwritten), stored.attrs.get("missing_value", []))
    # It compares exactly, so -999.9 in double precision would miss -999.9 in single.
    fills = fills.astype(scale.dtype)
    if not _is_marked_unsigned(stored):
        return _decode(stored, scale_factor=scale, add_offset=offset, missing_value=fills)
    fills = np.where(fills < 0, fills + 256**stored.dtype.itemsize, fills)
    return _decode(stored, scale_factor=scale, add_offset=offset, missing_value=fills, _Unsigned="true")


def decode_axis(stored: xr.Variable) -> xr.Variable:
    """Unpacked but not masked: some writers give axes a fill value of zero."""
    if "scale_factor" not in stored.attrs and (stored.dtype.kind == "f" or "add_offset" not in stored.attrs):
        return stored
    scale, offset = _packing(stored, np.float64)
    return _decode(stored, scale_factor=scale, add_offset=offset)


def outside_valid_range(values: Floats, stored: xr.Variable) -> Bools:
    """xarray applies no range. Integer limits are packed, as CF has it. Writers that give floats mean unpacked ones."""
    attrs, (scale, offset) = stored.attrs, _packing(stored)
    ends = attrs.get("valid_range", (attrs.get("valid_min"), attrs.get("valid_max")))
    outside = np.zeros(values.shape, dtype=bool)
    for limit, beyond in zip(map(np.asarray, ends), (np.less, np.greater), strict=False):
        if limit.dtype.kind == "f":
            outside |= beyond(values, limit) & ~np.isclose(values, limit)
        # Short integer limits on floats were left behind when the file was unpacked.
        elif limit.dtype.kind in "iu" and (stored.dtype.kind != "f" or limit.itemsize > 2):
            if (stored.dtype.kind == "u" or _is_marked_unsigned(stored)) and limit.itemsize == stored.dtype.itemsize:
                limit = limit.astype(f"u{limit.itemsize}")
            unpacked = limit.astype(scale.dtype) * scale + offset
            outside |= beyond(values, unpacked) if scale > 0 else beyond(unpacked, values)
    return outside


def _packing(stored: xr.Variable, narrowest: type[np.floating] = np.float32) -> tuple[np.floating, np.floating]:
    """Scale and offset. xarray masks and unpacks in their type, so that must hold every stored value exactly."""
    real = np.result_type(stored.dtype, narrowest).type
    return real(stored.attrs.get("scale_factor", 1)), real(stored.attrs.get("add_offset", 0))


def _is_marked_unsigned(stored: xr.Variable) -> bool:
    return stored.dtype.kind == "i" and str(stored.attrs.get("_Unsigned")).strip().lower() == "true"


def _decode(stored: xr.Variable, **attrs: Any) -> xr.Variable:
    import xarray as xr

    packed = stored.copy(deep=False)
    packed.attrs = attrs
    with warnings.catch_warnings(action="ignore", category=xr.SerializationWarning):  # Of several fill values.
        return xr.decode_cf(xr.Dataset({"packed": packed}), decode_times=False, decode_coords=False).variables["packed"]
