"""The source that a variable's settings name. Its libraries are imported only then."""

from shoalcast.config.settings import VariableSettings
from shoalcast.ocean.sources.base import Source
from shoalcast.project import Project


def source_of(project: Project, variable: VariableSettings) -> Source:
    if variable.files:
        from shoalcast.ocean.sources.files import FileSource

        how = (variable.name, variable.units, variable.forecast, variable.climatology)
        return FileSource(project.folder, variable.files, *how, credit=variable.credit)
    if variable.copernicus:
        from shoalcast.ocean.sources.copernicus.source import CopernicusSource

        ids = (variable.history_ids, variable.forecast_ids)
        deadline = project.settings.daemon.fetch_minutes * 60
        return CopernicusSource(variable.copernicus, *ids, variable.name, deadline, variable.monthly)
    from shoalcast.ocean.sources.simulated.source import SimulatedSource

    return SimulatedSource()
