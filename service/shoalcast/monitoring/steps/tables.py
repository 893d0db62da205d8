"""How each recurring step last went. Metrics are read from here, so a restart loses none."""

from sqlalchemy import Column, Double, Integer, Table, Text

from shoalcast.db.declaring import column, metadata
from shoalcast.db.types import Moment

steps = Table(
    "steps",
    metadata,
    column("step", Text, primary_key=True),
    column("subject", Text, primary_key=True),
    column("seconds", Double),
    column("failures_in_a_row", Integer),
    Column("last_success", Moment),
    Column("last_failure", Moment),
)
