"""How far to trust the forecasts: the track record, and drift."""

from shoalcast.access.tokens import Role
from shoalcast.monitoring.findings import read_drift, read_track_record
from shoalcast.monitoring.results import Drift, TrackRecord
from shoalcast.monitoring.track_record.batches import read_pooled
from shoalcast.web.guards import Fishery, Holder, Served, data_router

router = data_router("trust")


@router.get("/track-record")
def track_record(project: Served, fishery: Fishery, holder: Holder) -> TrackRecord:
    """Forecasts as they were issued, scored on the catches that followed. For operators it moves in batches."""
    with project.db.read() as connection:
        return (read_track_record if holder.role == Role.MANAGER else read_pooled)(connection, fishery)


@router.get("/drift")
def drift(project: Served, fishery: Fishery) -> Drift | None:
    """What the last check found, or null before the first."""
    with project.db.read() as connection:
        return read_drift(connection, fishery)
