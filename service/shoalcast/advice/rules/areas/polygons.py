"""Features as named, valid polygons in longitude and latitude."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely
from numpy.typing import NDArray

from shoalcast.advice.rules.areas.features import MAX_POINTS, Feature
from shoalcast.advice.rules.areas.files import read_features
from shoalcast.core.arrays import Floats
from shoalcast.core.errors import ShoalcastError, suggest
from shoalcast.core.shapes import polygons_in, wrapped
from shoalcast.core.text import printable

MAX_NAME = 200
_STEP_METRES = 2000
_LONGEST_RING_STEPS = 20_000
_MOST_TANGLED = 100
"""A crossed outline's length over its breadth. A coast of fjords stays far below it; points in random order do not."""
# Shapefiles allow ten letters, so writers abbreviate.
_NAMING = re.compile(r"name|_nm$|^(nom|nombre|nome|navn|naam|名称)(_|$)", re.I)
_NAMES_A_FILE = re.compile(r"PARAMETERFILE|init=|grids=(?!@null\b)", re.I)


@dataclass(frozen=True)
class Area:
    name: str
    outline: shapely.MultiPolygon


def read_areas(path: Path, where: Sequence[str] = (), name_from: str | None = None) -> list[Area]:
    """`where` holds conditions such as `State=CA`. Those on one attribute are alternatives."""
    if not (features := read_features(path)):
        raise ShoalcastError(f"{path.name} holds no features.")
    for feature in features:
        feature.attributes.setdefault("geometry", "polygon" if _is_area(feature.shape) else "other")
    attributes = list(dict.fromkeys(key for feature in features for key in feature.attributes))
    names = [_attribute_named(name_from, attributes)] if name_from else list(filter(_NAMING.search, attributes))
    names.sort(key=lambda key: key.lower() != "name")
    chosen, areas, points = _select(features, where, attributes), [], 0
    for place, feature in enumerate(chosen, 1):
        given = (_text(feature.attributes.get(key)) for key in names)
        name = next(filter(None, given), f"{path.stem} {place}" if len(chosen) > 1 else path.stem)[:MAX_NAME]
        try:
            areas.append(Area(name, _outline(feature, MAX_POINTS - points)))
        except (ValueError, pyproj.exceptions.ProjError, shapely.errors.ShapelyError) as error:
            raise ShoalcastError(f"Nothing was imported, because of '{name}' in {path.name}: {error}") from error
        points += shapely.get_num_coordinates(areas[-1].outline)
    return areas


def _text(value: Any) -> str:
    if value is None or value != value:
        return ""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return printable(text).strip()


def _attribute_named(name: str, attributes: Sequence[str]) -> str:
    if found := [key for key in attributes if key == name] or [
        key for key in attributes if key.lower() == name.lower()
    ]:
        return found[0]
    raise ShoalcastError(f"The file has no attribute '{name}'. {suggest(name, attributes)}")


def _select(features: list[Feature], where: Sequence[str], attributes: Sequence[str]) -> list[Feature]:
    wanted: dict[str, set[str]] = {}
    for condition in where:
        name, equals, value = (part.strip() for part in condition.partition("="))
        if not equals:
            raise ShoalcastError(f"--where takes ATTRIBUTE=VALUE, not '{condition}'.")
        key = _attribute_named(name, attributes)
        # A mistyped value among good ones would leave its water open.
        if value not in (known := {_text(feature.attributes.get(key)) for feature in features}):
            raise ShoalcastError(f"No feature has {key} = '{value}'. {suggest(value, known)[:300]}")
        wanted.setdefault(key, set()).add(value)
    if chosen := [feature for feature in features if _meets(feature.attributes, wanted)]:
        return chosen
    raise ShoalcastError("No feature meets every --where at once.")


def _meets(attributes: Mapping[str, Any], wanted: Mapping[str, set[str]]) -> bool:
    return all(_text(attributes.get(key)) in values for key, values in wanted.items())


