"""Ocean fields from the user's own NetCDF files and Zarr stores."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from shoalcast.ocean.sources.base import Batch, Request


@dataclass(frozen=True)
class FileSource:
    folder: Path
    pattern: str
    """A glob, absolute or relative to `folder`."""
    name: str | None = None
    """The field's name in the files, where it cannot be recognised."""
    units: str | None = None
    """Overrides the units that the files state."""
    has_forecast: bool = False
    climatology: bool = False
    credit: str = ""

    def fetch(self, request: Request) -> Iterator[Batch]:
        # The daily run builds sources without fetching, and must not pay for the NetCDF library.
        from shoalcast.ocean.sources.cf.fetch import FileFetch
        from shoalcast.ocean.sources.cf.reader import Reader

        reader = Reader(request, self.name, self.units, self.climatology, lone_file=set("*?[").isdisjoint(self.pattern))
        return FileFetch(self.folder, self.pattern, reader, has_forecast=self.has_forecast).batches()
