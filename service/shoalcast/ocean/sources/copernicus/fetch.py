"""One fetch of a daily variable: the reanalysis as far as it goes, then the analysis and forecast."""

from collections.abc import Iterator, Sequence
from itertools import islice

from shoalcast.core.errors import ShoalcastError, SourceError
from shoalcast.core.field import Field, Period
from shoalcast.core.times import LEADS, day_number, to_date
from shoalcast.ocean.sources.base import Batch, Request, join_notes
from shoalcast.ocean.sources.copernicus.bias import BiasCorrection, regional_mean
from shoalcast.ocean.sources.copernicus.catalogue import find, retirement_notices, successor_notice
from shoalcast.ocean.sources.copernicus.client import UpdatingError
from shoalcast.ocean.sources.copernicus.datasets import Datasets
from shoalcast.ocean.sources.copernicus.feed import Feed
from shoalcast.ocean.sources.copernicus.listing import id_of
from shoalcast.ocean.sources.copernicus.memo import FeedProgress, Memo
from shoalcast.ocean.sources.copernicus.overlap import match_forecast_to_history, match_to_held_history
from shoalcast.ocean.sources.copernicus.reader import Reader, why_missing

DEFAULT_DAYS = 3653
_BATCH_BYTES = 32 * 2**20
_BACKFILL_DAYS = 31


