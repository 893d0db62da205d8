"""Errors whose message is meant for the user."""

from collections.abc import Iterable
from difflib import get_close_matches


class ShoalcastError(Exception):
    """Shown as one message with no traceback, so it must name the cause and the remedy."""


class NotFoundError(ShoalcastError):
    """The named thing does not exist."""


class SourceError(ShoalcastError):
    """A source could not deliver. Trying later may work."""


class AccountError(ShoalcastError):
    """A source's credentials are missing or wrong. Trying them again could lock the account."""


class WithheldError(ShoalcastError):
    """No forecast is better than the one that these inputs would give."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    names = sorted(known)
    if nearest := get_close_matches(name, names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none."
