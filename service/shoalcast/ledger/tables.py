"""The ledger."""

from sqlalchemy import (
    Boolean,
    Date,
    Table,
    Text,
)

from shoalcast.db.declaring import column, metadata
from shoalcast.db.types import Moment

ledger = Table(
    "ledger",
    metadata,
    column("fishery", Text, primary_key=True),
    column("issue_date", Date, primary_key=True),
    column("state", Text),
    column("detail", Text),
    column("on_time", Boolean),
    column("updated_at", Moment),
)
