"""Tokens: who may read which fisheries."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, bindparam, select

from shoalcast.access.tables import tokens
from shoalcast.core.errors import NotFoundError, ShoalcastError, suggest
from shoalcast.core.results import Result

LOCK = "tokens"
_MAX_NAME = 80


class Role(StrEnum):
    OPERATOR = "operator"
    """Reads advice."""
    MANAGER = "manager"
    """Also reads and uploads catch records."""


class Token(Result):
    id: int
    name: str
    role: Role
    fisheries: list[str]
    destinations: list[str]
    """Those that it may subscribe, so that no vessel can have alerts sent to another."""
    author: str
    created_at: datetime
    revoked_at: datetime | None


_TOKENS = select(*(column for column in tokens.c if column is not tokens.c.digest)).order_by(tokens.c.id)
_LIVE = _TOKENS.where(tokens.c.revoked_at.is_(None))
_BY_DIGEST = _LIVE.where(tokens.c.digest == bindparam("digest"))


def _digest(secret: str) -> str:
    """A secret is 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(
    connection: Connection,
    name: str,
    role: Role,
    fisheries: Iterable[str],
    author: str,
    now: datetime,
    destinations: Iterable[str] = (),
) -> tuple[Token, str]:
    """The token, and its secret, which cannot be had again. The caller holds `LOCK`."""
    if not 0 < len(name) <= _MAX_NAME or not name.isprintable() or name != name.strip():
        raise ShoalcastError(f"A token's name is one line of 1 to {_MAX_NAME} characters, with no space at its ends.")
    if name in live_tokens(connection):
        raise ShoalcastError(f"There is a token named '{name}' already. Revoke it, or choose another name.")
    secret = f"shoal_{secrets.token_urlsafe(32)}"
    row = {"name": name, "role": role, "fisheries": sorted(set(fisheries)), "author": author, "created_at": now}
    connection.execute(tokens.insert().values(digest=_digest(secret), destinations=sorted(set(destinations)), **row))
    return live_tokens(connection)[name], secret


def all_tokens(connection: Connection) -> list[Token]:
    return [Token(**row._asdict()) for row in connection.execute(_TOKENS)]


def live_tokens(connection: Connection) -> dict[str, Token]:
    """By name."""
    return {row.name: Token(**row._asdict()) for row in connection.execute(_LIVE)}


def token_for(connection: Connection, secret: str) -> Token | None:
    row = connection.execute(_BY_DIGEST, {"digest": _digest(secret)}).first()
    return Token(**row._asdict()) if row else None


def revoke_token(connection: Connection, name: str, now: datetime) -> None:
    """The caller holds `LOCK`."""
    if name not in (live := live_tokens(connection)):
        raise NotFoundError(f"No token in use is named '{name}'. {suggest(name, live)}")
    connection.execute(tokens.update().where(tokens.c.id == live[name].id).values(revoked_at=now))
