"""What every reader of areas gives, and how much it may read."""

from dataclasses import dataclass
from typing import Any

import shapely

from shoalcast.core.errors import ShoalcastError

MAX_BYTES = 100_000_000
MAX_FEATURES = 50_000
MAX_POINTS = 3_000_000
MAX_ELEMENTS = 2_000_000
MAX_NESTING = 100


@dataclass(frozen=True)
class Feature:
    shape: shapely.Geometry | None
    attributes: dict[str, Any]
    crs: str | None


def check_limit(amount: int, limit: int, things: str) -> None:
    if amount > limit:
        raise ShoalcastError(
            f"The file has more than {limit:,} {things}, which is the limit. Export only the areas in the region."
        )
