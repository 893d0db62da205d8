"""What a set of files holds, day by day."""

import glob
import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from shoalcast.core.errors import ShoalcastError, SourceError
from shoalcast.core.field import CLIMATOLOGY_YEAR, Period
from shoalcast.core.times import to_date
from shoalcast.ocean.sources.cf.periods import look_monthly
from shoalcast.ocean.sources.cf.timestamps import MINUTES_A_DAY, Timestamps

_ZARR_MARKERS = ("zarr.json", ".zgroup")
_LAST_NOMINAL_YEAR = 1900


@dataclass(frozen=True)
class FileContents:
    """What one file holds of a variable. Plain JSON, so that it can be remembered between ingests."""

    field: str = ""
    guessed: bool = False
    """Taken only because the file has no other field."""
    time_dim: str | None = None
    stamps: Timestamps = ()
    period: str | None = None
    others: Sequence[str] = ()
    """Its fields, if none is the variable."""
    outside: str = ""
    """What to say of it, if it lies wholly outside the region."""


@dataclass(frozen=True, eq=False)
class File:
    path: Path
    origin: str
    modified: int
    version: str
    contents: FileContents = FileContents()


class Step(NamedTuple):
    file: File
    place: int
    stamp: int


@dataclass(frozen=True)
class InventoryEntry:
    """Every step, in any file, that goes into the field of one day or month."""

    period: Period
    day: date
    steps: Sequence[Step]
    """Newest file first."""

    @property
    def last_day(self) -> date:
        return self.period.last_day(self.day)

    @property
    def version(self) -> str:
        return _version(self.period, frozenset([step.file.version for step in self.steps]))

    def times_of_day(self) -> list[list[Step]]:
        """The steps for each time of day. Two files that stamp a day 00:00 and 12:00 make one moment, not two."""
        if len(self.steps) == 1:
            return [list(self.steps)]
        by_stamp = defaultdict(list)
        for step in self.steps:
            by_stamp[step.stamp].append(step)
        in_one_file = len({(step.file, step.stamp) for step in self.steps}) > len({step.file for step in self.steps})
        if self.period is Period.DAY and (len(by_stamp) > 2 or in_one_file):
            return [by_stamp[stamp] for stamp in sorted(by_stamp)]
        return [list(self.steps)]


@lru_cache(maxsize=16)
def _version(period: Period, files: frozenset[str]) -> str:
    return digest(period.value, sorted(files))


def digest(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=6).hexdigest()


def find_files(folder: Path, pattern: str) -> list[File]:
    """NetCDF files and Zarr stores, newest first."""
    literal = folder / Path(pattern).expanduser()
    matches = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    paths = {literal} if literal.exists() else {folder / match for match in matches}
    stores = {path for path in paths if path.is_dir() and any((path / marker).exists() for marker in _ZARR_MARKERS)}
    paths = {path for path in paths if (path in stores or path.is_file()) and stores.isdisjoint(path.parents)}
    if not paths:
        hint = f"For a folder's files, write '{Path(pattern) / '*.nc'}'." if literal.is_dir() else "Check `files`."
        raise SourceError(f"No NetCDF file or Zarr store matches '{pattern}' in {folder}. {hint}")
    return sorted(_described(paths, folder), key=lambda file: (file.modified, file.origin), reverse=True)


def _described(paths: set[Path], folder: Path) -> Iterator[File]:
    for path in paths:
        try:
            stats = [part.stat() for part in (path.rglob("*") if path.is_dir() else [path]) if part.is_file()]
        except FileNotFoundError:  # Renamed by its writer since it was listed.
            continue
        origin = (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
        marks = sorted((stat.st_mtime_ns, stat.st_size) for stat in stats)
        if marks:
            yield File(path, origin, marks[-1][0], digest(origin, marks))


def settle_periods(files: Sequence[File]) -> list[File]:
    """Lone steps that do not say what they stand for are months if the files together look monthly."""
    monthly = look_monthly(stamp for file in files for stamp in file.contents.stamps)
    lone = Period.MONTH if monthly else Period.DAY
    return [
        file if file.contents.period else replace(file, contents=replace(file.contents, period=lone)) for file in files
    ]


def group_by_day(files: Sequence[File], period: Period, *, climatology: bool) -> list[InventoryEntry]:
    """By day. `files` are newest first, and all of `period`."""
    by_day = defaultdict(list)
    for file in files:
        for place, stamp in reversed(list(enumerate(file.contents.stamps))):
            if stamp is not None:
                day = to_date(stamp // MINUTES_A_DAY)
                by_day[day if period is Period.DAY else day.replace(day=1)].append(Step(file, place, stamp))
    days = sorted(by_day)
    if not (climatology or period is Period.CLIMATOLOGY or (period is Period.MONTH and _is_nominal_year(days))):
        return [InventoryEntry(period, day, by_day[day]) for day in days]
    if sorted(day.month for day in days) != list(range(1, 13)):
        raise ShoalcastError(
            f"A climatology has one field for each of the 12 months, but these files have {len(days)} in "
            f"{len({day.month for day in days})} months. Check `files` and `climatology` for the variable."
        )
    return [InventoryEntry(Period.CLIMATOLOGY, date(CLIMATOLOGY_YEAR, day.month, 1), by_day[day]) for day in days]


def _is_nominal_year(months: Sequence[date]) -> bool:
    years = {month.year for month in months}
    return len(months) == 12 and len(years) == 1 and (min(years) <= _LAST_NOMINAL_YEAR or years == {CLIMATOLOGY_YEAR})
