"""Writing the fleet's alerts to the outbox."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from functools import cache, partial
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, select

from shoalcast.access.tokens import Token
from shoalcast.advice.answers import day_start, tomorrow
from shoalcast.advice.archive.runs import Kind, Run
from shoalcast.advice.formats import BULLETIN_DAYS
from shoalcast.alerts import messages
from shoalcast.alerts.advice_sent import read_advice_sent
from shoalcast.alerts.changes import Advice, advice_for, compare
from shoalcast.alerts.messages import Message
from shoalcast.alerts.outbox import State, drop, enqueue, revive
from shoalcast.alerts.subscriptions import Subscription, live_subscriptions
from shoalcast.alerts.tables import outbox, subscriptions
from shoalcast.config.settings import Settings
from shoalcast.ledger import entries
from shoalcast.project import Project, fishery_lock

_BULLETINS = ("bulletin", "no_forecast", "out_of_season")
_GRACE = timedelta(minutes=30)
"""For the run that is made at the deadline."""
_DAY = timedelta(1)


def announce(connection: Connection, settings: Settings, fishery: str, published: Sequence[Run], now: datetime) -> None:
    """To be called with the new runs, in the transaction that published them."""
    if any(run.kind == Kind.ISSUED for run in published):
        tell_changes(connection, settings, fishery, _subscribers(connection, settings, fishery), now)


def tell_changes(
    connection: Connection, settings: Settings, fishery: str, subscribers: Sequence[Subscription], now: datetime
) -> None:
    """What was unsent gives way to one message with all that they have yet to hear. The caller holds the lock."""
    today, advice = settings.fishing_day(fishery, now), cache(partial(advice_for, connection, fishery))
    for one in subscribers:
        # Dropping comes first: it waits for any sender that is claiming one of these, and so changing `heard`.
        dropped = drop(connection, outbox.c.subscription_id == one.id)
        changes, news = compare(one, read_advice_sent(connection, one.id), advice, today)
        if not changes or not (day := advice(today + _DAY) or advice(today)):
            continue
        message = messages.change_alert(changes, news, day.sheet, one)
        if same := [row.id for row in dropped if row.body == message.body]:
            revive(connection, outbox.c.id == same[0], news=news.dump(), due_at=now)
        else:
            end = day_start(settings, fishery, max(change.ground.day for change in changes) + _DAY)
            enqueue(connection, message, one.destination, now, one.id, end)


def queue_bulletins(project: Project, fishery: str, now: datetime) -> None:
    """Those whose hour has come. The lock is taken only if there is one."""
    settings = project.settings
    with project.db.read() as connection:
        if not _bulletins_owed(connection, settings, fishery, now):
            return
    with project.db.write(fishery_lock(fishery)) as connection:
        end = day_start(settings, fishery, tomorrow(settings, fishery, now) + _DAY)
        for one, message, hour in _bulletins_owed(connection, settings, fishery, now):
            drop(connection, outbox.c.subscription_id == one.id, outbox.c.kind.in_(_BULLETINS))
            enqueue(connection, message, one.destination, now, one.id, min(end, hour + _DAY))


def _bulletins_owed(
    connection: Connection, settings: Settings, fishery: str, now: datetime
) -> list[tuple[Subscription, Message, datetime]]:
    """A forecast that comes after "no forecast" follows it. A closed season is told once."""
    owed, advice = [], cache(partial(advice_for, connection, fishery))
    for one in _subscribers(connection, settings, fishery):
        if (hour := _last_hour(settings, one, now)) is None or hour < one.created_at:
            continue
        mine = (outbox.c.subscription_id == one.id, outbox.c.kind.in_(_BULLETINS), outbox.c.created_at <= now + _GRACE)
        query = select(outbox.c.kind, outbox.c.created_at).where(*mine, outbox.c.state != State.DROPPED)
        last = connection.execute(query.order_by(outbox.c.created_at.desc(), outbox.c.id.desc()).limit(1)).first()
        served = last is not None and last.created_at >= hour
        if last and served and last.kind == "bulletin":
            continue
        message = _bulletin(connection, settings, one, advice, now)
        if not (last and last.kind == message.kind and (served or last.kind == "out_of_season")):
            owed.append((one, message, hour))
    return owed


def _last_hour(settings: Settings, one: Subscription, now: datetime) -> datetime | None:
    if one.bulletin_hour is None:
        return None
    zone = ZoneInfo(one.timezone) if one.timezone else settings.zone(one.fishery)
    today = now.astimezone(zone).date()
    hours = (datetime.combine(day, time(one.bulletin_hour), zone) for day in (today, today - _DAY))
    return next(hour for hour in hours if hour.timestamp() <= now.timestamp())


def _bulletin(connection: Connection, settings: Settings, one: Subscription, advice: Advice, now: datetime) -> Message:
    fishery, deadline = one.fishery, settings.daemon.deadline
    dates = [tomorrow(settings, fishery, now) + timedelta(step) for step in range(BULLETIN_DAYS)]
    if not any(day.month in settings.fishery_named(fishery).season for day in dates):
        return messages.no_forecast("out_of_season", fishery, dates[0], "Out of season. Bulletins resume with it.")
    due = now.date() - _DAY * ((now - _GRACE).replace(tzinfo=None) < datetime.combine(now.date(), deadline))
    days = [day for day in map(advice, dates) if day]
    if days and days[0].sheet.run.issue_date >= due:
        return messages.bulletin(days, one)
    reason = "The service has not made one."
    for entry in entries.entries(connection, fishery, due, now.date()):
        if entry.state not in entries.ISSUED:
            # An error's text is for operators.
            detail = "An error in the service." if entry.state == entries.State.FAILED else entry.detail
            reason = f"{entry.state.capitalize()}. {detail}"
    return messages.no_forecast("no_forecast", fishery, dates[0], reason)


def allowed_destinations(settings: Settings, fishery: str, token: Token | None = None) -> list[str]:
    allowed = (name for name, destination in settings.destination.items() if fishery in destination.fisheries)
    return [name for name in allowed if token is None or name in token.destinations]


def _subscribers(connection: Connection, settings: Settings, fishery: str) -> list[Subscription]:
    allowed = subscriptions.c.destination.in_(allowed_destinations(settings, fishery))
    return live_subscriptions(connection, subscriptions.c.fishery == fishery, allowed)
