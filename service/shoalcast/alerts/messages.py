"""A message, and the wording of those for the fleet: ASCII, and small enough for radio mail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from shoalcast.advice.formats.bulletin import fitted, title
from shoalcast.advice.grounds import EXPECTED, SCOUTING
from shoalcast.advice.kilograms import catch_words, radio_words
from shoalcast.advice.sheets import Sheet, why_no_grounds
from shoalcast.alerts.advice_sent import AdviceSent, Mention
from shoalcast.alerts.changes import Change, Day
from shoalcast.alerts.subscriptions import Interest
from shoalcast.core.shapes import bearing, compass_point, degrees_and_minutes, distance_nm


@dataclass(frozen=True)
class Message:
    kind: str
    subject: str
    body: str
    data: dict[str, Any] = field(default_factory=dict)
    """For webhooks."""
    news: AdviceSent = field(default_factory=AdviceSent)


def change_alert(changes: Sequence[Change], news: AdviceSent, sheet: Sheet, interest: Interest) -> Message:
    """`sheet` is that of the day that the new, moved and faded grounds are for."""
    cancelled = [change for change in changes if change.status == "cancelled"]
    others = [change for status in ("new", "moved", "faded") for change in changes if change.status == status]

    def lines(most: int) -> Iterator[str]:
        yield from _heading(sheet)
        yield from _cancellations(cancelled, most)
        if others:
            yield from ("", f"{sheet.valid_date:%a %Y-%m-%d}")
            yield from (_change_line(change, interest) for change in others[:most])
        if len(others) > most:
            yield f"And {len(others) - most} more changes. Fetch the current forecast."
        yield from _notes(sheet) if others else ()

    kind = "cancellation" if cancelled else "change"
    what = "ADVICE CANCELLED" if cancelled else f"grounds for {sheet.valid_date} have changed"
    body = fitted(lines, (len(changes), 15, 10, 5))
    return Message(kind, f"{sheet.run.fishery}: {what}", body, _data(sheet, [*cancelled, *others]), news)


def bulletin(days: Sequence[Day], interest: Interest) -> Message:
    first, wanted = days[0].sheet, [day.wanted(interest) for day in days]

    def lines(most: int) -> Iterator[str]:
        yield from _heading(first)
        for day, grounds in zip(days, wanted, strict=True):
            yield from ("", f"{day.sheet.valid_date:%a %Y-%m-%d}")
            for ground in grounds[:most]:
                change = "" if ground.change.status == "first" else f", {ground.change.text}"
                usual = "" if ground.usual is None else f", usual {ground.usual:.0%}"
                catch = radio_words(ground, day.sheet.run.expected_per)
                yield f"{_place(day.mention(ground), interest)}{usual}{catch and f', {catch}'}{change}"
            if not day.sheet.grounds:
                yield why_no_grounds(day.sheet.run, day.sheet.lead)
            elif not grounds:
                yield f"Nothing within reach at {interest.probability:.0%} or more."
        yield from _notes(first)

    listed = [day.mention(ground) for day, grounds in zip(days, wanted, strict=True) for ground in grounds]
    subject = f"{first.run.fishery}: grounds for {first.valid_date}"
    data = _data(first, [Change("listed", ground) for ground in listed])
    return Message("bulletin", subject, fitted(lines), data, AdviceSent(listed))


def no_forecast(kind: str, fishery: str, day: date, reason: str) -> Message:
    body = fitted(lambda _: (f"SHOALCAST {fishery}", f"No forecast for {day:%a %Y-%m-%d}.", reason), [1])
    data = {"fishery": fishery, "valid_date": str(day), "reason": reason}
    return Message(kind, f"{fishery}: no forecast for {day}", body, data)


def _heading(sheet: Sheet) -> list[str]:
    """Flags come before the grounds, since a reader may see only the start."""
    return [title(sheet.run), *(f"! {flag}" for flag in sheet.run.flags.values())]


def _notes(sheet: Sheet) -> list[str]:
    credit = sheet.run.about["credit"]
    return ["", *filter(None, [sheet.meaning, sheet.range_note]), sheet.origin, *[f"Data: {credit}"] * bool(credit)]


def _cancellations(cancelled: Sequence[Change], most: int) -> Iterator[str]:
    by_reason: dict[str, dict[str, set[date]]] = {}
    for change in cancelled:
        ground = f"{change.ground.id} {degrees_and_minutes(change.ground.lat, change.ground.lon)}"
        by_reason.setdefault(change.reason, {}).setdefault(ground, set()).add(change.ground.day)
    too_many = sum(map(len, by_reason.values())) > most
    for reason, grounds in by_reason.items():
        yield from ("", "CANCELLED. Use none of the earlier advice." if too_many else "CANCELLED. Do not use:")
        if not too_many:
            yield from (f"{ground} on {', '.join(map(str, sorted(days)))}" for ground, days in grounds.items())
        yield reason


def _change_line(change: Change, interest: Interest) -> str:
    ground, before = change.ground, change.before
    if change.status == "faded":
        return f"FADED {ground.id} {degrees_and_minutes(ground.lat, ground.lon)}, was {ground.probability:.0%}"
    moved = f", {_passage(before.lat, before.lon, ground)} of where it was" if before else ""
    catch = catch_words(ground, ground.expected_per)
    return f"{change.status.upper()} {_place(ground, interest)}{catch and f', {catch}'}{moved}"


def _place(ground: Mention, interest: Interest) -> str:
    passage = f" ({_passage(start.lat, start.lon, ground)})" if (start := interest.start) else ""
    kind = " scouting" * (ground.kind == SCOUTING)
    return f"{ground.id} {degrees_and_minutes(ground.lat, ground.lon)}{passage}{kind} {ground.probability:.0%}"


def _passage(lat: float, lon: float, ground: Mention) -> str:
    route = (lat, lon, ground.lat, ground.lon)
    return f"{distance_nm(*route):.0f} nm {compass_point(bearing(*route))}"


def _data(sheet: Sheet, changes: Sequence[Change]) -> dict[str, Any]:
    run = sheet.run
    grounds = [
        {"status": change.status, "valid_date": str(change.ground.day), "reason": change.reason}
        | {
            key: getattr(change.ground, key)
            for key in ("id", "lat", "lon", "probability", "kind", *EXPECTED, "expected_per")
        }
        for change in changes
    ]
    origin = {"fishery": run.fishery, "issue_date": str(run.issue_date), "revision": run.revision}
    return origin | run.about | {"expected_per": run.expected_per, "flags": run.flags, "grounds": grounds}
