"""Subscribing and unsubscribing. With a token, only its own subscriptions exist."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import ColumnElement

from shoalcast.access.tokens import Token
from shoalcast.advice.answers import boat_at
from shoalcast.alerts.announcing import allowed_destinations, tell_changes
from shoalcast.alerts.subscriptions import Interest, Subscription, live_subscriptions
from shoalcast.alerts.tables import subscriptions
from shoalcast.core.errors import NotFoundError, ShoalcastError, suggest
from shoalcast.core.results import Result
from shoalcast.project import Project, fishery_lock

MOST_PER_TOKEN = 20


class OwnSubscriptions(Result):
    subscriptions: list[Subscription]
    destinations: list[str] = Field(description="Those that this token may subscribe to this fishery.")


def subscribe(
    project: Project,
    fishery: str,
    destination: str,
    interest: Interest,
    author: str,
    now: datetime,
    *,
    port: str | None = None,
    token: Token | None = None,
) -> Subscription:
    """The grounds that it covers already are its first alert. Asking again for the same changes nothing."""
    grid, allowed = project.settings.region_of(fishery).grid, allowed_destinations(project.settings, fishery, token)
    token_id = token.id if token else None
    if destination not in allowed:
        raise ShoalcastError(
            f"{'This token' if token else 'The configuration'} allows no destination '{destination}' for '{fishery}'. "
            f"{suggest(destination, allowed)} A destination's `fisheries` say which it may be told of, and "
            "`shoalcast token create --destination` which token may subscribe it."
        )
    settings = project.settings.fishery_named(fishery)
    if start := boat_at(settings, port=port, lat=interest.lat, lon=interest.lon, range_nm=interest.range_nm):
        interest = interest.model_copy(update={"lat": start.lat, "lon": start.lon})
    interest.check()
    if interest.area and not _overlaps(interest.area, (grid.west, grid.south, grid.east, grid.north)):
        raise ShoalcastError(f"The area misses the region, which covers {grid}. Give west, south, east and north.")
    with project.db.write(fishery_lock(fishery)) as connection:
        own = live_subscriptions(connection, subscriptions.c.fishery == fishery, subscriptions.c.token_id == token_id)
        if same := [
            one for one in own if one.destination == destination and vars(interest).items() <= vars(one).items()
        ]:
            return same[0]
        if token_id and len(own) >= MOST_PER_TOKEN:
            raise ShoalcastError(f"A token may have {MOST_PER_TOKEN} subscriptions to a fishery. End one first.")
        row = {"fishery": fishery, "destination": destination, "token_id": token_id, "author": author}
        insert = subscriptions.insert().values(heard={}, created_at=now, **vars(interest), **row)
        number = connection.execute(insert.returning(subscriptions.c.id)).scalar_one()
        (added,) = live_subscriptions(connection, subscriptions.c.id == number)
        tell_changes(connection, project.settings, fishery, [added], now)
    return added


def _overlaps(one: tuple[float, ...], other: tuple[float, ...]) -> bool:
    def starts_in(inner: tuple[float, ...], outer: tuple[float, ...]) -> bool:
        return (inner[0] - outer[0]) % 360 < ((outer[2] - outer[0]) % 360 or 360)

    return one[1] < other[3] and other[1] < one[3] and (starts_in(one, other) or starts_in(other, one))


def list_subscriptions(project: Project, fishery: str | None, token_id: int | None = None) -> list[Subscription]:
    with project.db.read() as connection:
        return live_subscriptions(connection, *_only(fishery, token_id))


def unsubscribe(
    project: Project, number: int, now: datetime, fishery: str | None = None, token_id: int | None = None
) -> Subscription:
    with project.db.write("subscriptions") as connection:
        for one in live_subscriptions(connection, *_only(fishery, token_id)):
            if one.id == number:
                connection.execute(subscriptions.update().where(subscriptions.c.id == number).values(ended_at=now))
                return one
    raise NotFoundError(f"There is no subscription {number}. List them to see their ids.")


def _only(fishery: str | None, token_id: int | None) -> list[ColumnElement[bool]]:
    wanted = {"fishery": fishery, "token_id": token_id}
    return [subscriptions.c[name] == value for name, value in wanted.items() if value is not None]
