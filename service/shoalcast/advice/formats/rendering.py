"""A run as a file. A format's libraries are imported only when it is asked for."""

from dataclasses import dataclass
from datetime import date
from importlib import import_module
from threading import Lock

from cachetools import LRUCache, cached

from shoalcast.advice.archive.runs import RunSummary
from shoalcast.advice.formats import FORMATS
from shoalcast.advice.sheets import Sheet
from shoalcast.core.errors import ShoalcastError, suggest
from shoalcast.core.times import LEADS

_CACHE_BYTES = 64 * 2**20


class FileSummary(RunSummary):
    valid_dates: list[date]


@dataclass(frozen=True)
class File:
    name: str
    media_type: str
    content: bytes
    about: FileSummary


def file_name(sheet: Sheet, form: str) -> str:
    day = sheet.valid_date if FORMATS[form].days else f"issued_{sheet.run.issue_date}"
    return f"{sheet.run.fishery}_{day}.{FORMATS[form].extension}"


def render(sheet: Sheet, form: str) -> File:
    if form not in FORMATS:
        raise ShoalcastError(f"There is no format '{form}'. {suggest(form, FORMATS)}")
    leads = LEADS[sheet.lead : sheet.lead + days] if (days := FORMATS[form].days) else LEADS
    about = FileSummary(**vars(sheet.run.summary()), valid_dates=[sheet.run.valid_date(lead) for lead in leads])
    return File(file_name(sheet, form), FORMATS[form].media_type, _content(sheet, form), about)


def _identity(sheet: Sheet, form: str) -> tuple[object, ...]:
    """A revision never changes, but it gains a flag once it is superseded."""
    run = sheet.run
    return sheet.connection.engine, run.id, run.published_at, run.digest, *run.flags.items(), sheet.lead, form


# A whole fleet asks for the same few files, and asks again to see whether they have changed.
@cached(LRUCache(_CACHE_BYTES, len), key=_identity, lock=Lock())
def _content(sheet: Sheet, form: str) -> bytes:
    return getattr(import_module(f"{__package__}.{FORMATS[form].module}"), f"as_{form}")(sheet)
