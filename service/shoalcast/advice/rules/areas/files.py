"""The features in a file of any supported format, zipped or not."""

import shutil
import sqlite3
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import ShapelyError

from shoalcast.advice.rules.areas.features import MAX_BYTES, MAX_FEATURES, Feature, check_limit
from shoalcast.advice.rules.areas.gdal_formats import SHAPEFILE_PARTS, read_geopackage, read_shapefile
from shoalcast.advice.rules.areas.text_formats import read_geojson, read_kml
from shoalcast.core.errors import ShoalcastError

_READERS = {".shp": read_shapefile, ".gpkg": read_geopackage, ".geojson": read_geojson, ".kml": read_kml}
"""Where an archive has one layer in several formats, the first of these is read."""
_ARCHIVES = (".zip", ".kmz")
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, RuntimeError, SyntaxError, OverflowError),
    *(EOFError, OSError, ShapelyError, DataLayerError, DataSourceError, sqlite3.Error, zipfile.BadZipFile, zlib.error),
)


def read_features(path: Path) -> list[Feature]:
    """Of every layer."""
    readers = _READERS | dict.fromkeys(_ARCHIVES, _read_archive) | {".json": read_geojson}
    if (reader := readers.get(path.suffix.lower())) is None:
        raise ShoalcastError(
            f"{path.name} is not GeoJSON, KML, KMZ, a GeoPackage, a shapefile (.shp) or a zip of them."
        )
    if not path.is_file():
        raise ShoalcastError(f"There is no file {path}.")
    check_limit(path.stat().st_size, MAX_BYTES, "bytes")
    try:
        features = list(islice(reader(path), MAX_FEATURES + 1))
    except _DAMAGE as error:
        raise ShoalcastError(
            f"{path.name} cannot be read ({_cause(error)}). Export it again from its source."
        ) from error
    check_limit(len(features), MAX_FEATURES, "features")
    return features


def _cause(error: Exception) -> str:
    match error:
        case RecursionError():
            return "it is nested too deeply"
        case UnicodeDecodeError():
            return "its text is not UTF-8"
        case KeyError():
            return f"{error} is missing"
    return str(error)[:200]


def _read_archive(path: Path) -> Iterator[Feature]:
    with zipfile.ZipFile(path) as archive:
        layers = _layers_in(archive)
        size = sum(member.file_size for parts in layers for member in parts.values())
        check_limit(size, MAX_BYTES, "bytes when unpacked")
        for parts in layers:
            with TemporaryDirectory() as folder:
                for suffix, member in parts.items():
                    with archive.open(member) as packed, Path(folder, f"areas{suffix}").open("wb") as copy:
                        shutil.copyfileobj(packed, copy)
                kind = next(iter(parts))
                yield from _READERS[kind](Path(folder, f"areas{kind}"))


def _layers_in(archive: zipfile.ZipFile) -> list[dict[str, zipfile.ZipInfo]]:
    """Each one's members by suffix, the main one first."""
    named: dict[PurePosixPath, dict[str, zipfile.ZipInfo]] = defaultdict(dict)
    for member in archive.infolist():
        if (name := PurePosixPath(member.filename.lower())).suffix and not name.name.startswith("._"):
            named[name.with_suffix("")][name.suffix] = member
    layers = []
    for name, parts in named.items():
        if kind := next((kind for kind in _READERS if kind in parts), None):
            wanted = SHAPEFILE_PARTS if kind == ".shp" else (kind,)
            layers.append({suffix: parts[suffix] for suffix in wanted if suffix in parts})
        elif parts.keys() & _ARCHIVES:
            # Passing over it would leave its water open.
            raise ShoalcastError(f"The archive holds another, '{name.name}'. Unpack it, and import each file.")
    if not layers:
        raise ValueError("it holds no shapefile, GeoPackage, GeoJSON or KML")
    return layers
