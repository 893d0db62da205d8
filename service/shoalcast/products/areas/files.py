"""The features in a GeoJSON, KML, GeoPackage or shapefile.

A file can name other files and addresses, and GDAL would follow them. So text formats are parsed here, and GDAL sees
only a private copy of a binary one, under a name of ours, once its first bytes have shown what it is.
"""

import json
import re
import sqlite3
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError

from shoalcast.core.errors import ShoalcastError

MAX_BYTES = 100 * 2**20
MAX_FEATURES = 50_000
_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, RuntimeError, SyntaxError),
    *(ShapelyError, DataLayerError, DataSourceError, sqlite3.Error, zipfile.BadZipFile, zlib.error),
)


@dataclass(frozen=True)
class Feature:
    shape: shapely.Geometry | None
    attributes: dict[str, Any]
    crs: str | None


def read_features(path: Path) -> list[Feature]:
    """Of every layer."""
    if (reader := _READERS.get(path.suffix.lower())) is None:
        raise ShoalcastError(f"{path.name} is not GeoJSON, KML, a GeoPackage or a shapefile (.shp, or a .zip of one).")
    if not path.is_file():
        raise ShoalcastError(f"There is no file {path}.")
    _check_size(path.stat().st_size)
    try:
        features = list(islice(reader(path), MAX_FEATURES + 1))
    except _DAMAGE as error:
        raise ShoalcastError(
            f"{path.name} cannot be read ({str(error)[:200]}). Export it again from its source."
        ) from error
    if len(features) > MAX_FEATURES:
        raise ShoalcastError(f"{path.name} has more than {MAX_FEATURES:,} features. Export only those in the region.")
    return features


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ShoalcastError(f"An areas file may hold {MAX_BYTES // 2**20} MB. Export only the areas in the region.")


def _geojson(path: Path) -> Iterator[Feature]:
    document = json.loads(path.read_bytes())
    crs = None
    if declared := document.get("crs"):
        if not (code := re.search(r"(EPSG|ESRI)\b.*?(\d+)$|CRS:?84$", declared["properties"].get("name", ""), re.I)):
            raise ValueError("its CRS is not given by an EPSG code")
        crs = f"{code[1]}:{code[2]}" if code[1] else None
    for entry in document["features"] if document["type"] == "FeatureCollection" else [document]:
        geometry = entry["geometry"] if entry["type"] == "Feature" else entry
        yield Feature(geometry and shapely.geometry.shape(geometry), dict(entry.get("properties") or {}), crs)


class _NoEntities(ElementTree.TreeBuilder):
    def doctype(self, *_: str | None) -> None:
        raise ValueError("KML has no DOCTYPE")


def _kml(path: Path) -> Iterator[Feature]:
    root = ElementTree.parse(path, ElementTree.XMLParser(target=_NoEntities())).getroot()
    if root.find(".//{*}NetworkLink") is not None:
        raise ValueError("it links to other files, which are not followed")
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


def _rings(polygon: ElementTree.Element, side: str) -> list[list[list[float]]]:
    rings = polygon.iterfind(f"{{*}}{side}BoundaryIs/{{*}}LinearRing/{{*}}coordinates")
    texts = (",".join(part.strip() for part in (ring.text or "").split(",")) for ring in rings)
    return [[[float(number) for number in point.split(",")[:2]] for point in text.split()] for text in texts]


def _geopackage(path: Path) -> Iterator[Feature]:
    with TemporaryDirectory() as folder:
        copy = Path(folder, "areas.gpkg")
        # Through SQLite, so that edits which a GIS still holds in its log come too.
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as source:
            with closing(sqlite3.connect(copy)) as target:
                source.backup(target)
            schema = source.execute("SELECT type, name, rootpage FROM sqlite_master").fetchall()
            if any(kind == "view" and name.lower().startswith("gpkg") for kind, name, _ in schema):
                raise ValueError("its catalogue is not made of tables")
            layers = [name for (name,) in source.execute("SELECT table_name FROM gpkg_geometry_columns")]
        # Views and virtual tables run code, and have no page of their own.
        if not set(layers) <= {name for kind, name, page in schema if kind == "table" and page}:
            raise ValueError("it has a layer that is not a plain table")
        for layer in layers:
            yield from _through_gdal(f"GPKG:{copy}", layer)


def _shapefile(path: Path) -> Iterator[Feature]:
    parts = {one.suffix.lower(): one for one in path.parent.iterdir() if one.stem == path.stem and one.is_file()}
    parts = {suffix: one for suffix, one in parts.items() if suffix in _SHAPEFILE_PARTS}
    _check_size(sum(one.stat().st_size for one in parts.values()))
    yield from _shapefile_parts({suffix: one.read_bytes() for suffix, one in parts.items()})


def _zipped(path: Path) -> Iterator[Feature]:
    with zipfile.ZipFile(path) as archive:
        layers: dict[PurePosixPath, dict[str, zipfile.ZipInfo]] = {}
        for member in archive.infolist():
            name = PurePosixPath(member.filename)
            if name.suffix.lower() in _SHAPEFILE_PARTS and not name.name.startswith("._"):
                layers.setdefault(name.with_suffix(""), {})[name.suffix.lower()] = member
        _check_size(sum(member.file_size for parts in layers.values() for member in parts.values()))
        if not (shapefiles := [parts for parts in layers.values() if ".shp" in parts]):
            raise ValueError("it holds no shapefile")
        for parts in shapefiles:
            yield from _shapefile_parts({suffix: archive.read(member) for suffix, member in parts.items()})


def _shapefile_parts(parts: dict[str, bytes]) -> Iterator[Feature]:
    if not parts[".shp"].startswith((9994).to_bytes(4, "big")):
        raise ValueError("it is not a shapefile")
    if ".shx" not in parts:
        raise ValueError("its .shx file is missing")
    with TemporaryDirectory() as folder:
        for suffix, content in parts.items():
            Path(folder, f"areas{suffix}").write_bytes(content)
        features = list(_through_gdal(str(Path(folder, "areas.shp")), None))
    if ".prj" in parts and any(feature.crs is None for feature in features):
        raise ValueError("its .prj file names no known CRS")
    yield from features


def _through_gdal(address: str, layer: str | None) -> Iterator[Feature]:
    with warnings.catch_warnings(action="ignore"):  # They are about faults that are repaired later.
        about, _, shapes, columns = pyogrio.raw.read(address, layer=layer, force_2d=True, max_features=MAX_FEATURES + 1)
    crs = None if "undefined" in (about["crs"] or "undefined").lower()[:40] else about["crs"]
    for shape, *values in zip(
        shapely.from_wkb(shapes, on_invalid="fix"), *(one.tolist() for one in columns), strict=True
    ):
        yield Feature(shape, dict(zip(about["fields"], values, strict=True)), crs)


_READERS: dict[str, Callable[[Path], Iterator[Feature]]] = {
    ".geojson": _geojson,
    ".json": _geojson,
    ".kml": _kml,
    ".gpkg": _geopackage,
    ".shp": _shapefile,
    ".zip": _zipped,
}
