"""Deleting what is no longer wanted. Unless told otherwise, that is only what can be computed again."""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta

from sqlalchemy import ColumnElement, Connection, Table, exists, func, select

from shoalcast.advice.archive.runs import Kind
from shoalcast.advice.archive.tables import forecasts, runs
from shoalcast.alerts.tables import outbox, subscriptions
from shoalcast.config.settings import RetentionSettings
from shoalcast.db.declaring import whole_schema
from shoalcast.forecast.registry import store as registry
from shoalcast.forecast.registry.tables import checkpoints, models
from shoalcast.ocean.tables import rolling_tiles, series
from shoalcast.project import Project, fishery_lock, region_lock


def prune(project: Project, now: datetime) -> dict[str, int]:
    """How many `runs`, `checkpoints` and `rolling_tiles` were deleted."""
    deleted: Counter[str] = Counter()
    for fishery in project.settings.fishery:
        with project.db.write(fishery_lock(fishery)) as connection:
            deleted["runs"] += _prune_runs(connection, fishery, project.settings.retention, now)
            deleted["checkpoints"] += _prune_checkpoints(connection, fishery)
    for region in project.settings.region:
        with project.db.write(region_lock(region)) as connection:
            deleted["rolling_tiles"] += _prune_rolling(connection, region)
    return dict(deleted)


def _prune_runs(connection: Connection, fishery: str, settings: RetentionSettings, now: datetime) -> int:
    """At least `run_days` issue dates stay, so a clock that jumps ahead cannot empty the archive."""
    mine, hindcast, deleted = runs.c.fishery == fishery, runs.c.kind == Kind.HINDCAST, 0
    if not (settings.run_days or settings.hindcast_days):
        return 0
    days = select(runs.c.issue_date).where(mine, ~hindcast).distinct().order_by(runs.c.issue_date.desc())
    spare = mine & (runs.c.id != connection.scalar(select(func.max(runs.c.id)).where(mine)))
    if settings.run_days and (oldest_kept := connection.scalar(days.offset(settings.run_days - 1).limit(1))):
        cut_off = min(oldest_kept, now.date() - timedelta(settings.run_days))
        deleted += _delete(connection, runs, spare & ~hindcast & (runs.c.issue_date < cut_off))
        _prune_messages(connection, fishery, cut_off)
    if settings.hindcast_days:
        old = runs.c.published_at < now - timedelta(settings.hindcast_days)
        deleted += _delete(connection, runs, spare & hindcast & old)
    if deleted:
        of_fishery = forecasts.c.model_id.in_(select(models.c.id).where(models.c.fishery == fishery))
        _delete(connection, forecasts, of_fishery & ~exists().where(runs.c.forecast_id == forecasts.c.id))
    return deleted


def _prune_messages(connection: Connection, fishery: str, cut_off: date) -> None:
    """The notice of a closed season stays, or it would be sent again."""
    theirs = outbox.c.subscription_id.in_(select(subscriptions.c.id).where(subscriptions.c.fishery == fishery))
    old = outbox.c.created_at < datetime.combine(cut_off, time(), UTC)
    connection.execute(outbox.delete().where(theirs, old, outbox.c.kind != "out_of_season"))


def _delete(connection: Connection, table: Table, chosen: ColumnElement[bool]) -> int:
    """Rows that cannot exist without the chosen ones go with them. Optional links to them are cleared."""
    for other in whole_schema().tables.values():
        for key in other.foreign_keys:
            if key.references(table):
                linked = key.parent.in_(select(key.column).where(chosen))
                if key.parent.nullable:
                    connection.execute(other.update().where(linked).values({key.parent: None}))
                else:
                    _delete(connection, other, linked)
    return connection.execute(table.delete().where(chosen)).rowcount


def _prune_checkpoints(connection: Connection, fishery: str) -> int:
    """Those of versions older than the live one."""
    if (champion := registry.champion(connection, fishery)) is None:
        return 0
    retired = select(models.c.id).where(models.c.fishery == fishery, models.c.version < champion.version)
    return connection.execute(checkpoints.delete().where(checkpoints.c.model_id.in_(retired))).rowcount


def _prune_rolling(connection: Connection, region: str) -> int:
    """Those of replaced series. Replays read the fields themselves."""
    in_use = select(func.max(series.c.id)).where(series.c.region == region).group_by(series.c.variable)
    replaced = select(series.c.id).where(series.c.region == region, series.c.id.not_in(in_use.correlate(None)))
    return connection.execute(rolling_tiles.delete().where(rolling_tiles.c.series_id.in_(replaced))).rowcount
