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
    sheet: tuple[str, ...] = ()
    """The sheets to read; all if there are none."""
    one_species: bool = False
    """That sheets, tables and rows which look like several species are not."""
    encoding: str | None = None
    catch_unit: str | None = None
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The chosen ones, by role."""
        return {
            key.removesuffix("_column"): name for key, name in vars(self).items() if key.endswith("_column") and name
        }
