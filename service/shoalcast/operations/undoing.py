"""Taking an import back, and saying which models learned from it."""

from datetime import datetime

from shoalcast.core.results import Result
from shoalcast.forecast.registry import store
from shoalcast.logbooks.current import count_current
from shoalcast.logbooks.history import Import, undo
from shoalcast.project import Project, fishery_lock


class Undone(Result):
    undone: int
    file: str
    records: int
    import_again: list[Import]
    models_trained_since: list[int]


def undo_import(project: Project, fishery: str, number: int, now: datetime) -> Undone:
    project.settings.fishery_named(fishery)
    with project.db.write(fishery_lock(fishery)) as connection:
        undone, again = undo(connection, fishery, number, now)
        versions = store.versions(connection, fishery)
        records, _ = count_current(connection, fishery)
    return Undone(
        undone=number,
        file=undone.file,
        records=records,
        import_again=[Import(**entry._asdict()) for entry in again],
        models_trained_since=[entry.version for entry in versions if entry.card.imports_through >= number],
    )