class DailyFetch:
    def __init__(self, datasets: Datasets, request: Request, deadline: float) -> None:
        self._datasets, self._request, self._deadline = datasets, request, deadline
        self._today = day_number(request.today)
        self._memo = Memo.load(request.memo, f"{datasets.name} {request.grid} {request.depths}")
        self._held = {day_number(day): id_of(origin) for day, (origin, _) in request.held.items()}
        self._notices: list[str] = []
        self._news: list[str] = []
        self._problems: list[str] = []
        self._failures: list[str] = []
        self._lost: dict[int, str] = {}
        self._delivered: set[int] = set()
        self._total = 0

    def batches(self) -> Iterator[Batch]:
        history = self._feed(self._datasets.history, self._memo.history, live=False)
        forecast = self._feed(self._datasets.forecast, self._memo.forecast, live=True)
        feeds, asked = [feed for feed in (history, forecast) if feed], self._asked()
        if not feeds:
            raise SourceError(" ".join(self._failures))
        if self._failures and self._covers_alone(feeds[0], asked):
            self._notices, self._failures = self._notices + self._failures, []
        self._announce_download(feeds, asked)
        if self._notices or self._news:
            yield self._batch([])
        skipped: set[int] = set()
        for feed in feeds:
            self._note_changes(feed)
            owed = [day for day in feed.owed(asked, self._held) if day not in skipped]
            try:
                yield from self._deliver(feed, owed, history)
            except SourceError as error:
                self._failures.append(str(error))
                # The reanalysis has these days, so they wait for it.
                skipped = set(owed)
        self._report_missing(feeds, asked)
        if self._failures and not self._delivered:
            if self._notices or self._problems:
                yield self._batch([])
            raise SourceError(" ".join(dict.fromkeys(self._failures)))
        self._problems += dict.fromkeys(self._failures)
        yield self._batch([], done=True)

    def _feed(self, candidates: Sequence[str], progress: FeedProgress, *, live: bool) -> Feed | None:
        if not candidates:
            return None
        reaching = self._today + LEADS[-1] - 1 if live else 0
        try:
            listing = find(candidates, self._datasets.name, self._deadline, reaching=reaching)
        except SourceError as error:
            self._failures.append(str(error))
            return None
        if not listing.days:
            raise ShoalcastError(f"{listing.id} has no dates. Set `history_ids` and `forecast_ids` to daily datasets.")
        if progress.edition not in ("", listing.edition):
            self._news.append(successor_notice(listing, progress.edition))
        self._news += retirement_notices(listing)
        feed = Feed(Reader(listing, self._request, self._deadline, live=live), progress, self._request, live=live)
        self._note_changes(feed)
        return feed

    def _note_changes(self, feed: Feed) -> None:
        history, forecast = ({*map(id_of, ids)} for ids in (self._datasets.history, self._datasets.forecast))
        if feed.live:
            feed.note_changes(self._held, own=forecast, better=history - forecast)
        else:
            feed.note_changes(self._held, own=history, better=())

    def _asked(self) -> range:
        request, memo = self._request, self._memo
        last = day_number(request.end) if request.end else self._today + LEADS[-1]
        if request.start:
            return range(day_number(request.start), last + 1)
        if memo.start is None and not self._held:
            memo.start = min(last, self._today) - DEFAULT_DAYS
        return range(min([*self._held, *([] if memo.start is None else [memo.start])]), last + 1)

    def _covers_alone(self, feed: Feed, asked: range) -> bool:
        """Whether nothing is lost while the other dataset is missing."""
        if feed.live:
            return all(day in self._held for day in range(asked.start, min(asked.stop, feed.first)))
        return asked.stop <= feed.listed.stop

    def _announce_download(self, feeds: Sequence[Feed], asked: range) -> None:
        covered: set[int] = set()
        for feed in feeds:
            days = [day for day in feed.owed(asked, self._held) if feed.worth_trying(day) and day not in covered]
            covered.update(days)
            if len(days) > _BACKFILL_DAYS:
                plan = feed.reader.plan(days)
                self._notices.append(
                    f"Downloading {len(days):,} days of {self._request.variable.name} from {feed.listing.id}: "
                    f"{plan.chunks:,} chunks, about {max(1, plan.megabytes):,.0f} MB before compression."
                )
        self._total = len(covered)

    def _deliver(self, feed: Feed, owed: Sequence[int], history: Feed | None) -> Iterator[Batch]:
        if owed and feed.live and not feed.days:
            raise UpdatingError(feed.listing.id)
        self._lost |= {day: why_missing(feed.listing, updating=day not in feed.days) for day in owed}
        if not (days := [day for day in owed if feed.worth_trying(day)]):
            return
        try:
            yield from self._read(feed, days, self._correction(feed, history))
        except SourceError:
            self._lost |= dict.fromkeys(days, "")
            raise
        finally:
            self._notices += feed.reader.notices
        feed.progress.failures += any(feed.is_old(day) and day not in self._delivered for day in days)

    def _read(self, feed: Feed, days: Sequence[int], correction: BiasCorrection) -> Iterator[Batch]:
        listing, note = feed.listing, join_notes(feed.reader.note, correction.note)
        # A piece is stored before the next is begun, so that a failure loses nothing that was read.
        for piece in feed.reader.plan(days).pieces:
            maps = ((day, correction(values)) for day, values in feed.reader.read(piece.tolist()) if values is not None)
            while part := dict(islice(maps, max(1, _BATCH_BYTES // (4 * self._request.grid.size)))):
                fields = []
                for day, values in part.items():
                    issued = to_date(feed.run) if day > feed.settled else None
                    fields.append(
                        Field(values, listing.origin, listing.version, Period.DAY, to_date(day), issued, note)
                    )
                    if not issued:
                        self._held[day] = listing.id
                        if self._is_reference(feed):
                            self._memo.levels[day] = regional_mean(values)
                self._delivered.update(part)
                feed.mark_read(part)
                yield self._batch(fields)

    def _is_reference(self, feed: Feed) -> bool:
        return not (feed.live and self._datasets.history)

    def _correction(self, feed: Feed, history: Feed | None) -> BiasCorrection:
        known, edition, variable = self._memo.corrections, feed.reader.edition, self._request.variable
        if edition in known:
            return known[edition]
        if self._is_reference(feed):
            correction = match_to_held_history(feed, self._memo.levels, variable)
        else:
            correction = (
                match_forecast_to_history(feed, history, self._correction(history, None), variable) if history else None
            )
        if not correction:
            raise SourceError(
                f"{edition} was not used: too few of its days could be compared with the history to measure their "
                "offset. Try again later. If that lasts, set `history_ids` and `forecast_ids` to datasets that overlap."
            )
        known[edition] = correction
        if correction.note:
            self._notices.append(f"{edition} is {correction.note}.")
        return correction

    def _report_missing(self, feeds: Sequence[Feed], asked: range) -> None:
        """Name every day that was asked for and is not there."""
        request, newest = self._request, feeds[-1]
        if newest.live and newest.run < self._today < asked.stop:
            late = f"The newest run of {newest.listing.id} is that of {to_date(newest.run)}."
            (self._notices if newest.run == self._today - 1 else self._problems).append(late)
        if not self._failures:
            first = asked.start if request.start else max(asked.start, min(feed.first for feed in feeds))
            past = self._today - request.latency_days + 1 if request.end else newest.listed.stop
            horizon = newest.run + LEADS[-1] + 1 if newest.live else past
            spans = " and ".join(f"{f.listing.id} covers {to_date(f.first)} to {to_date(f.last)}" for f in feeds)
            for day in range(first, min(asked.stop, horizon)):
                if not any(day in feed.listed for feed in feeds):
                    self._lost[day] = f"{spans}."
        reasons: dict[str, list[int]] = {}
        for day, reason in sorted(self._lost.items()):
            if reason and day not in self._delivered and day not in self._held:
                reasons.setdefault(reason, []).append(day)
        name = request.variable.name
        self._problems += [f"No {name} for {_name_days(days)}: {reason}" for reason, days in reasons.items()]

    def _batch(self, fields: Sequence[Field], *, done: bool = False) -> Batch:
        share = 1.0 if done else min(1.0, len(self._delivered) / max(1, self._total))
        batch = Batch(fields, self._problems, self._news + self._notices, self._memo.dump(), share, self._news)
        self._problems, self._notices, self._news = [], [], []
        return batch


def _name_days(days: Sequence[int]) -> str:
    if len(days) <= 3:
        return ", ".join(str(to_date(day)) for day in days)
    return f"{len(days):,} days from {to_date(days[0])} to {to_date(days[-1])}"
