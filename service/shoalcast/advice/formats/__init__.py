"""A run as a file. A format's libraries are imported only when it is asked for."""

from dataclasses import dataclass
from importlib import import_module
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from shoalcast.advice.sheets import BULLETIN_DAYS, Sheet
from shoalcast.core.errors import ShoalcastError, suggest
from shoalcast.core.times import LEADS

_CACHE_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Format:
    module: str
    extension: str
    media_type: str


FORMATS = {
    "netcdf": Format("netcdf", "nc", "application/x-netcdf"),
    "geotiff": Format("geotiff", "tif", "image/tiff; application=geotiff; profile=cloud-optimized"),
    "geojson": Format("vectors", "geojson", "application/geo+json"),
    "gpx": Format("vectors", "gpx", "application/gpx+xml"),
    "kml": Format("vectors", "kml", "application/vnd.google-earth.kml+xml"),
    "csv": Format("cells", "csv", "text/csv; charset=utf-8"),
    "png": Format("picture", "png", "image/png"),
    "text": Format("bulletin", "txt", "text/plain; charset=us-ascii"),
}


@dataclass(frozen=True)
class File:
    name: str
    media_type: str
    content: bytes
    about: dict[str, Any]
    """The run that it came from, and the days that it covers."""


def file_name(sheet: Sheet, form: str) -> str:
    day = f"issued_{sheet.run.issue_date}" if form == "netcdf" else sheet.valid_date
    return f"{sheet.run.fishery}_{day}.{FORMATS[form].extension}"


def render(sheet: Sheet, form: str) -> File:
    if form not in FORMATS:
        raise ShoalcastError(f"There is no format '{form}'. {suggest(form, FORMATS)}")
    leads = LEADS if form == "netcdf" else LEADS[sheet.lead : sheet.lead + (BULLETIN_DAYS if form == "text" else 1)]
    about = sheet.run.summary() | {"valid_dates": [sheet.run.valid_date(lead) for lead in leads]}
    return File(file_name(sheet, form), FORMATS[form].media_type, _content(sheet, form), about)


def _identity(sheet: Sheet, form: str) -> tuple[object, ...]:
    """A revision never changes, but it gains a flag once it is superseded."""
    run = sheet.run
    return sheet.connection.engine, run.id, run.published_at, run.digest, *run.flags.items(), sheet.lead, form


# A whole fleet asks for the same few files, and asks again to see whether they have changed.
@cached(LRUCache(_CACHE_BYTES, len), key=_identity, lock=Lock())
def _content(sheet: Sheet, form: str) -> bytes:
    return getattr(import_module(f"{__name__}.{FORMATS[form].module}"), f"as_{form}")(sheet)
