"""What one variable's fetches remember from one to the next, as the request's memo."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from shoalcast.ocean.sources.copernicus.bias import OVERLAP_DAYS, BiasCorrection


@dataclass
class FeedProgress:
    """How far one dataset, the history or the forecast, has been followed. Days are day numbers."""

    edition: str = ""
    state: str = ""
    run: int | None = None
    last_day: int | None = None
    due: list[int] = field(default_factory=list)
    """Days to read even if they are held, and forecast days not read since the last update."""
    failures: int = 0
    """Today's fetches that lost old days."""
    seen_on: int = 0


@dataclass
class Memo:
    subject: str
    """What all this was measured for."""
    start: int | None = None
    """Where the default span of history began, so that an interrupted backfill does not start later."""
    history: FeedProgress = field(default_factory=FeedProgress)
    forecast: FeedProgress = field(default_factory=FeedProgress)
    corrections: dict[str, BiasCorrection] = field(default_factory=dict)
    """By edition."""
    levels: dict[int, float] = field(default_factory=dict)
    """The region's mean on recent days of history. A new version is matched to these, as the old one may be gone."""

    @classmethod
    def load(cls, memo: Mapping[str, Any], subject: str) -> Self:
        if memo.get("subject") != subject:
            return cls(subject)
        return cls(
            subject,
            memo["start"],
            FeedProgress(**memo["history"]),
            FeedProgress(**memo["forecast"]),
            {edition: BiasCorrection(**correction) for edition, correction in memo["corrections"].items()},
            dict(memo["levels"]),
        )

    def dump(self) -> dict[str, Any]:
        return asdict(self) | {"levels": [list(pair) for pair in sorted(self.levels.items())[-OVERLAP_DAYS:]]}
