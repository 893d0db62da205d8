"""GeoPackages and shapefiles.

A file can name other files and addresses, and GDAL would follow them. So it sees only a private copy, under a name of
ours, once the first bytes have shown what the file is.
"""

import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pyogrio
import shapely

from shoalcast.advice.rules.areas.features import MAX_BYTES, MAX_FEATURES, Feature, check_limit

SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_NOT_ASCII = bytes(range(128, 256))


def read_geopackage(path: Path) -> Iterator[Feature]:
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


def read_shapefile(path: Path) -> Iterator[Feature]:
    beside = (one for one in path.parent.iterdir() if one.stem.lower() == path.stem.lower() and one.is_file())
    parts = {one.suffix.lower(): one for one in sorted(beside, key=lambda one: one.stem == path.stem)}
    parts = {suffix: one for suffix, one in parts.items() if suffix in SHAPEFILE_PARTS}
    check_limit(sum(one.stat().st_size for one in parts.values()), MAX_BYTES, "bytes")
    contents = {suffix: one.read_bytes() for suffix, one in parts.items()}
    if not contents[".shp"].startswith((9994).to_bytes(4, "big")):
        raise ValueError("it is not a shapefile")
    if ".shx" not in parts:
        raise ValueError("its .shx file is missing")
    with TemporaryDirectory() as folder:
        for suffix, content in contents.items():
            # pyogrio fails on a CRS whose name is in a local code page. The name plays no part.
            Path(folder, f"areas{suffix}").write_bytes(
                content.translate(None, _NOT_ASCII) if suffix == ".prj" else content
            )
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
