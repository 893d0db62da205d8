"""Runs as named layers, grounds with a kind and an expected catch, and thresholds in plain units."""

import io
import json
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_FIRST_LAYERS = json.dumps(["probability", "usual", "uncertainty", "unfamiliar"])
_PER_EFFORT = "kg per unit of effort"
_models = sa.table("models", sa.column("id"), sa.column("card", sa.JSON), sa.column("arrays", sa.LargeBinary))
_forecasts = sa.table("forecasts", sa.column("id"), sa.column("model_id"), sa.column("about", sa.JSON))


def upgrade() -> None:
    # The default fills the rows that exist. SQLite cannot drop it from a table that others refer to.
    op.add_column("forecasts", sa.Column("layers", sa.JSON(), nullable=False, server_default=_FIRST_LAYERS))
    if op.get_bind().dialect.name == "postgresql":
        op.alter_column("forecasts", "layers", server_default=None)
    # It said where reasons might cite recent catches. They now give counts, which older forecasts lack.
    op.drop_column("forecasts", "pooled")
    op.add_column("forecasts", sa.Column("recent_hauls", sa.LargeBinary()))
    with op.batch_alter_table("grounds") as grounds:
        grounds.alter_column("usual", existing_type=sa.Float(), nullable=True)
        grounds.add_column(sa.Column("kind", sa.Text()))
        for name in ("expected", "expected_low", "expected_high"):
            grounds.add_column(sa.Column(name, sa.Float()))
    op.add_column("imports", sa.Column("effort_in_hours", sa.Boolean()))
    _restate_thresholds(op.get_bind())


def _restate_thresholds(connection: sa.Connection) -> None:
    """Nothing says what unit the effort had, but a haul of the usual effort is a haul in any. Arrays keep the rate."""
    for model_id, card in connection.execute(sa.select(_models.c.id, _models.c.card)).all():
        if card.get("threshold_unit") != _PER_EFFORT:
            continue
        mine = _models.c.id == model_id
        packed = connection.execute(sa.select(_models.c.arrays).where(mine)).scalar_one()
        effort = float(np.load(io.BytesIO(packed), allow_pickle=False)["basis.target.usual_effort"])
        basis = card["threshold_basis"].replace("per unit of effort", "per haul of usual effort")
        connection.execute(
            _models.update().where(mine).values(card=_per_haul(card, effort) | {"threshold_basis": basis})
        )
        made = sa.select(_forecasts.c.id, _forecasts.c.about).where(_forecasts.c.model_id == model_id)
        for forecast_id, about in connection.execute(made).all():
            connection.execute(
                _forecasts.update().where(_forecasts.c.id == forecast_id).values(about=_per_haul(about, effort))
            )


def _per_haul(told: dict[str, Any], effort: float) -> dict[str, Any]:
    return told | {"threshold": told["threshold"] * effort, "threshold_unit": "kg per haul"}
