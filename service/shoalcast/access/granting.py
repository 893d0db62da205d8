"""Giving and taking away access."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from shoalcast.access.tables import tokens
from shoalcast.access.tokens import Role, Token
from shoalcast.config.settings import named
from shoalcast.core.errors import NotFoundError, ShoalcastError, suggest
from shoalcast.project import Project

_LOCK = "tokens"
_MAX_NAME = 80
_TOKENS = select(*(tokens.c[name] for name in Token.model_fields)).order_by(tokens.c.id)
_LIVE = _TOKENS.where(tokens.c.revoked_at.is_(None))
_BY_DIGEST = _LIVE.where(tokens.c.digest == bindparam("digest"))


class NewToken(Token):
    token: str
    """The secret, which cannot be had again."""


def grant(
    project: Project,
    name: str,
    role: Role,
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
    if not 0 < len(name) <= _MAX_NAME or not name.isprintable() or name != name.strip():
        raise ShoalcastError(f"A token's name is one line of 1 to {_MAX_NAME} characters, with no space at its ends.")
    secret = f"shoal_{secrets.token_urlsafe(32)}"
    row = {"name": name, "role": role, "fisheries": sorted(set(fisheries)), "destinations": sorted(set(destinations))}
    with project.db.write(_LOCK) as connection:
        if name in _live(connection):
            raise ShoalcastError(f"There is a token named '{name}' already. Revoke it, or choose another name.")
        connection.execute(tokens.insert().values(digest=_digest(secret), author=author, created_at=now, **row))
        return NewToken(**vars(_live(connection)[name]), token=secret)


def list_tokens(project: Project) -> list[Token]:
    with project.db.read() as connection:
        return [Token(**row._asdict()) for row in connection.execute(_TOKENS)]


def revoke(project: Project, name: str, now: datetime) -> None:
    with project.db.write(_LOCK) as connection:
        if name not in (live := _live(connection)):
            raise NotFoundError(f"No token in use is named '{name}'. {suggest(name, live)}")
        connection.execute(tokens.update().where(tokens.c.id == live[name].id).values(revoked_at=now))


def identify(project: Project, secret: str) -> Token | None:
    with project.db.read() as connection:
        row = connection.execute(_BY_DIGEST, {"digest": _digest(secret)}).first()
    return Token(**row._asdict()) if row else None


def _live(connection: Connection) -> dict[str, Token]:
    return {row.name: Token(**row._asdict()) for row in connection.execute(_LIVE)}


def _digest(secret: str) -> str:
    """A secret is 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()
