"""Latitudes and longitudes, however they are written."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.grid import Grid
from shoalcast.logbooks.readers.cells import BadCellError, Cell, ParsedColumn, normalised, parse_column, quoted, signed
from shoalcast.logbooks.readers.headings import Heading
from shoalcast.logbooks.readers.vocabulary import HEMISPHERES

_AXES = {"lat": "latitude", "lon": "longitude"}
_SWAPPED = "latitude and longitude look swapped"
_SIDE = "|".join(sorted(HEMISPHERES, key=len, reverse=True))
_NUMBER = r"\d{1,3}(?:[.,]\d*)?|[.,]\d+"
_ANGLE = re.compile(
    rf"({_SIDE})? ?([-+])? ?({_NUMBER})"
    rf"(?:(?: ?(?:[°*do度:-]|deg) ?| )({_NUMBER})(?:(?: ?['分:-] ?| )({_NUMBER}))?)?"
    rf" ?(?:[°*度'\"分秒]|''|deg)? ?({_SIDE})?\.?"
)
# As a GPS receiver gives them: 4130.5N, 15015E, 0701530W.
_RUN_TOGETHER = re.compile(rf"(\d{{2,3}})(\d\d)(\d\d)?([.,]\d+)? ?({_SIDE})")
_MINUTES_AFTER_POINT = re.compile(r"^([^.,]*\d)[.,](\d+)(?=\D*$)")
_WKT_POINT = re.compile(r"point ?\((.*)\)")
_PAIRS = [
    re.compile(pattern)
    for pattern in (
        r"([^ns]*\d[^ns]*[ns])[ ,;/]*(.+)",
        r"([ns].+?)[ ,;/]*([ew].+)",
        r"\(?([^ ;/]+?)(?:, | ?[;/] ?| )([^ ;/)]+)\)?",
        r"([^,]+\.[^,]+),([^,]+)",
    )
]


def read_positions(
    lats: Sequence[Cell], lons: Sequence[Cell], lat_heading: Heading, lon_heading: Heading
) -> tuple[ParsedColumn, ParsedColumn]:
    """To 1e-6°, with longitudes in -180..180."""
    lat = parse_column(lats, _reader("lat", lat_heading, lon_heading))
    lon = parse_column(lons, _reader("lon", lon_heading, lat_heading))
    y, x = lat.values, lon.values
    impossible = (np.abs(y) > 90) | (np.abs(x) > 360) | ((y == 0) & (x == 0))
    for place in np.flatnonzero(impossible).tolist():
        swapped = 90 < abs(y[place]) <= 360 and abs(x[place]) <= 90
        reason = _SWAPPED if swapped else "the position is impossible"
        lat.faults[place] = f"{reason}: {quoted(lats[place])}, {quoted(lons[place])}"
    y, x = np.where(impossible, np.nan, y), np.where(impossible, np.nan, x)
    return ParsedColumn(_rounded(y), lat.faults), ParsedColumn(_rounded((np.round(x, 9) + 180) % 360 - 180), lon.faults)


def _reader(axis: str, heading: Heading, other_axis: Heading) -> Callable[[Cell], float]:
    read = partial(_angle, axis, heading.sign(axis, other_axis))
    if re.search(r"dd[.,]mm+\b", heading.text, re.IGNORECASE):
        return lambda cell: read(_minutes_apart(signed(cell)))
    if re.search(r"ddmm(?!ss)", heading.text, re.IGNORECASE):
        return lambda cell: read(re.sub(r"^(\D*)(\d*?)(\d\d?)(?=[.,]|\D*$)", _degrees_apart, signed(cell)))
    return read


def _minutes_apart(text: str) -> str:
    """41.30 as 41°30'."""
    return _MINUTES_AFTER_POINT.sub(lambda match: f"{match[1]} {match[2][:2]:0<2}.{match[2][2:]}", text)


def _degrees_apart(match: re.Match[str]) -> str:
    return f"{match[1]}{match[2] or 0} {match[3]}"


def _angle(axis: str, column_sign: int, cell: Cell) -> float:
    try:
        value = float(cell.replace(",", ".")) if isinstance(cell, str) else cell
    except ValueError:
        return _spelled_angle(axis, column_sign, cell)
    if isinstance(value, float) and abs(value) < 1e9:
        return -abs(value) if column_sign < 0 else value
    return _spelled_angle(axis, column_sign, cell)


def _spelled_angle(axis: str, column_sign: int, cell: Cell) -> float:
    text = signed(cell)
    if not text:
        raise BadCellError(f"no {_AXES[axis]} is given")
    if packed := _RUN_TOGETHER.fullmatch(text):
        text = " ".join(filter(None, packed.group(1, 2, 3))) + (packed[4] or "") + packed[5]
    elif re.fullmatch(r"\D*\d+[.,]\d+'\D*", text):
        text = _minutes_apart(text)
    match = _ANGLE.fullmatch(re.sub(r"(['°])([.,]\d+)", r"\2\1", text))
    if not match or (match[1] and match[6]):
        raise BadCellError(f"{_AXES[axis]} {quoted(cell)} cannot be read")
    parts = [float(part.replace(",", ".")) for part in match.group(3, 4, 5) if part]
    if any(part % 1 for part in parts[:-1]) or any(part > 60 for part in parts[1:]):
        raise BadCellError(f"{_AXES[axis]} {quoted(cell)} has impossible minutes or seconds")
    own_axis, sign = HEMISPHERES.get(match[1] or match[6], (axis, column_sign))
    if own_axis != axis:
        raise BadCellError(f"{_SWAPPED}: the {_AXES[axis]} is {quoted(cell)}")
    return (-1 if match[2] == "-" else sign) * sum(part / 60**place for place, part in enumerate(parts))


def _rounded(degrees: Floats) -> Floats:
    # The first rounding removes the arithmetic's noise, so that it cannot tip the second. Adding zero removes -0.
    return np.round(np.round(degrees * 1e6, 3)) / 1e6 + 0.0


def split_position(cell: Cell, *, lon_first: bool) -> tuple[str, str]:
    """The latitude and longitude in a cell that holds both. WKT puts the longitude first."""
    text = normalised(cell)
    if point := _WKT_POINT.fullmatch(text):
        text, lon_first = point[1], True
    first, second = next(((match[1], match[2]) for pair in _PAIRS if (match := pair.fullmatch(text))), (text, ""))
    return (second, first) if lon_first else (first, second)


def position_marks(cells: Iterable[Cell]) -> set[str]:
    """The decimal marks in use. Degrees never reach a thousand, so every mark is a decimal one."""
    return set(re.findall(r"[.,](?=\d)", " ".join(cell for cell in cells if isinstance(cell, str))))


def outside_note(lat: Floats, lon: Floats, grid: Grid) -> str | None:
    """A remark with the likely cause, if most positions miss the region."""
    outside = int((grid.locate(lat, lon) < 0).sum())
    if outside * 2 <= len(lat):
        return None
    repairs = {
        "The latitude and longitude columns may be swapped.": (lon, lat),
        "The longitudes may be missing a minus sign or a W, or have one too many.": (lat, -lon),
        "The latitudes may be missing a minus sign or an S, or have one too many.": (-lat, lon),
        "Latitudes and longitudes may both be missing a minus sign.": (-lat, -lon),
    }
    causes = (cause for cause, position in repairs.items() if (grid.locate(*position) >= 0).mean() > 0.5)
    cause = next(causes, "Check that the file belongs to this fishery.")
    return f"{outside:,} of {len(lat):,} positions lie outside the region. {cause}"
