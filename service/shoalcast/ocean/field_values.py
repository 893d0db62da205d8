"""What is stored for one variable, place and day."""

from datetime import date
from typing import Any

from shoalcast.config.settings import named
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import wrap_longitude
from shoalcast.core.variables import variable_named
from shoalcast.ocean.fields.reading import field_on, values_at
from shoalcast.ocean.opening import configured_series
from shoalcast.project import Project


def point_values(project: Project, region: str, variable: str, day: date, lat: float, lon: float) -> dict[str, Any]:
    settings = project.settings.region_named(region)
    simulated = named("variable", variable, settings.variables).simulated
    if (cell := settings.grid.locate([lat], [lon]))[0] < 0:
        raise ShoalcastError(f"Latitude {lat:g}, longitude {lon:g} is outside '{region}', which is {settings.grid}.")
    with project.db.read() as connection:
        if (series := configured_series(connection, project, region).get(variable)) is None:
            raise ShoalcastError(f"'{variable}' has no fields yet. Run `shoalcast ingest {region}`.")
        field, values = field_on(connection, series, day), values_at(connection, series, day, int(cell[0]))
    cell_lat, cell_lon = settings.grid.centres(cell)
    return {
        "variable": variable,
        "date": day,
        "lat": round(float(cell_lat[0]), 6),
        "lon": round(float(wrap_longitude(cell_lon)[0]), 6),
        **vars(values),
        "units": variable_named(variable).units,
        **{key: field and getattr(field, key) for key in ("origin", "version", "note")},
        "forecast_issued": field and field.issued,
        "simulated": simulated,
    }
