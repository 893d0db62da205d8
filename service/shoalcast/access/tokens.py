"""Tokens: who may read which fisheries."""

from datetime import datetime
from enum import StrEnum

from shoalcast.core.results import Result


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
