"""One dataset as it stands now: which run it holds, and which of its days are owed."""

from collections.abc import Collection, Mapping

from shoalcast.core.times import LEADS, day_number
from shoalcast.ocean.sources.base import Request
from shoalcast.ocean.sources.copernicus.memo import FeedProgress
from shoalcast.ocean.sources.copernicus.reader import REVISED_DAYS, Reader

_TRIES_A_DAY = 3
"""An old day that is lost for good must not cost years of chunks at every poll."""


class Feed:
    def __init__(self, reader: Reader, progress: FeedProgress, request: Request, *, live: bool) -> None:
        self.reader, self.listing, self.progress, self.live = reader, reader.listing, progress, live
        self._today = day_number(request.today)
        listed = self.listing.days
        assert listed
        self.first, self.last = listed[0], listed[-1]
        self.run = min(self._made_on(), self._today)
        self.settled = min(self._today - request.latency_days, self.run - 1 if live else self.run)
        """The last day that is history. A run's own day and later ones stay forecasts, however old the run gets."""
        stop = min(self.last, self.run + LEADS[-1] if live else self.settled)
        self.listed = range(self.first, stop + 1)
        self.days = self.listed
        """Those that can be read now. A reanalysis can stay flagged for weeks, and its earlier days are safe."""
        if self.listing.updating_from is not None:
            self.days = range(0) if live else range(self.first, min(stop + 1, self.listing.updating_from))

    def _made_on(self) -> int:
        stamped = self.listing.stamp_day
        if not self.live:
            return self._today if stamped is None else stamped
        if stamped is None:
            return self.last - LEADS[-1]
        # A stamp also moves when a run ends after midnight or is touched up. Only a new run adds a day.
        before = self.progress.run
        if before is not None and self.progress.last_day == self.last <= before + LEADS[-1]:
            return before
        return stamped - 1 if self.last == stamped + LEADS[-1] - 1 else stamped

    def note_changes(self, held: Mapping[int, str], own: Collection[str], better: Collection[str]) -> None:
        """After an update, recent days are due again, as are days held from a lesser dataset. `held` gives ids."""
        progress, state = self.progress, f"{self.listing.state} {self.run}"
        # What was read while the clock ran ahead was stored under a day that has not come.
        if progress.state != state or progress.seen_on > self._today + 1:
            recent = range(min(self.run, progress.run or self.run) - REVISED_DAYS, self.listed.stop)
            lesser = (day for day, source in held.items() if source not in own and day in self.listed)
            due = {*progress.due, *recent, *lesser}
            progress.due = sorted(day for day in due if day in held or day > self.settled)
            progress.failures = 0
        if progress.seen_on != self._today:
            progress.failures, progress.seen_on = 0, self._today
        progress.due = [day for day in progress.due if held.get(day) not in better]
        progress.edition, progress.state = self.listing.edition, state
        if self.listing.updating_from is None:
            progress.run, progress.last_day = self._made_on(), self.last

    def owed(self, asked: range, held: Collection[int]) -> list[int]:
        due = set(self.progress.due)
        days = range(max(asked.start, self.listed.start), min(asked.stop, self.listed.stop))
        return [day for day in days if day in due or (day <= self.settled and day not in held)]

    def worth_trying(self, day: int) -> bool:
        return day in self.days and (self.progress.failures < _TRIES_A_DAY or not self.is_old(day))

    def is_old(self, day: int) -> bool:
        return day < self._today - REVISED_DAYS

    def mark_read(self, days: Collection[int]) -> None:
        self.progress.due = sorted(set(self.progress.due).difference(days))
