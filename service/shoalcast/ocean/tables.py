"""Fields and rolling grids."""

from sqlalchemy import (
    JSON,
    Column,
    Date,
    Index,
    Integer,
    Table,
    Text,
)

from shoalcast.db.declaring import column, link, metadata, row_id, tiles
from shoalcast.db.types import Moment

# A variable's newest series is the one in use. Changing its grid or source starts another.
series = Table(
    "series",
    metadata,
    row_id(),
    column("region", Text),
    column("variable", Text),
    column("grid", JSON),
    column("source", Text),
    column("created_at", Moment),
    column("memo", JSON),
    column("memo_at", Moment),
    column("sea_cells", Integer),
    column("last_fetch", JSON),
)

fields = Table(
    "fields",
    metadata,
    row_id(),
    link("series_id", "series"),
    column("period", Text),
    column("day", Date),
    column("last_day", Date),
    Column("issued", Date),
    column("known_on", Date),
    column("arrived_at", Moment),
    column("origin", Text),
    column("version", Text),
    column("note", Text),
    column("digest", Text),
    Index("fields_by_day", "series_id", "day"),
    Index("fields_by_arrival", "series_id", "id"),
)
field_tiles = tiles("field_tiles", link("field_id", "fields", primary_key=True))

# Derived from the newest version of each day, and rewritten when one is revised. Bands: 7-day mean, 30-day mean.
rolling_tiles = tiles(
    "rolling_tiles", link("series_id", "series", primary_key=True), column("day", Date, primary_key=True)
)
