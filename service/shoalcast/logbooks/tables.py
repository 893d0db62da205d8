"""Catch records, and the files that they came from."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    Double,
    Index,
    Table,
    Text,
)

from shoalcast.db.declaring import column, link, metadata, row_id
from shoalcast.db.types import Moment

# A log: an undo is a row that names the import that it undoes.
imports = Table(
    "imports",
    metadata,
    row_id(),
    column("fishery", Text),
    column("file", Text),
    column("digest", Text),
    column("options", JSON),
    column("counts", JSON),
    column("imported_at", Moment),
    # For an import, those whose records it repeated. For an undo, those that must be sent again.
    column("related", JSON),
    link("undoes_id", "imports", nullable=True),
    # Null where it gave no effort, or was stored before this was noted.
    Column("effort_in_hours", Boolean),
)

catches = Table(
    "catches",
    metadata,
    row_id(),
    link("import_id", "imports"),
    column("day", Date),
    column("lat", Double),
    column("lon", Double),
    column("catch_kg", Double),
    column("vessel", Text),
    Column("effort", Double),
    column("known_on", Date),
    column("live", Boolean),
    link("replaces_id", "catches", nullable=True),
    Index("catches_by_import", "import_id", "day"),
)
