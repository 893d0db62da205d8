"""What shoalcast.toml may hold."""

import os
from collections.abc import Container
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, field_validator, model_validator

from shoalcast.core.errors import NotFoundError, suggest
from shoalcast.core.grid import Grid, wrap_longitude
from shoalcast.core.times import LEADS, fishing_day
from shoalcast.core.variables import BUILT_IN, DEPTH_DETAIL

MAX_CELLS = 4_000_000


def _lower_case(given: Any) -> Any:
    return given.strip().lower() if isinstance(given, str) else given


def _portable_path(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if any(letter < " " for letter in given):
        raise ValueError(
            'between double quotes, \\n and \\t are not part of a path. Write it with /, as in "ocean/new".'
        )
    return os.path.expanduser(given.strip().replace("\\", "/"))  # noqa: PTH111  It may be a pattern or an address.


def _with_keys(given: dict[str, Any], known: Container[str]) -> dict[str, Any]:
    """Those of `known` are taken in any letter case."""
    folded = {key.lower() if key.lower() in known else key: value for key, value in given.items()}
    if len(folded) < len(given):
        raise ValueError("two keys differ only in letter case. Remove one.")
    return folded


AnyCase = BeforeValidator(_lower_case)
AsPath = BeforeValidator(_portable_path)
Place = tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=360)]]
"""Latitude and longitude."""
Resolution = Annotated[float, Field(ge=0.001, le=10)]
Species = Annotated[str, StringConstraints(max_length=80)]
Year = Annotated[int, Field(ge=1800, le=2200)]
# Names end up in file names and addresses.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w-]*$", max_length=64)]
Days = Annotated[int, Field(ge=0, le=400)]
Entry = TypeVar("Entry")
_KEYS_OF_ONE_SOURCE = {
    "files": {"units", "credit", "forecast", "climatology"},
    "copernicus": {"history_ids", "forecast_ids", "monthly"},
}


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in (given := _with_keys(given, cls.model_fields)):
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(key.lower(), cls.model_fields)}")
        return given


class VariableSettings(Section):
    files: Annotated[str | None, AsPath] = None
    copernicus: Annotated[Literal["global", "mediterranean"] | None, AnyCase] = None
    simulated: bool = False
    name: str | None = None
    units: str | None = None
    credit: Annotated[str, StringConstraints(max_length=200)] = ""
    depths: tuple[float, float] | None = None
    forecast: bool = False
    climatology: bool = False
    monthly: bool = False
    history_ids: tuple[str, ...] = ()
    forecast_ids: tuple[str, ...] = ()
    latency_days: Days = 1
    horizon_days: Annotated[int, Field(ge=0, le=LEADS[-1])] = LEADS[-1]
    max_age_days: Days = 7
    min_coverage: Annotated[float, Field(gt=0, le=1)] = 0.5

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [bool(self.files), bool(self.copernicus), self.simulated].count(True) != 1:
            raise ValueError("give exactly one source: files, copernicus or simulated.")
        for source, keys in _KEYS_OF_ONE_SOURCE.items():
            if not getattr(self, source) and (misplaced := keys & self.model_fields_set):
                raise ValueError(f"'{min(misplaced)}' applies only with '{source}'.")
        if self.latency_days > self.max_age_days:
            raise ValueError(f"with latency_days = {self.latency_days}, max_age_days must be set to at least that.")
        if self.monthly and self.forecast_ids:
            raise ValueError("monthly means have no forecast. Remove 'forecast_ids'.")
        if self.depths and not 0 <= self.depths[0] < self.depths[1]:
            raise ValueError("depths are [top, bottom], in metres below the surface.")
        return self

    @property
    def source(self) -> str:
        """The settings that decide which quantity is stored. Fields from before and after a change do not mix."""
        keys = {"files", "copernicus", "simulated", "name", "units", "depths", "climatology", "monthly"}
        return ", ".join(f"{key} = {value}" for key, value in self.model_dump(include=keys).items() if value)


class RegionSettings(Section):
    bbox: tuple[float, float, float, float]
    resolution: Resolution
    history_from: Annotated[date, Field(ge=date(1900, 1, 1))] | None = None
    variables: dict[Name, VariableSettings] = {}

    @field_validator("variables", mode="before")
    @classmethod
    def _built_in_names(cls, given: Any) -> Any:
        """SST would otherwise be a variable of the user's own, with no conversion of units."""
        return _with_keys(given, BUILT_IN) if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _usable(self) -> Self:
        west, south, east, north = self.bbox
        if not (-90 <= south < north <= 90 and west != east and all(-180 <= lon <= 360 for lon in (west, east))):
            raise ValueError("bbox is [west, south, east, north] in degrees, with south below north.")
        if east < west < east + 90:
            raise ValueError(f"bbox runs east from {west} to {east}, nearly round the world. Are they swapped?")
        if not 0 < self.grid.size <= MAX_CELLS:
            raise ValueError(
                f"the grid has {self.grid.size:,} cells; the limit is {MAX_CELLS:,}. Change its resolution or bbox."
            )
        if DEPTH_DETAIL in self.variables:
            raise ValueError(f"'{DEPTH_DETAIL}' is made from depth. Choose another name for your variable.")
        return self

    @property
    def grid(self) -> Grid:
        return Grid.covering(self.bbox, self.resolution)


class RetrainingSettings(Section):
    enabled: bool = True
    every_days: Annotated[int, Field(ge=1, le=3660)] = 90
    rest_days: Days = 21
    """The least time between two versions when skill is lost."""
    shadow_days: Days = 14
    new_records: Annotated[int, Field(ge=1)] = 50


