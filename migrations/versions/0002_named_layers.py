"""Runs as named layers, grounds with a kind and an expected catch, and whether effort is in hours."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_FIRST_LAYERS = json.dumps(["probability", "usual", "uncertainty", "unfamiliar"])


def upgrade() -> None:
    # The default fills the rows that exist. SQLite cannot drop it from a table that others refer to.
    op.add_column("forecasts", sa.Column("layers", sa.JSON(), nullable=False, server_default=_FIRST_LAYERS))
    if op.get_bind().dialect.name == "postgresql":
        op.alter_column("forecasts", "layers", server_default=None)
    with op.batch_alter_table("grounds") as grounds:
        grounds.alter_column("usual", existing_type=sa.Float(), nullable=True)
        grounds.add_column(sa.Column("kind", sa.Text()))
        for name in ("expected", "expected_low", "expected_high"):
            grounds.add_column(sa.Column(name, sa.Float()))
    op.add_column("imports", sa.Column("effort_in_hours", sa.Boolean()))
