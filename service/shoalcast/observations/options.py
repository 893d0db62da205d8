"""What a user can say about a logbook."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

DateOrder: TypeAlias = Literal["dmy", "mdy"]
DecimalMark: TypeAlias = Literal[".", ","]


@dataclass(frozen=True)
class ImportOptions:
    """Whatever is left out is worked out from the file."""

    date_column: str | None = None
    lat_column: str | None = None
    lon_column: str | None = None
    catch_column: str | None = None
    vessel_column: str | None = None
    effort_column: str | None = None
    time_column: str | None = None
    where: tuple[str, ...] = ()
    """Conditions of the form COLUMN=VALUE. Several on one column are alternatives."""
    catch_unit: str | None = None
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