class FisherySettings(Section):
    region: str
    species: Species | None = None
    season: Annotated[tuple[Annotated[int, Field(ge=1, le=12)], ...], Field(min_length=1)] = tuple(range(1, 13))
    timezone: ZoneInfo | None = None
    day_starts: Annotated[int, Field(ge=0, le=23)] = 0
    reporting_delay_days: Days = 1
    quantile: Annotated[float, Field(gt=0, lt=1)] | None = None
    threshold_kg: Annotated[float, Field(gt=0)] | None = None
    inbox: Annotated[Path | None, AsPath] = None
    output: Annotated[Path | None, AsPath] = None
    retraining: RetrainingSettings = RetrainingSettings()
    ports: dict[str, Place] = {}
    sharing: Annotated[Literal["pooled", "open"], AnyCase] = "pooled"

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        if self.quantile and self.threshold_kg:
            raise ValueError("give quantile or threshold_kg, not both.")
        return self


class HabitatSettings(Section):
    region: str
    occurrence: Annotated[Path, AsPath]
    species: Species | None = None
    basin: Annotated[str, StringConstraints(min_length=1), AsPath] | None = None
    """`mediterranean`, `region`, or a file of polygons."""
    absences: Annotated[Literal["zero", "unknown"] | None, AnyCase] = None
    cell_size: Resolution | None = None
    years: tuple[Year, Year] | None = None
    fill_km: Annotated[float, Field(ge=0, le=1000)] = 300
    rivers: dict[str, Place] = {}
    """Their mouths."""
    substrate: Annotated[Path | None, AsPath] = None
    substrate_column: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.years and self.years[0] > self.years[1]:
            raise ValueError("years are [first, last].")
        if self.substrate_column and not self.substrate:
            raise ValueError("'substrate_column' applies only with 'substrate'.")
        return self


class DaemonSettings(Section):
    poll_minutes: Annotated[float, Field(ge=0.01, le=720)] = 10
    deadline: time = time(14)
    fetch_minutes: Annotated[float, Field(ge=0.01, le=1440)] = 15

    @field_validator("deadline", mode="before")
    @classmethod
    def _not_a_number(cls, given: Any) -> Any:
        if isinstance(given, int | float):  # It would be read as seconds after midnight.
            raise ValueError("give a time of day, such as 14:00:00.")
        return given

    @field_validator("deadline")
    @classmethod
    def _in_utc(cls, deadline: time) -> time:
        if deadline.utcoffset():
            raise ValueError("give the time of day in UTC, without an offset.")
        return deadline.replace(tzinfo=None)


class DestinationSettings(Section):
    """Its address and secret are in the environment."""

    kind: Annotated[Literal["apprise", "webhook"], AnyCase] = "apprise"
    fisheries: tuple[str, ...] = ()
    operations: bool = False


class RetentionSettings(Section):
    run_days: Annotated[int, Field(ge=30, le=36600)] | None = None
    hindcast_days: Annotated[int, Field(ge=1, le=36600)] | None = None


class WebSettings(Section):
    requests_per_minute: Annotated[int, Field(ge=1)] = 1200
    upload_mb: Annotated[float, Field(gt=0, le=100)] = 20


class Settings(Section):
    region: dict[Name, RegionSettings] = {}
    fishery: dict[Name, FisherySettings] = {}
    habitat: dict[Name, HabitatSettings] = {}
    daemon: DaemonSettings = DaemonSettings()
    destination: dict[Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")], DestinationSettings] = {}
    web: WebSettings = WebSettings()
    retention: RetentionSettings = RetentionSettings()

    @model_validator(mode="after")
    def _regions_exist(self) -> Self:
        users: list[tuple[str, FisherySettings | HabitatSettings]] = [*self.fishery.items(), *self.habitat.items()]
        for name, user in users:
            if user.region not in self.region:
                raise ValueError(f"'{name}' names no region '{user.region}'. {suggest(user.region, self.region)}")
        return self

    @model_validator(mode="after")
    def _fisheries_exist(self) -> Self:
        for name, destination in self.destination.items():
            for fishery in sorted(set(destination.fisheries) - self.fishery.keys()):
                raise ValueError(f"'{name}' names no fishery '{fishery}'. {suggest(fishery, self.fishery)}")
        return self

    def region_named(self, name: str) -> RegionSettings:
        return named("region", name, self.region)

    def fishery_named(self, name: str) -> FisherySettings:
        return named("fishery", name, self.fishery)

    def daily_regions(self) -> list[str]:
        """All but those that only habitats use, whose history is loaded once."""
        only_habitats = {one.region for one in self.habitat.values()} - {one.region for one in self.fishery.values()}
        return [name for name in self.region if name not in only_habitats]

    def region_of(self, fishery: str) -> RegionSettings:
        return self.region[self.fishery_named(fishery).region]

    def is_simulated(self, fishery: str) -> bool:
        return any(variable.simulated for variable in self.region_of(fishery).variables.values())

    def zone(self, fishery: str) -> tzinfo:
        grid = self.region_of(fishery).grid
        hours = round(float(wrap_longitude((grid.west + grid.east) / 2)) / 15)
        return self.fishery_named(fishery).timezone or timezone(timedelta(hours=hours))

    def fishing_day(self, fishery: str, now: datetime) -> date:
        return fishing_day(now, self.zone(fishery), self.fishery_named(fishery).day_starts)


def named(kind: str, name: str, entries: dict[str, Entry]) -> Entry:
    if name not in entries:
        raise NotFoundError(f"The configuration has no {kind} '{name}'. {suggest(name, entries)}")
    return entries[name]
