"""One fetch from a set of files: survey them, work out what the store lacks, and read that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from shoalcast.core.errors import ShoalcastError, SourceError
from shoalcast.core.field import Field, Period
from shoalcast.ocean.sources.base import Batch
from shoalcast.ocean.sources.cf import limits
from shoalcast.ocean.sources.cf.inventory import (
    File,
    FileContents,
    InventoryEntry,
    Step,
    digest,
    find_files,
    group_by_day,
    settle_periods,
)
from shoalcast.ocean.sources.cf.merging import RegriddedSteps, merge
from shoalcast.ocean.sources.cf.reader import Reader, RegriddedStep

_VALUES_PER_BATCH = 8_000_000
_EXAMPLES = 3
_QUICK_SURVEY = 4
"""A survey of more new files than this is saved before any is read, so that it need not be repeated."""
_LEAST_REACH = 0.9
_EVENING = timedelta(hours=6)
"""A forecast that is delivered this close to midnight is also the next day's."""


class FileFetch:
    """One variable's fetch. What it remembers for the next, as the request's memo, has three parts.

    `files` is each file's contents by its version, so that an unchanged file is not opened. `resent` pairs a held day's
    version with the one sent after it, because the store keeps the old version when the values are the same.
    `forecast` identifies the last forecast that was sent.
    """

    def __init__(self, folder: Path, pattern: str, reader: Reader, *, has_forecast: bool) -> None:
        self.folder, self.pattern, self.reader, self.has_forecast = folder, pattern, reader, has_forecast
        self.request = request = reader.request
        settings = digest(reader.name, reader.units, reader.climatology, request.variable, request.grid, request.depths)
        self.memo: Mapping[str, Any] = (
            request.memo if request.memo.get("settings") == settings else {"settings": settings}
        )
        self.problems: list[str] = []
        self.notices: list[str] = []
        self.unreadable: set[File] = set()
        self.issued = request.today
        self.told_short = False

    def batches(self) -> Iterator[Batch]:
        files = self._survey(find_files(self.folder, self.pattern))
        mine = self._in_region(self._with_variable(files))
        # Dated by the newest file, so that a feed that has stopped does not look fresh.
        written = datetime.fromtimestamp(max(file.modified for file in mine) / 1e9, UTC)
        self.issued = min(self.issued, (written + _EVENING).date())
        entries = [entry for entry in self._inventory(mine) if self._is_wanted(entry)]
        surveyed = {**self.memo, "files": {file.version: vars(file.contents) for file in files}}
        forecast = [entry for entry in entries if self._is_forecast(entry)]
        forecast_mark = digest(self.issued, [(entry.day, entry.version) for entry in forecast])
        due = [entry for entry in entries if not (self._is_forecast(entry) or self._is_held(entry))]
        due += forecast if forecast_mark != self.memo.get("forecast") else []
        done, new = 0, surveyed["files"].keys() ^ self.memo.get("files", {}).keys()
        if len(new) > (_QUICK_SURVEY if due else 0):
            yield self._batch([], surveyed, 0)
        for group in self._groups(due):
            fields = self._fields(group)
            done += len(group)
            complete = done == len(due) and not self.unreadable
            memo = {**surveyed, "resent": self._resent(due), "forecast": forecast_mark} if complete else None
            yield self._batch(fields, memo, done / len(due))
        if not due:
            yield self._batch([], None, 1)

    def _batch(self, fields: Sequence[Field], memo: dict[str, Any] | None, progress: float) -> Batch:
        batch = Batch(fields, self.problems, self.notices, memo, progress)
        self.problems, self.notices = [], []
        return batch

    def _survey(self, files: Sequence[File]) -> list[File]:
        known, surveyed = self.memo.get("files", {}), []
        for file in files:
            try:
                contents = FileContents(**known[file.version]) if file.version in known else self.reader.survey(file)
                surveyed.append(replace(file, contents=contents))
            except ShoalcastError as error:
                self.problems.append(f"{file.origin}: {error}")
        return surveyed

    def _with_variable(self, files: Sequence[File]) -> list[File]:
        """A file's only field is taken just when no file has a recognised one, and the files agree on its name."""
        sought = self.reader.name or self.request.variable.name
        guesses = {file.contents.field for file in files if file.contents.guessed}
        chosen = [file for file in files if file.contents.field and not file.contents.guessed]
        if not chosen and len(guesses) == 1:
            chosen = [file for file in files if file.contents.guessed]
        if not chosen and self.problems:
            raise SourceError(_first_few(self.problems, "\n"))
        if not chosen:
            names = sorted(guesses.union(*(file.contents.others for file in files)))
            raise ShoalcastError(
                f"Found no '{sought}' in '{self.pattern}', whose fields are: {', '.join(names) or 'none'}. "
                "Set `name` for the variable to one of them, or correct `files`."
            )
        used = set(chosen)
        if passed := [file.origin for file in files if file not in used and self._is_new(file)]:
            self.notices.append(f"Passed over files with no '{sought}': {_first_few(passed, ', ')}.")
        return chosen

    def _in_region(self, files: Sequence[File]) -> list[File]:
        outside = [file for file in files if file.contents.outside]
        if len(outside) == len(files):
            said = [f"{file.origin}: {file.contents.outside}" for file in outside]
            raise SourceError(_first_few([*self.problems, *said], "\n"))
        if passed := [file.origin for file in outside if self._is_new(file)]:
            self.notices.append(f"Passed over files outside the region: {_first_few(passed, ', ')}.")
        return [file for file in files if not file.contents.outside]

    def _is_new(self, file: File) -> bool:
        return file.version not in self.memo.get("files", {})

    def _inventory(self, files: Sequence[File]) -> list[InventoryEntry]:
        """Of the finest period among the files, since a variable has one field for a date."""
        files = settle_periods(files)
        period = next(period for period in Period if any(file.contents.period == period for file in files))
        self.problems += [
            f"{file.origin}: Its period is '{file.contents.period}', but other files' is '{period}'. "
            "Narrow `files` to one kind."
            for file in files
            if file.contents.period != period
        ]
        alike = [file for file in files if file.contents.period == period]
        return group_by_day(alike, period, climatology=self.reader.climatology)

    def _is_wanted(self, entry: InventoryEntry) -> bool:
        if entry.period in (Period.STATIC, Period.CLIMATOLOGY):
            return True
        start, end = self.request.start, self.request.end
        if (start and entry.last_day < start) or (end and entry.day > end):
            return False
        return self.has_forecast or entry.day <= self.request.today

    def _is_forecast(self, entry: InventoryEntry) -> bool:
        last_known = self.issued - timedelta(self.request.latency_days)
        dated = entry.period in (Period.DAY, Period.MONTH)
        return self.has_forecast and dated and entry.last_day > last_known

    def _is_held(self, entry: InventoryEntry) -> bool:
        if not (held := self.request.held.get(entry.day)):
            return False
        resent = self.memo.get("resent", {}).get(entry.day.isoformat())
        return held[1] == entry.version or resent == [held[1], entry.version]

    def _resent(self, sent: Sequence[InventoryEntry]) -> dict[str, list[str]]:
        held = self.request.held
        again = [entry for entry in sent if entry.day in held and not self._is_forecast(entry)]
        return self.memo.get("resent", {}) | {
            entry.day.isoformat(): [held[entry.day][1], entry.version] for entry in again
        }

    def _groups(self, entries: Sequence[InventoryEntry]) -> Iterator[list[InventoryEntry]]:
        group: list[InventoryEntry] = []
        size = 0
        for entry in entries:
            values, remedy = len(entry.steps) * self.request.grid.size, "Average or merge its steps first."
            limits.refuse_over(limits.DAY, str(entry.day), values, "values over its steps and files", remedy)
            group.append(entry)
            size += values
            if size >= _VALUES_PER_BATCH or entry is entries[-1]:
                yield group
                group, size = [], 0

    def _fields(self, entries: Sequence[InventoryEntry]) -> list[Field]:
        maps = self._read([step for entry in entries for step in entry.steps])
        fields, disputed, short = [], defaultdict(list), {}
        for entry in entries:
            if merged := merge(entry, maps):
                # A field made without one of its files must not pass for the finished one.
                version = entry.version + ("" if all(step in maps for step in entry.steps) else "-partial")
                issued = self.issued if self._is_forecast(entry) else None
                about = (merged.origin, version, entry.period, entry.day, issued, merged.note)
                fields.append(Field(merged.values, *about))
                if merged.disputed:
                    disputed[merged.origin].append(entry)
                if merged.reach < _LEAST_REACH and any(self._is_new(step.file) for step in entry.steps):
                    short[merged.origin] = f"{merged.origin} ({merged.reach:.0%})"
        self.notices += [_dispute(origin, found) for origin, found in disputed.items()]
        if short and not self.told_short:
            shares, self.told_short = _first_few(list(short.values()), ", "), True
            self.notices.append(f"Only part of the region is covered by {shares}. Check `bbox` and `files`.")
        return fields

    def _read(self, steps: Sequence[Step]) -> RegriddedSteps:
        by_file = defaultdict(list)
        for step in sorted(steps, key=lambda step: step.place):
            by_file[step.file].append(step)
        maps: dict[Step, RegriddedStep] = {}
        for file, wanted in by_file.items():
            try:
                read = self.reader.read(file.path, file.contents, [step.place for step in wanted])
                maps.update(zip(wanted, read, strict=True))
            except ShoalcastError as error:
                if file not in self.unreadable:
                    self.problems.append(f"{file.origin}: {error}")
                self.unreadable.add(file)
        return maps


def _dispute(winner: str, entries: Sequence[InventoryEntry]) -> str:
    days = sorted({str(entry.day) for entry in entries})
    what = "the static field" if entries[0].period is Period.STATIC else _first_few(days, ", ")
    origins = _first_few(sorted({step.file.origin for entry in entries for step in entry.steps}), ", ")
    return f"Found different values for {what} in {origins}. Kept the newest with data, from {winner}."


def _first_few(items: Sequence[str], separator: str) -> str:
    rest = [f"and {len(items) - _EXAMPLES} more"] if len(items) > _EXAMPLES else []
    return separator.join([*items[:_EXAMPLES], *rest])
