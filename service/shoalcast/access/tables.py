"""Tokens, of which only a hash is kept."""

from sqlalchemy import JSON, Column, Table, Text

from shoalcast.db.declaring import column, metadata, row_id
from shoalcast.db.types import Moment

tokens = Table(
    "tokens",
    metadata,
    row_id(),
    column("name", Text),
    column("role", Text),
    column("fisheries", JSON),
    column("destinations", JSON),
    column("digest", Text, unique=True),
    column("author", Text),
    column("created_at", Moment),
    Column("revoked_at", Moment),
)
