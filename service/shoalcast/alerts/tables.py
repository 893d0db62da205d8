"""Subscriptions, the outbox, and the troubles that operators are told of."""

from sqlalchemy import JSON, Boolean, Column, Float, Index, Integer, Table, Text

from shoalcast.db.declaring import column, link, metadata, row_id
from shoalcast.db.types import Moment

subscriptions = Table(
    "subscriptions",
    metadata,
    row_id(),
    column("fishery", Text),
    column("destination", Text),
    link("token_id", "tokens", nullable=True),
    column("probability", Float),
    Column("area", JSON),
    Column("lat", Float),
    Column("lon", Float),
    Column("range_nm", Float),
    column("changes", Boolean),
    Column("bulletin_hour", Integer),
    Column("timezone", Text),
    column("author", Text),
    column("created_at", Moment),
    Column("ended_at", Moment),
    column("heard", JSON),
)

outbox = Table(
    "outbox",
    metadata,
    row_id(),
    column("message_id", Text, unique=True),
    column("destination", Text),
    link("subscription_id", "subscriptions", nullable=True),
    column("kind", Text),
    column("subject", Text),
    column("body", Text),
    column("data", JSON),
    # What it adds to its subscription's `heard`. Emptied once it is sent.
    column("news", JSON),
    column("state", Text),
    column("attempts", Integer),
    column("error", Text),
    column("created_at", Moment),
    column("due_at", Moment),
    Column("expires_at", Moment),
    Column("claimed_until", Moment),
    Column("sent_at", Moment),
    Index("outbox_by_state", "state"),
    Index("outbox_by_destination", "destination", "sent_at"),
    Index("outbox_by_subscription", "subscription_id", "created_at"),
)

# A row for as long as a trouble lasts.
episodes = Table(
    "episodes",
    metadata,
    column("scope", Text, primary_key=True),
    column("key", Text, primary_key=True),
    column("subject", Text),
    column("since", Moment),
    column("told", Boolean),
    column("tell_end", Boolean),
)
