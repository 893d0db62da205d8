"""One fetch from a set of files: survey them, work out what the store lacks, and read that."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from shoalcast.core.errors import ShoalcastError, SourceError
from shoalcast.core.field import Field, Period
from shoalcast.sources.base import Batch, Request
from shoalcast.sources.cf import limits
from shoalcast.sources.cf.holdings import Contents, File, Holding, Step, digest, find_files, holdings_of, settle_periods
from shoalcast.sources.cf.merging import Layers, merge
from shoalcast.sources.cf.reader import Layer, Reader
from shoalcast.sources.files import FileSource

_VALUES_PER_BATCH = 8_000_000
_EXAMPLES = 3
_QUICK_SURVEY = 4
"""A survey of more new files than this is saved before any is read, so that it need not be repeated."""
_LEAST_REACH = 0.9
_EVENING = timedelta(hours=6)
"""A forecast that is delivered this close to midnight is also the next day's."""


class Delivery:
    """Its memo has three parts.

    `files` is each file's contents by its version, so that an unchanged file is not opened. `resent` pairs a held day's
    version with the one sent after it, because the store keeps the old version when the values are the same.
    `forecast` identifies the last forecast that was sent.
    """

    def __init__(self, source: FileSource, request: Request) -> None:
        self.source, self.request = source, request
        lone_file = set("*?[").isdisjoint(source.pattern)
        self.reader = Reader(request, source.name, source.units, source.climatology, lone_file)
        settings = digest(source.name, source.units, source.climatology, request.variable, request.grid, request.depths)
        self.memo: Mapping[str, Any] = (
            request.memo if request.memo.get("settings") == settings else {"settings": settings}
        )
        self.problems: list[str] = []
        self.notices: list[str] = []
        self.unreadable: set[File] = set()
        self.issued = request.today
        self.told_short = False

    def batches(self) -> Iterator[Batch]:
        files = self._survey(find_files(self.source.folder, self.source.pattern))
        mine = self._in_region(self._with_variable(files))
        # Dated by the newest file, so that a feed that has stopped does not look fresh.
        written = datetime.fromtimestamp(max(file.modified for file in mine) / 1e9, UTC)
        self.issued = min(self.issued, (written + _EVENING).date())
        holdings = [holding for holding in self._holdings(mine) if self._is_wanted(holding)]
        surveyed = {**self.memo, "files": {file.version: vars(file.contents) for file in files}}
        forecast = [holding for holding in holdings if self._is_forecast(holding)]
        forecast_mark = digest(self.issued, [(holding.day, holding.version) for holding in forecast])
        due = [holding for holding in holdings if not (self._is_forecast(holding) or self._is_held(holding))]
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
                contents = Contents(**known[file.version]) if file.version in known else self.reader.survey(file.path)
                surveyed.append(replace(file, contents=contents))
            except ShoalcastError as error:
                self.problems.append(f"{file.origin}: {error}")
        return surveyed

    def _with_variable(self, files: Sequence[File]) -> list[File]:
        """A file's only field is taken just when no file has a recognised one, and the files agree on its name."""
        sought = self.source.name or self.request.variable.name
        guesses = {file.contents.field for file in files if file.contents.guessed}
        chosen = [file for file in files if file.contents.field and not file.contents.guessed]
        if not chosen and len(guesses) == 1:
            chosen = [file for file in files if file.contents.guessed]
        if not chosen and self.problems:
            raise SourceError(_some(self.problems, "\n"))
        if not chosen:
            names = sorted(guesses.union(*(file.contents.others for file in files)))
            raise ShoalcastError(
                f"Found no '{sought}' in '{self.source.pattern}', whose fields are: {', '.join(names) or 'none'}. "
                "Set `name` for the variable to one of them, or correct `files`."
            )
        used = set(chosen)
        if passed := [file.origin for file in files if file not in used and self._is_new(file)]:
            self.notices.append(f"Passed over files with no '{sought}': {_some(passed, ', ')}.")
        return chosen

    def _in_region(self, files: Sequence[File]) -> list[File]:
        outside = [file for file in files if file.contents.outside]
        if len(outside) == len(files):
            said = [f"{file.origin}: {file.contents.outside}" for file in outside]
            raise SourceError(_some([*self.problems, *said], "\n"))
        if passed := [file.origin for file in outside if self._is_new(file)]:
            self.notices.append(f"Passed over files outside the region: {_some(passed, ', ')}.")
        return [file for file in files if not file.contents.outside]

    def _is_new(self, file: File) -> bool:
        return file.version not in self.memo.get("files", {})

    def _holdings(self, files: Sequence[File]) -> list[Holding]:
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
        return holdings_of(alike, period, climatology=self.source.climatology)

    def _is_wanted(self, holding: Holding) -> bool:
        if holding.period in (Period.STATIC, Period.CLIMATOLOGY):
            return True
        start, end = self.request.start, self.request.end
        if (start and holding.last_day < start) or (end and holding.day > end):
            return False
        return self.source.has_forecast or holding.day <= self.request.today

    def _is_forecast(self, holding: Holding) -> bool:
        last_known = self.issued - timedelta(self.request.latency_days)
        dated = holding.period in (Period.DAY, Period.MONTH)
        return self.source.has_forecast and dated and holding.last_day > last_known

    def _is_held(self, holding: Holding) -> bool:
        if not (held := self.request.held.get(holding.day)):
            return False
        resent = self.memo.get("resent", {}).get(holding.day.isoformat())
        return held[1] == holding.version or resent == [held[1], holding.version]

    def _resent(self, sent: Sequence[Holding]) -> dict[str, list[str]]:
        held = self.request.held
        again = [holding for holding in sent if holding.day in held and not self._is_forecast(holding)]
        return self.memo.get("resent", {}) | {
            holding.day.isoformat(): [held[holding.day][1], holding.version] for holding in again
        }

    def _groups(self, holdings: Sequence[Holding]) -> Iterator[list[Holding]]:
        group: list[Holding] = []
        size = 0
        for holding in holdings:
            values, remedy = len(holding.steps) * self.request.grid.size, "Average or merge its steps first."
            limits.refuse_over(limits.DAY, str(holding.day), values, "values over its steps and files", remedy)
            group.append(holding)
            size += values
            if size >= _VALUES_PER_BATCH or holding is holdings[-1]:
                yield group
                group, size = [], 0

    def _fields(self, holdings: Sequence[Holding]) -> list[Field]:
        layers = self._read([step for holding in holdings for step in holding.steps])
        fields, disputed, short = [], defaultdict(list), {}
        for holding in holdings:
            if merged := merge(holding, layers):
                # A field made without one of its files must not pass for the finished one.
                version = holding.version + ("" if all(step in layers for step in holding.steps) else "-partial")
                issued = self.issued if self._is_forecast(holding) else None
                about = (merged.origin, version, holding.period, holding.day, issued, merged.note)
                fields.append(Field(merged.values, *about))
                if merged.disputed:
                    disputed[merged.origin].append(holding)
                if merged.reach < _LEAST_REACH and any(self._is_new(step.file) for step in holding.steps):
                    short[merged.origin] = f"{merged.origin} ({merged.reach:.0%})"
        self.notices += [_dispute(origin, found) for origin, found in disputed.items()]
        if short and not self.told_short:
            shares, self.told_short = _some(list(short.values()), ", "), True
            self.notices.append(f"Only part of the region is covered by {shares}. Check `bbox` and `files`.")
        return fields

    def _read(self, steps: Sequence[Step]) -> Layers:
        by_file = defaultdict(list)
        for step in sorted(steps, key=lambda step: step.place):
            by_file[step.file].append(step)
        layers: dict[Step, Layer] = {}
        for file, wanted in by_file.items():
            try:
                read = self.reader.read(file.path, file.contents, [step.place for step in wanted])
                layers.update(zip(wanted, read, strict=True))
            except ShoalcastError as error:
                if file not in self.unreadable:
                    self.problems.append(f"{file.origin}: {error}")
                self.unreadable.add(file)
        return layers


def _dispute(winner: str, holdings: Sequence[Holding]) -> str:
    days = sorted({str(holding.day) for holding in holdings})
    what = "the static field" if holdings[0].period is Period.STATIC else _some(days, ", ")
    origins = sorted({step.file.origin for holding in holdings for step in holding.steps})
    return f"Found different values for {what} in {_some(origins, ', ')}. Kept the newest with data, from {winner}."


def _some(items: Sequence[str], separator: str) -> str:
    rest = [f"and {len(items) - _EXAMPLES} more"] if len(items) > _EXAMPLES else []
    return separator.join([*items[:_EXAMPLES], *rest])
