"""The file formats. Every command reads this list for its help, so it imports nothing heavy."""

from dataclasses import dataclass

BULLETIN_DAYS = 3


@dataclass(frozen=True)
class Format:
    label: str
    """For the map's list of downloads."""
    module: str
    """The one here that has the function `as_NAME`, from a `Sheet` to bytes."""
    extension: str
    media_type: str
    days: int | None = 1
    """How many it holds, from the one asked for. None for the whole run."""


FORMATS = {
    "gpx": Format("GPX", "vectors", "gpx", "application/gpx+xml"),
    "kml": Format("KML", "vectors", "kml", "application/vnd.google-earth.kml+xml"),
    "geojson": Format("GeoJSON", "vectors", "geojson", "application/geo+json"),
    "text": Format("Bulletin", "bulletin", "txt", "text/plain; charset=us-ascii", BULLETIN_DAYS),
    "png": Format("Chart", "picture", "png", "image/png"),
    "csv": Format("CSV", "cells", "csv", "text/csv; charset=utf-8"),
    "geotiff": Format("GeoTIFF", "geotiff", "tif", "image/tiff; application=geotiff; profile=cloud-optimized"),
    "netcdf": Format("NetCDF", "netcdf", "nc", "application/x-netcdf", None),
}
