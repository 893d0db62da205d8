"""Model versions and promotions."""

from sqlalchemy import (
    JSON,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from shoalcast.db.declaring import column, link, metadata, row_id
from shoalcast.db.types import Moment

models = Table(
    "models",
    metadata,
    row_id(),
    column("fishery", Text),
    column("version", Integer),
    column("created_at", Moment),
    column("card", JSON),
    column("arrays", LargeBinary),
    UniqueConstraint("fishery", "version"),
)

# A fishery's newest row names its live model.
promotions = Table(
    "promotions",
    metadata,
    row_id(),
    link("model_id", "models"),
    column("action", Text),
    column("reason", Text),
    column("author", Text),
    column("made_at", Moment),
)

# A cache of the catch memory's state. Deleting it changes no result.
checkpoints = Table(
    "checkpoints",
    metadata,
    row_id(),
    link("model_id", "models"),
    column("key", Text),
    column("arrays", LargeBinary),
    UniqueConstraint("model_id", "key"),
)
