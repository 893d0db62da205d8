"""A configuration and the database that goes with it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from shoalcast.config.loading import load_settings
from shoalcast.config.settings import Settings
from shoalcast.db.database import Database, open_database


@dataclass(frozen=True)
class Project:
    settings: Settings
    folder: Path
    """Where relative paths start."""
    database_url: str | None = None

    @classmethod
    def open(cls, config: Path, database_url: str | None = None) -> "Project":
        return cls(load_settings(config), config.absolute().parent, database_url)

    @property
    def data_folder(self) -> Path:
        """Where SQLite keeps the database."""
        return self.folder / ".shoalcast"

    @cached_property
    def db(self) -> Database:
        return open_database(self.data_folder, self.database_url)

    def fisheries_in(self, region: str) -> list[str]:
        return [name for name, fishery in self.settings.fishery.items() if fishery.region == region]


def fishery_lock(name: str) -> str:
    return f"fishery {name}"


def region_lock(name: str) -> str:
    return f"region {name}"
