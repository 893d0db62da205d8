"""Outlines and bearings on a globe that wraps at 180°."""

import math
from typing import Any, Literal

import numpy as np
import shapely
from shapely import Geometry, MultiPolygon

from shoalcast.core.grid import KM_PER_MILE, distance_km
from shoalcast.core.results import Result

TURNS = (-360, 0, 360)
_POINTS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


class Outline(Result):
    """GeoJSON, cut at 180°."""

    type: Literal["MultiPolygon", "Polygon"]
    coordinates: list[Any]


def shifted(shape: Any, east: float) -> Any:
    return shapely.transform(shape, lambda points: points + np.array([east, 0]))


def polygons_in(shape: Any) -> list[shapely.Polygon]:
    parts = shapely.get_parts(shapely.get_parts(shape))
    return [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]


def wrapped(shape: Geometry) -> MultiPolygon:
    """Cut at 180° into parts within -180..180, wound as GeoJSON asks."""
    west, _, east, _ = shape.bounds
    if west < -180 or east > 180:
        world = shapely.box(-180, -90, 180, 90)
        shape = shapely.union_all([shapely.make_valid(shifted(shape, turn)) & world for turn in TURNS])
    return shapely.orient_polygons(MultiPolygon(polygons_in(shape)))


def as_geojson(outline: bytes) -> Outline:
    return Outline.model_validate_json(shapely.to_geojson(shapely.from_wkb(outline)))


def distance_nm(lat: float, lon: float, to_lat: float, to_lon: float) -> float:
    return float(distance_km(lat, lon, to_lat, to_lon)) / KM_PER_MILE


def bearing(lat: float, lon: float, to_lat: float, to_lon: float) -> int:
    """Degrees true at the start of the great circle."""
    y, to_y, turn = map(math.radians, (lat, to_lat, to_lon - lon))
    north = math.cos(y) * math.sin(to_y) - math.sin(y) * math.cos(to_y) * math.cos(turn)
    return round(math.degrees(math.atan2(math.sin(turn) * math.cos(to_y), north))) % 360


def compass_point(degrees: float) -> str:
    return _POINTS[round(degrees / 45) % 8]


def degrees_and_minutes(lat: float, lon: float) -> str:
    """As in `41 15.0N 150 45.0E`."""

    def spell(angle: float, width: int, sides: str) -> str:
        degrees, tenths = divmod(round(abs(angle) * 600), 600)
        return f"{degrees:0{width}} {tenths / 10:04.1f}{sides[angle < 0]}"

    return f"{spell(lat, 2, 'NS')} {spell(lon, 3, 'EW')}"
