"""What the catalogue says of one variable in one dataset."""

from dataclasses import dataclass
from datetime import date

from shoalcast.core.arrays import Floats

_DOI_MARK = " doi:"


@dataclass(frozen=True)
class ChunkLayout:
    """One of the ways in which the store cuts a dataset into chunks, and the chunks' lengths."""

    service: str
    days: int
    levels: int
    rows: int
    columns: int
    first_day: int
    per_day: float = 1


@dataclass(frozen=True, eq=False)
class Listing:
    """Days are day numbers."""

    id: str
    version: str
    part: str
    product: str
    doi: str | None
    name: str
    units: str | None
    days: range | None
    """None for a static dataset. A month is kept under its first day."""
    lats: Floats
    lons: Floats
    depths: Floats | None
    layouts: tuple[ChunkLayout, ...]
    stamp: str | None
    """When the store was last rewritten."""
    stamp_day: int | None
    updating_from: int | None
    """The first day touched by a rewrite that is under way."""
    retires: date | None

    @property
    def edition(self) -> str:
        return f"{self.id}@{self.version}"

    @property
    def per_day(self) -> float:
        """How many fields a day has: under 1 for months."""
        return self.layouts[0].per_day

    @property
    def origin(self) -> str:
        return f"{self.id}{_DOI_MARK}{self.doi}" if self.doi else self.id

    @property
    def state(self) -> str:
        """Changes whenever the values may have."""
        return f"{self.edition} {self.stamp} {self.updating_from} {self.days and self.days[-1]}"


def id_of(origin: str) -> str:
    """The dataset id in a field's origin or in a candidate, pinned or not."""
    return origin.partition(_DOI_MARK)[0].partition("@")[0]


def doi_of(origin: str) -> str | None:
    """The DOI to cite for a field, or None if it did not come from a Copernicus product that has one."""
    return origin.partition(_DOI_MARK)[2] or None
