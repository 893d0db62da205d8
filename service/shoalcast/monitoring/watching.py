"""The checks that follow each day's fields, runs and logbooks."""

from datetime import datetime

from shoalcast.core.errors import NotFoundError
from shoalcast.monitoring.challenges import read_challenges
from shoalcast.monitoring.drift.checking import check_drift
from shoalcast.monitoring.findings import read_drift, read_track_record
from shoalcast.monitoring.results import KeyedDrift, WholeTrackRecord
from shoalcast.monitoring.track_record.scoring import update_track_record
from shoalcast.project import Project


def watch(project: Project, fishery: str, now: datetime) -> None:
    """Brings drift and the track record up to date. A failure in the first does not hold up the second."""
    try:
        check_drift(project, fishery, now)
    finally:
        update_track_record(project, fishery)


def current_drift(project: Project, fishery: str, now: datetime) -> KeyedDrift:
    project.settings.fishery_named(fishery)
    check_drift(project, fishery, now)
    with project.db.read() as connection:
        if (drift := read_drift(connection, fishery)) is None:
            raise NotFoundError(f"'{fishery}' has no model yet. Run `shoalcast train {fishery}`.")
        return drift


def current_track_record(project: Project, fishery: str) -> WholeTrackRecord:
    project.settings.fishery_named(fishery)
    update_track_record(project, fishery)
    with project.db.read() as connection:
        record = read_track_record(connection, fishery)
        return WholeTrackRecord(**dict(record), retraining=read_challenges(connection, fishery))
