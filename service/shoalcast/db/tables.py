"""The schema. After a change, run `make migration`."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

from shoalcast.db.types import Moment, Raster

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
    }
)
# SQLite numbers rows by itself only in a column declared INTEGER, which is 64 bits there anyway.
Id = BigInteger().with_variant(Integer(), "sqlite")


def _id() -> Column[int]:
    return Column("id", Id, primary_key=True)


def _column(name: str, *definition: Any, **options: Any) -> Column[Any]:
    return Column(name, *definition, **{"nullable": False, **options})


def _link(name: str, table: str, **options: Any) -> Column[int]:
    return _column(name, Id, ForeignKey(f"{table}.id"), **options)


def _tiles(name: str, *keys: Column[Any]) -> Table:
    return Table(name, metadata, *keys, _column("tile", Integer, primary_key=True), _column("rast", Raster))


# A variable's newest series is the one in use. Changing its grid or source starts another.
series = Table(
    "series",
    metadata,
    _id(),
    _column("region", Text),
    _column("variable", Text),
    _column("grid", JSON),
    _column("source", Text),
    _column("created_at", Moment),
    _column("memo", JSON),
    _column("memo_at", Moment),
    _column("sea_cells", Integer),
)

fields = Table(
    "fields",
    metadata,
    _id(),
    _link("series_id", "series"),
    _column("period", Text),
    _column("day", Date),
    _column("last_day", Date),
    Column("issued", Date),
    _column("known_on", Date),
    _column("arrived_at", Moment),
    _column("origin", Text),
    _column("version", Text),
    _column("note", Text),
    _column("digest", Text),
    Index("fields_by_day", "series_id", "day"),
)
field_tiles = _tiles("field_tiles", _link("field_id", "fields", primary_key=True))

# Derived from the newest version of each day, and rewritten when one is revised. Bands: 7-day mean, 30-day mean.
rolling_tiles = _tiles(
    "rolling_tiles", _link("series_id", "series", primary_key=True), _column("day", Date, primary_key=True)
)

imports = Table(
    "imports",
    metadata,
    _id(),
    _column("fishery", Text),
    _column("file", Text),
    _column("digest", Text),
    _column("options", JSON),
    _column("counts", JSON),
    _column("imported_at", Moment),
)

catches = Table(
    "catches",
    metadata,
    _id(),
    _link("import_id", "imports"),
    _column("day", Date),
    _column("lat", Double),
    _column("lon", Double),
    _column("catch_kg", Double),
    _column("vessel", Text),
    Column("effort", Double),
    _column("known_on", Date),
    _column("live", Boolean),
    _link("replaces_id", "catches", nullable=True),
    Index("catches_by_import", "import_id"),
)

models = Table(
    "models",
    metadata,
    _id(),
    _column("fishery", Text),
    _column("version", Integer),
    _column("created_at", Moment),
    _column("card", JSON),
    _column("arrays", LargeBinary),
    UniqueConstraint("fishery", "version"),
)

# A fishery's newest row names its live model.
promotions = Table(
    "promotions",
    metadata,
    _id(),
    _link("model_id", "models"),
    _column("action", Text),
    _column("reason", Text),
    _column("author", Text),
    _column("made_at", Moment),
)

# A cache of the catch memory's state. Deleting it changes no result.
checkpoints = Table(
    "checkpoints",
    metadata,
    _id(),
    _link("model_id", "models"),
    _column("key", Text),
    _column("arrays", LargeBinary),
    UniqueConstraint("model_id", "key"),
)

# What a model said, before any rule. The revisions that follow a change of rules share one forecast.
forecasts = Table(
    "forecasts",
    metadata,
    _id(),
    _link("model_id", "models"),
    _column("grid", JSON),
    _column("bands", JSON),
    _column("inputs", JSON),
    _column("flags", JSON),
    _column("about", JSON),
    _column("digest", Text),
)
forecast_tiles = _tiles(
    "forecast_tiles", _link("forecast_id", "forecasts", primary_key=True), _column("lead", Integer, primary_key=True)
)

# What was advised: a forecast under the rules of its time.
runs = Table(
    "runs",
    metadata,
    _id(),
    _column("fishery", Text),
    _column("issue_date", Date),
    _column("revision", Integer),
    _column("kind", Text),
    _link("forecast_id", "forecasts"),
    _column("flags", JSON),
    _column("reason", Text),
    _column("published_at", Moment),
    UniqueConstraint("fishery", "issue_date", "revision"),
)
run_tiles = _tiles("run_tiles", _link("run_id", "runs", primary_key=True), _column("lead", Integer, primary_key=True))

# How each fishery's day ended, with or without a run.
ledger = Table(
    "ledger",
    metadata,
    _column("fishery", Text, primary_key=True),
    _column("issue_date", Date, primary_key=True),
    _column("state", Text),
    _column("detail", Text),
    _column("on_time", Boolean),
    _column("updated_at", Moment),
)
