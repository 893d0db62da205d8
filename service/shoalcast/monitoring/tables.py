"""Drift, the track record and retraining."""

from sqlalchemy import JSON, Boolean, Column, Date, LargeBinary, Table, Text

from shoalcast.db.declaring import column, link, metadata, row_id
from shoalcast.db.types import Moment

# What an input, or the map, was like in a model's training years.
drift_references = Table(
    "drift_references",
    metadata,
    link("model_id", "models", primary_key=True),
    column("subject", Text, primary_key=True),
    column("reference", JSON),
)

# Each day follows from the one before and that day's fields, so a check never reads further back.
drift_days = Table(
    "drift_days",
    metadata,
    column("fishery", Text, primary_key=True),
    column("day", Date, primary_key=True),
    column("state", JSON),
)

# A cache of each record's forecasts. `mark` names the runs and records that it was made from.
scored_months = Table(
    "scored_months",
    metadata,
    column("fishery", Text, primary_key=True),
    column("hindcast", Boolean, primary_key=True),
    column("month", Date, primary_key=True),
    column("mark", Text),
    column("pairs", LargeBinary),
)

# The newest result of each check, ready to be shown. `mark` names what it had seen.
findings = Table(
    "findings",
    metadata,
    column("fishery", Text, primary_key=True),
    column("subject", Text, primary_key=True),
    column("mark", JSON),
    column("result", JSON),
)

challenges = Table(
    "challenges",
    metadata,
    row_id(),
    column("fishery", Text),
    column("cause", Text),
    link("model_id", "models", nullable=True),
    column("state", Text),
    column("detail", Text),
    column("started_at", Moment),
    Column("ended_at", Moment),
)
