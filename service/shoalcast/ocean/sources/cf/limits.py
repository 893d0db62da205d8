"""How large an ocean file's arrays may be. The file's own size says nothing, since empty chunks take no room."""

from shoalcast.core.errors import ShoalcastError

AXIS = 1_000_000
COORDINATE_MESH = 25_000_000
CHUNK_BYTES = 1_000_000_000
FIELD = 4_000_000_000
"""Values of one step within the region. GEBCO's whole world at 15 arc seconds has 3,732,480,000."""
READ = 4_000_000
"""Values that are read at once. A larger field is read in strips, so this is also the limit for one row."""
DAY = 200_000_000
"""The region's cells times the steps, in all files, that make one field."""


def refuse_over(limit: int, subject: str, count: int, things: str, remedy: str) -> None:
    if count > limit:
        raise ShoalcastError(f"{subject} has {count:,} {things}, and the limit is {limit:,}. {remedy}")
