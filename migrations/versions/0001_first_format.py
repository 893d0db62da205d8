"""First format"""

import sqlalchemy as sa
from alembic import op

from shoalcast.db import types

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "drift_days",
        sa.Column("fishery", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("state", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("fishery", "day", name=op.f("drift_days_pk")),
    )
    op.create_table(
        "episodes",
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("since", types.Moment(timezone=True), nullable=False),
        sa.Column("told", sa.Boolean(), nullable=False),
        sa.Column("tell_end", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("scope", "key", name=op.f("episodes_pk")),
    )
    op.create_table(
        "findings",
        sa.Column("fishery", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("mark", sa.JSON(), nullable=False),
        sa.Column("result", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("fishery", "subject", name=op.f("findings_pk")),
    )
    op.create_table(
        "imports",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("fishery", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.Column("imported_at", types.Moment(timezone=True), nullable=False),
        sa.Column("related", sa.JSON(), nullable=False),
        sa.Column("undoes_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(["undoes_id"], ["imports.id"], name=op.f("imports_undoes_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("imports_pk")),
    )
    op.create_table(
        "ledger",
        sa.Column("fishery", sa.Text(), nullable=False),
        sa.Column("issue_date", sa.Date(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("on_time", sa.Boolean(), nullable=False),
        sa.Column("updated_at", types.Moment(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("fishery", "issue_date", name=op.f("ledger_pk")),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("fishery", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("created_at", types.Moment(timezone=True), nullable=False),
        sa.Column("card", sa.JSON(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("models_pk")),
        sa.UniqueConstraint("fishery", "version", name=op.f("models_fishery_version_uq")),
    )
    op.create_table(
        "rules",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("fishery", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("first_day", sa.Date(), nullable=True),
        sa.Column("last_day", sa.Date(), nullable=True),
        sa.Column("outline", types.Geometry(), nullable=True),
        sa.Column("removes_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("recorded_at", types.Moment(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["removes_id"], ["rules.id"], name=op.f("rules_removes_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("rules_pk")),
    )
    op.create_table(
        "scored_months",
        sa.Column("fishery", sa.Text(), nullable=False),
        sa.Column("hindcast", sa.Boolean(), nullable=False),
        sa.Column("month", sa.Date(), nullable=False),
        sa.Column("mark", sa.Text(), nullable=False),
        sa.Column("pairs", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("fishery", "hindcast", "month", name=op.f("scored_months_pk")),
    )
    op.create_table(
        "series",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("region", sa.Text(), nullable=False),
        sa.Column("variable", sa.Text(), nullable=False),
        sa.Column("grid", sa.JSON(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("created_at", types.Moment(timezone=True), nullable=False),
        sa.Column("memo", sa.JSON(), nullable=False),
        sa.Column("memo_at", types.Moment(timezone=True), nullable=False),
        sa.Column("sea_cells", sa.Integer(), nullable=False),
        sa.Column("last_fetch", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("series_pk")),
    )
    op.create_table(
        "steps",
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("failures_in_a_row", sa.Integer(), nullable=False),
        sa.Column("last_success", types.Moment(timezone=True), nullable=True),
        sa.Column("last_failure", types.Moment(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("step", "subject", name=op.f("steps_pk")),
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("fisheries", sa.JSON(), nullable=False),
        sa.Column("destinations", sa.JSON(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", types.Moment(timezone=True), nullable=False),
        sa.Column("revoked_at", types.Moment(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("tokens_pk")),
        sa.UniqueConstraint("digest", name=op.f("tokens_digest_uq")),
    )
    op.create_table(
        "catches",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("import_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("lat", sa.Double(), nullable=False),
        sa.Column("lon", sa.Double(), nullable=False),
        sa.Column("catch_kg", sa.Double(), nullable=False),
        sa.Column("vessel", sa.Text(), nullable=False),
        sa.Column("effort", sa.Double(), nullable=True),
        sa.Column("known_on", sa.Date(), nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("replaces_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(["import_id"], ["imports.id"], name=op.f("catches_import_id_fk")),
        sa.ForeignKeyConstraint(["replaces_id"], ["catches.id"], name=op.f("catches_replaces_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("catches_pk")),
    )
    op.create_index("catches_by_import", "catches", ["import_id", "day"], unique=False)
    op.create_table(
        "challenges",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("fishery", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("model_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("started_at", types.Moment(timezone=True), nullable=False),
        sa.Column("ended_at", types.Moment(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("challenges_model_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("challenges_pk")),
    )
    op.create_table(
        "checkpoints",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("model_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("arrays", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("checkpoints_model_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("checkpoints_pk")),
        sa.UniqueConstraint("model_id", "key", name=op.f("checkpoints_model_id_key_uq")),
    )
    op.create_table(
        "drift_references",
        sa.Column("model_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("reference", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("drift_references_model_id_fk")),
        sa.PrimaryKeyConstraint("model_id", "subject", name=op.f("drift_references_pk")),
    )
    op.create_table(
        "fields",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("series_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("period", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("last_day", sa.Date(), nullable=False),
        sa.Column("issued", sa.Date(), nullable=True),
        sa.Column("known_on", sa.Date(), nullable=False),
        sa.Column("arrived_at", types.Moment(timezone=True), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("fields_series_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("fields_pk")),
    )
    op.create_index("fields_by_arrival", "fields", ["series_id", "id"], unique=False)
    op.create_index("fields_by_day", "fields", ["series_id", "day"], unique=False)
    op.create_table(
        "forecasts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("model_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("grid", sa.JSON(), nullable=False),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("flags", sa.JSON(), nullable=False),
        sa.Column("about", sa.JSON(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("water", sa.LargeBinary(), nullable=True),
        sa.Column("pooled", sa.LargeBinary(), nullable=True),
        sa.Column("memory", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("forecasts_model_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("forecasts_pk")),
    )
    op.create_table(
        "habitat_tiles",
        sa.Column("model_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("tile", sa.Integer(), nullable=False),
        sa.Column("rast", types.Raster(), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("habitat_tiles_model_id_fk")),
        sa.PrimaryKeyConstraint("model_id", "tile", name=op.f("habitat_tiles_pk")),
    )
    op.create_table(
        "promotions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("model_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("made_at", types.Moment(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name=op.f("promotions_model_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("promotions_pk")),
    )
    op.create_table(
        "rolling_tiles",
        sa.Column("series_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("tile", sa.Integer(), nullable=False),
        sa.Column("rast", types.Raster(), nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], name=op.f("rolling_tiles_series_id_fk")),
        sa.PrimaryKeyConstraint("series_id", "day", "tile", name=op.f("rolling_tiles_pk")),
    )
    op.create_table(
        "subscriptions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("fishery", sa.Text(), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("token_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("probability", sa.Float(), nullable=False),
        sa.Column("area", sa.JSON(), nullable=True),
        sa.Column("lat", sa.Float(), nullable=True),
        sa.Column("lon", sa.Float(), nullable=True),
        sa.Column("range_nm", sa.Float(), nullable=True),
        sa.Column("changes", sa.Boolean(), nullable=False),
        sa.Column("bulletin_hour", sa.Integer(), nullable=True),
        sa.Column("timezone", sa.Text(), nullable=True),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", types.Moment(timezone=True), nullable=False),
        sa.Column("ended_at", types.Moment(timezone=True), nullable=True),
        sa.Column("heard", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["token_id"], ["tokens.id"], name=op.f("subscriptions_token_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("subscriptions_pk")),
    )
    op.create_table(
        "field_tiles",
        sa.Column("field_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("tile", sa.Integer(), nullable=False),
        sa.Column("rast", types.Raster(), nullable=False),
        sa.ForeignKeyConstraint(["field_id"], ["fields.id"], name=op.f("field_tiles_field_id_fk")),
        sa.PrimaryKeyConstraint("field_id", "tile", name=op.f("field_tiles_pk")),
    )
    op.create_table(
        "forecast_tiles",
        sa.Column("forecast_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("lead", sa.Integer(), nullable=False),
        sa.Column("tile", sa.Integer(), nullable=False),
        sa.Column("rast", types.Raster(), nullable=False),
        sa.ForeignKeyConstraint(["forecast_id"], ["forecasts.id"], name=op.f("forecast_tiles_forecast_id_fk")),
        sa.PrimaryKeyConstraint("forecast_id", "lead", "tile", name=op.f("forecast_tiles_pk")),
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("subscription_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("data", sa.JSON(), nullable=False),
        sa.Column("news", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        sa.Column("created_at", types.Moment(timezone=True), nullable=False),
        sa.Column("due_at", types.Moment(timezone=True), nullable=False),
        sa.Column("expires_at", types.Moment(timezone=True), nullable=True),
        sa.Column("claimed_until", types.Moment(timezone=True), nullable=True),
        sa.Column("sent_at", types.Moment(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["subscription_id"], ["subscriptions.id"], name=op.f("outbox_subscription_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("outbox_pk")),
        sa.UniqueConstraint("message_id", name=op.f("outbox_message_id_uq")),
    )
    op.create_index("outbox_by_destination", "outbox", ["destination", "sent_at"], unique=False)
    op.create_index("outbox_by_state", "outbox", ["state"], unique=False)
    op.create_index("outbox_by_subscription", "outbox", ["subscription_id", "created_at"], unique=False)
    op.create_table(
        "runs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("fishery", sa.Text(), nullable=False),
        sa.Column("issue_date", sa.Date(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("forecast_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("flags", sa.JSON(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("published_at", types.Moment(timezone=True), nullable=False),
        sa.Column("rules_through", sa.Integer(), nullable=False),
        sa.Column("open_leads", sa.JSON(), nullable=False),
        sa.Column("nights", sa.Boolean(), nullable=False),
        sa.Column("last_ground", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["forecast_id"], ["forecasts.id"], name=op.f("runs_forecast_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("runs_pk")),
        sa.UniqueConstraint("fishery", "issue_date", "revision", name=op.f("runs_fishery_issue_date_revision_uq")),
    )
    op.create_index("runs_by_last_ground", "runs", ["fishery", "last_ground"], unique=False)
    op.create_table(
        "grounds",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("lead", sa.Integer(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("lat", sa.Float(), nullable=False),
        sa.Column("lon", sa.Float(), nullable=False),
        sa.Column("area_km2", sa.Float(), nullable=False),
        sa.Column("probability", sa.Float(), nullable=False),
        sa.Column("mean_probability", sa.Float(), nullable=False),
        sa.Column("usual", sa.Float(), nullable=False),
        sa.Column("confidence", sa.Text(), nullable=False),
        sa.Column("reasons", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("change", sa.Text(), nullable=False),
        sa.Column("moved_nm", sa.Integer(), nullable=True),
        sa.Column("probability_change", sa.Float(), nullable=True),
        sa.Column("cells", sa.LargeBinary(), nullable=False),
        sa.Column("outline", types.Geometry(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("grounds_run_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("grounds_pk")),
        sa.UniqueConstraint("run_id", "lead", "rank", name=op.f("grounds_run_id_lead_rank_uq")),
    )
    op.create_table(
        "run_tiles",
        sa.Column("run_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("lead", sa.Integer(), nullable=False),
        sa.Column("tile", sa.Integer(), nullable=False),
        sa.Column("rast", types.Raster(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("run_tiles_run_id_fk")),
        sa.PrimaryKeyConstraint("run_id", "lead", "tile", name=op.f("run_tiles_pk")),
    )
