"""Rules, and the grounds that were advised under them."""

from sqlalchemy import Column, Date, Float, Integer, LargeBinary, Table, Text, UniqueConstraint

from shoalcast.db.declaring import column, link, metadata, row_id
from shoalcast.db.types import Geometry, Moment

# A log: a removal is a row that names the area that it removes.
rules = Table(
    "rules",
    metadata,
    row_id(),
    column("fishery", Text),
    column("action", Text),
    column("name", Text),
    Column("first_day", Date),
    Column("last_day", Date),
    Column("outline", Geometry),
    link("removes_id", "rules", nullable=True),
    column("reason", Text),
    column("author", Text),
    column("recorded_at", Moment),
)

grounds = Table(
    "grounds",
    metadata,
    row_id(),
    link("run_id", "runs"),
    column("lead", Integer),
    column("rank", Integer),
    column("number", Integer),
    column("lat", Float),
    column("lon", Float),
    column("area_km2", Float),
    column("probability", Float),
    column("mean_probability", Float),
    Column("usual", Float),
    column("confidence", Text),
    column("reasons", Text),
    column("status", Text),
    column("change", Text),
    Column("moved_nm", Integer),
    Column("probability_change", Float),
    column("cells", LargeBinary),
    column("outline", Geometry),
    Column("kind", Text),
    Column("expected", Float),
    Column("expected_low", Float),
    Column("expected_high", Float),
    UniqueConstraint("run_id", "lead", "rank"),
)
