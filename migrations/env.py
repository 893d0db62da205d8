"""Alembic's entry point. Shoalcast hands it a connection that is already in a transaction."""

from alembic import context

from shoalcast.db.schema import VERSION_TABLE
from shoalcast.db.tables import whole_schema

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=whole_schema(),
    version_table=VERSION_TABLE,
    user_module_prefix="types.",
    include_name=lambda name, kind, _: kind != "table" or name != "spatial_ref_sys",
)
context.run_migrations()
