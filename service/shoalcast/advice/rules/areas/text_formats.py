"""GeoJSON and KML. Either can name other files and addresses, which GDAL would follow, so they are read here."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import shapely

from shoalcast.advice.rules.areas.features import (
    MAX_ELEMENTS,
    MAX_FEATURES,
    MAX_NESTING,
    MAX_POINTS,
    Feature,
    check_limit,
)


def read_geojson(path: Path) -> Iterator[Feature]:
    content = path.read_bytes()
    # Counted first, because a parsed point takes twenty times the room of its text.
    check_limit(content.count(b"[") + content.count(b"{"), MAX_POINTS + 10 * MAX_FEATURES, "points and brackets")
    document = json.loads(content)
    if not isinstance(document, dict) or "type" not in document:
        raise ValueError("it is JSON, but not GeoJSON")
    crs = None
    if declared := document.get("crs"):
        if not (code := re.search(r"(EPSG|ESRI)\b.*?(\d+)$|CRS:?84$", declared["properties"].get("name", ""), re.I)):
            raise ValueError("its CRS is not given by an EPSG code")
        crs = f"{code[1]}:{code[2]}" if code[1] else None
    for entry in document["features"] if document["type"] == "FeatureCollection" else [document]:
        geometry = entry["geometry"] if entry["type"] == "Feature" else entry
        yield Feature(geometry and shapely.geometry.shape(geometry), dict(entry.get("properties") or {}), crs)


class _BoundedTreeBuilder(ElementTree.TreeBuilder):
    _depth = _elements = 0

    def doctype(self, *_: str | None) -> None:
        raise ValueError("KML has no DOCTYPE")

    def start(self, tag: str, attributes: dict[str, str], /) -> ElementTree.Element:
        self._depth, self._elements = self._depth + 1, self._elements + 1
        check_limit(self._depth, MAX_NESTING, "levels of nesting")
        check_limit(self._elements, MAX_ELEMENTS, "XML elements")
        return super().start(tag, attributes)

    def end(self, tag: str, /) -> ElementTree.Element:
        self._depth -= 1
        return super().end(tag)


def read_kml(path: Path) -> Iterator[Feature]:
    root = ElementTree.parse(path, ElementTree.XMLParser(target=_BoundedTreeBuilder())).getroot()
    if root.find(".//{*}NetworkLink") is not None:
        raise ValueError("it links to other files, which are not followed")
    commas = sum((ring.text or "").count(",") for ring in root.iterfind(".//{*}coordinates"))
    check_limit(commas // 2, MAX_POINTS, "points")
    for mark in root.iterfind(".//{*}Placemark"):
        attributes = {"name": mark.findtext("{*}name")}
        attributes |= {data.get("name", ""): data.findtext("{*}value") for data in mark.iterfind(".//{*}Data")}
        attributes |= {data.get("name", ""): data.text for data in mark.iterfind(".//{*}SimpleData")}
        polygons = [
            shapely.Polygon(_rings(polygon, "outer")[0], _rings(polygon, "inner"))
            for polygon in mark.iterfind(".//{*}Polygon")
        ]
        lines = [shapely.LineString()] * len(mark.findall(".//{*}LineString"))
        yield Feature(shapely.GeometryCollection(polygons + lines), attributes, None)


def _rings(polygon: ElementTree.Element, side: str) -> list[list[tuple[float, ...]]]:
    rings = polygon.iterfind(f"{{*}}{side}BoundaryIs/{{*}}LinearRing/{{*}}coordinates")
    texts = (",".join(part.strip() for part in (ring.text or "").split(",")) for ring in rings)
    return [[_point(point) for point in text.split()] for text in texts]


def _point(text: str) -> tuple[float, ...]:
    if len(numbers := text.rstrip(",").split(",")) not in (2, 3):
        raise ValueError(f"'{text[:40]}' is not longitude,latitude with decimal points")
    return tuple(map(float, numbers[:2]))
