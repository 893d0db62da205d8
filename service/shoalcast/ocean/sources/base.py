"""The interface that every source fills in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Protocol

from shoalcast.core.field import Field
from shoalcast.core.grid import Grid
from shoalcast.core.variables import Variable


@dataclass(frozen=True)
class Request:
    variable: Variable
    grid: Grid
    today: date
    """The UTC day. Sources never ask the clock."""
    start: date | None = None
    """None asks for all that a source has, or for its usual span of history."""
    end: date | None = None
    """Inclusive. None asks for everything up to the end of the source's forecast."""
    latency_days: int = 1
    """Days after `today - latency_days` are not history yet: they come as forecasts or not at all."""
    depths: tuple[float, float] | None = None
    """Metres, for a thickness-weighted mean. None asks for the surface."""
    held: Mapping[date, tuple[str, str]] = field(default_factory=dict)
    """The origin and version of each stored day, forecasts aside, so that work already done can be skipped."""
    memo: Mapping[str, Any] = field(default_factory=dict)
    """The last `Batch.memo` that was stored."""
    whole_cells: bool = False
    """Whether a cell that holds any land is left empty, so that the field can serve as a coastline."""


@dataclass(frozen=True)
class Batch:
    """Fields that are checked and stored in one transaction. Keep one under about 100 MB."""

    fields: Sequence[Field]
    problems: Sequence[str] = ()
    """What was asked for and left out, and why. Any problem makes the ingest incomplete."""
    notices: Sequence[str] = ()
    """What an operator should hear of though nothing was lost: a size estimate, a new version, a retirement date."""
    memo: Mapping[str, Any] | None = None
    """JSON that the source wants back next time. It is saved with the fields, and only if none of them is refused."""
    progress: float = 1.0
    """The share of the request that is done with this batch."""
    news: Sequence[str] = ()
    """Those of the notices that call for an alert: a new version or a retirement date, always in the same words."""


class Source(Protocol):
    @property
    def has_forecast(self) -> bool: ...

    @property
    def credit(self) -> str:
        """The line that derived products must carry, if any."""

    def fetch(self, request: Request) -> Iterator[Batch]:
        """Fields on the request's grid, in the variable's units. Raises `ShoalcastError` if it cannot go on."""


def join_notes(*notes: str) -> str:
    """As one `Field.note`, without the empty ones."""
    return "; ".join(filter(None, notes))
