"""Making users' text safe to show, and easy to compare."""

import unicodedata


def printable(text: str) -> str:
    """With a space for each control character."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def without_accents(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
