"""Alembic's entry point. Shoalcast hands it a connection that is already in a transaction."""

from alembic import context

from shoalcast.db.declaring import whole_schema
from shoalcast.db.schema import VERSION_TABLE
from shoalcast.db.views import SPATIAL_INDEX

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=whole_schema(),
    version_table=VERSION_TABLE,
    user_module_prefix="types.",
    include_name=lambda name, *_: not str(name).endswith(("spatial_ref_sys", SPATIAL_INDEX)),
)
context.run_migrations()
