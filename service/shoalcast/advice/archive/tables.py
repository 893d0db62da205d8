"""Forecasts, and the runs published from them."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from shoalcast.db.declaring import column, link, metadata, row_id, tiles
from shoalcast.db.types import Moment

# What a model said, before any rule. The revisions that follow a change of rules share one forecast.
forecasts = Table(
    "forecasts",
    metadata,
    row_id(),
    link("model_id", "models"),
    column("grid", JSON),
    column("inputs", JSON),
    column("flags", JSON),
    column("about", JSON),
    column("digest", Text),
    Column("water", LargeBinary),
    Column("recent_hauls", LargeBinary),
    column("memory", LargeBinary),
    # The names of its tiles' bands, in order.
    column("layers", JSON),
)
forecast_tiles = tiles(
    "forecast_tiles", link("forecast_id", "forecasts", primary_key=True), column("lead", Integer, primary_key=True)
)

# What was advised: a forecast under the rules of its time.
runs = Table(
    "runs",
    metadata,
    row_id(),
    column("fishery", Text),
    column("issue_date", Date),
    column("revision", Integer),
    column("kind", Text),
    link("forecast_id", "forecasts"),
    column("flags", JSON),
    column("reason", Text),
    column("published_at", Moment),
    column("rules_through", Integer),
    column("open_leads", JSON),
    column("nights", Boolean),
    column("last_ground", Integer),
    UniqueConstraint("fishery", "issue_date", "revision"),
    Index("runs_by_last_ground", "fishery", "last_ground"),
)
run_tiles = tiles("run_tiles", link("run_id", "runs", primary_key=True), column("lead", Integer, primary_key=True))
