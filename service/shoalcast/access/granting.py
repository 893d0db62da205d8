"""Giving and taking away access."""

from collections.abc import Sequence
from datetime import datetime

from shoalcast.access import tokens
from shoalcast.config.settings import named
from shoalcast.core.errors import ShoalcastError, suggest
from shoalcast.project import Project


class NewToken(tokens.Token):
    token: str
    """The secret, which cannot be had again."""


def grant(
    project: Project,
    name: str,
    role: tokens.Role,
    fisheries: Sequence[str],
    author: str,
    now: datetime,
    destinations: Sequence[str] = (),
) -> NewToken:
    for fishery in fisheries:
        project.settings.fishery_named(fishery)
    if project.settings.fishery and not fisheries:
        raise ShoalcastError(f"Name what it may read with --fishery. {suggest('', project.settings.fishery)}")
    for destination in destinations:
        if not set(fisheries) & set(named("destination", destination, project.settings.destination).fisheries):
            raise ShoalcastError(
                f"'{destination}' is told of none of this token's fisheries. Add one to its `fisheries`."
            )
    with project.db.write(tokens.LOCK) as connection:
        token, secret = tokens.create_token(connection, name, role, fisheries, author, now, destinations)
    return NewToken(**vars(token), token=secret)


def list_tokens(project: Project) -> list[tokens.Token]:
    with project.db.read() as connection:
        return tokens.all_tokens(connection)


def revoke(project: Project, name: str, now: datetime) -> None:
    with project.db.write(tokens.LOCK) as connection:
        tokens.revoke_token(connection, name, now)


def identify(project: Project, secret: str) -> tokens.Token | None:
    with project.db.read() as connection:
        return tokens.token_for(connection, secret)
