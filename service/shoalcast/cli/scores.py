"""Scores as a person reads them."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shoalcast.learners.worth import Scored

_WIDTH = 80


def with_intervals(scored: "Scored", names: Iterable[str]) -> dict[str, str]:
    """As in `0.712 (0.68 to 0.74)` or `+24% (+10% to +39%)`. Undefined scores are left out."""
    spans = {
        name: " ({} to {})".format(*(_figure(name, end, 2) for end in span))
        for name, span in scored.intervals.items()
        if span
    }
    return {
        name: _figure(name, score, 3) + spans.get(name, "")
        for name in names
        if (score := scored.scores[name]) is not None
    }


def side_by_side(forecasts: Mapping[str, "Scored"], names: Iterable[str]) -> list[dict[str, str]]:
    """A table with a row for each forecast. Two scores and their intervals fill a terminal's width."""
    return [{"forecast": name} | with_intervals(scored, names) for name, scored in forecasts.items()]


def lead_with(summary: str | None, as_json: bool) -> None:
    if summary and not as_json:
        print(textwrap.fill(summary, _WIDTH, break_on_hyphens=False), end="\n\n")


def _figure(name: str, value: float, decimals: int) -> str:
    from shoalcast.learners.worth import WORTH
    from shoalcast.learners.worth_words import as_percent

    return as_percent(name, value) if name in WORTH else f"{value:.{decimals}f}"