def _parts(shape: shapely.Geometry | None) -> NDArray[np.object_]:
    parts = shapely.get_parts(shape)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    return parts


def _is_area(shape: shapely.Geometry | None) -> bool:
    """A point beside a polygon is its label. A line beside one may be a boundary, and cannot be ignored."""
    parts = _parts(shape)
    dimensions = shapely.get_dimensions(parts)
    return bool(((dimensions == 2) & ~shapely.is_empty(parts)).any() and (dimensions != 1).all())


def _outline(feature: Feature, points_left: int) -> shapely.MultiPolygon:
    if not _is_area(feature.shape):
        raise ValueError(
            "it is a point, a line or empty, not an area. Draw it as a polygon, or leave out all such features with "
            "--where geometry=polygon."
        )
    shapes = []
    for polygon in polygons_in(_parts(feature.shape)):
        rings = []
        for ring in shapely.get_rings(polygon):
            rings.append(_unwrapped_across_180(_in_degrees(ring, feature.crs)))
            if (points_left := points_left - len(rings[-1])) < 0:
                raise ShoalcastError(f"The areas pass the limit of {MAX_POINTS:,} points. Choose some with --where.")
        shapes.append(wrapped(_repaired(*rings)))
    if (whole := shapely.union_all(shapes)).is_empty:
        raise ValueError("its outline encloses nothing. Redraw it, or leave it out with --where.")
    return wrapped(whole)


def _repaired(shell: Floats, *holes: Floats) -> shapely.Geometry:
    middle = (shell[:, 0].min() + shell[:, 0].max()) / 2
    for hole in holes:
        hole[:, 0] -= 360 * np.round((hole[:, 0].mean() - middle) / 360)
    polygon, outline = shapely.Polygon(shell, holes), shapely.LinearRing(shell)
    if outline.length > _MOST_TANGLED * np.hypot(*np.ptp(shell, axis=0)) and not outline.is_simple:
        raise ValueError("its outline crosses itself all over, as if its points were out of order. Redraw it.")
    return polygon if polygon.is_valid else shapely.make_valid(polygon, method="structure")


def _in_degrees(ring: shapely.LinearRing, crs: str | None) -> Floats:
    points = shapely.get_coordinates(ring)
    if crs and np.isfinite(points).all():
        transformer, system = _transformer(crs)
        if system.is_projected:
            # A straight edge in a projection is a curve in degrees.
            step = max(_STEP_METRES / system.axis_info[0].unit_conversion_factor, ring.length / _LONGEST_RING_STEPS)
            points = shapely.get_coordinates(shapely.segmentize(ring, step))
        points = np.column_stack(transformer.transform(*points.T))
    if not (np.abs(points) <= (360.000001, 90.000001)).all():
        raise ValueError(
            "its coordinates are not longitudes and latitudes, in that order, and the file names no CRS that makes "
            "them so. Export it again with its CRS; a shapefile needs its .prj."
        )
    return points


@lru_cache(maxsize=8)
def _transformer(crs: str) -> tuple[pyproj.Transformer, pyproj.CRS]:
    if _NAMES_A_FILE.search(crs):
        raise ValueError("its CRS needs another file. Export it again in WGS 84.")
    pyproj.network.set_network_enabled(False)
    return pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True), pyproj.CRS(crs)


def _unwrapped_across_180(ring: Floats) -> Floats:
    """Each edge goes the short way round, except in a ring that spans the whole world."""
    lon = ring[:, 0] + 360 * np.round((np.unwrap(ring[:, 0], period=360) - ring[:, 0]) / 360)
    if abs(lon[0] - lon[-1]) < 180 and np.ptp(lon) > 1e-6:
        return np.column_stack([lon, ring[:, 1]])
    if 1e-6 < np.ptp(ring[:, 0]) < 360 - 1e-6:
        raise ValueError("it has an edge that spans over 180° of longitude. Add points along that edge, or split it.")
    return ring
