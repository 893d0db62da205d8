"""An expected catch in words. The map's `words.js` rounds in the same way."""

import math
from typing import Protocol

RANGE_NOTE = "Catches are a mean, with the range that holds 8 in 10."


class Offer(Protocol):
    @property
    def expected(self) -> float | None: ...
    @property
    def expected_low(self) -> float | None: ...
    @property
    def expected_high(self) -> float | None: ...


def catch_words(offer: Offer, per: str | None, form: str = "about {mean} kg per {per}") -> str:
    """Such as "about 1,200 kg per hour (400-2,600)". Empty if a ground has no expected catch."""
    mean, low, high = offer.expected, offer.expected_low, offer.expected_high
    if mean is None:
        return ""
    spread = "" if low is None or high is None else f" ({_rounded(low, mean)}-{_rounded(high, mean)})"
    return form.format(mean=_rounded(mean, mean), per=per) + spread


def radio_words(offer: Offer, per: str | None) -> str:
    """Shorter, where every byte saved leaves room for another ground."""
    return catch_words(offer, per, "~{mean} kg/{per}")


def _rounded(kg: float, mean: float) -> str:
    """To two figures, but with no detail that is lost beside the mean, and none below 10 g."""
    power = max(-2, _power(kg) - 1, _power(mean) - 2)
    return f"{math.floor(kg / 10.0**power + 0.5) * 10.0**power:,.2f}".rstrip("0").rstrip(".")


def _power(kg: float) -> int:
    return math.floor(math.log10(max(kg, 0.001)))
