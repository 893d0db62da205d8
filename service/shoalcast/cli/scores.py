"""Scores as a person reads them."""

from collections.abc import Iterable, Mapping
from typing import Any


def with_intervals(scored: Mapping[str, Any], names: Iterable[str]) -> dict[str, str]:
    """As in `0.712 (0.68 to 0.74)`. Undefined scores are left out."""
    scores, intervals = scored["scores"], scored.get("intervals", {})
    spans = {name: f" ({span[0]:.2f} to {span[1]:.2f})" for name, span in intervals.items() if span}
    return {name: f"{scores[name]:.3f}{spans.get(name, '')}" for name in names if scores[name] is not None}
