"""Taking an import back, and saying which models learned from it."""

from datetime import datetime
from typing import Any

from shoalcast.forecast.registry import store as registry
from shoalcast.logbooks.current import count_current
from shoalcast.logbooks.history import undo
from shoalcast.project import Project, fishery_lock


def undo_import(project: Project, fishery: str, number: int, now: datetime) -> dict[str, Any]:
    project.settings.fishery_named(fishery)
    with project.db.write(fishery_lock(fishery)) as connection:
        undone, again = undo(connection, fishery, number, now)
        versions = registry.versions(connection, fishery)
        records, _ = count_current(connection, fishery)
    return {
        "undone": number,
        "file": undone.file,
        "records": records,
        "import_again": [{"import": entry.id, "file": entry.file, "at": entry.imported_at} for entry in again],
        "models_trained_since": [entry.version for entry in versions if entry.card.imports_through >= number],
    }
