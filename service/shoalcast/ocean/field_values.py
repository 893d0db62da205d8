"""What is stored for one variable, place and day."""

from datetime import date
from typing import Annotated

from pydantic import Field

from shoalcast.config.settings import named
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import wrap_longitude
from shoalcast.core.results import Result
from shoalcast.core.variables import variable_named
from shoalcast.ocean.fields.reading import field_on, values_at
from shoalcast.ocean.opening import configured_series
from shoalcast.project import Project


class StoredPoint(Result):
    variable: str
    day: Annotated[date, Field(alias="date")]
    lat: float
    lon: float
    value: float | None
    mean_7d: float | None
    mean_30d: float | None
    units: str
    origin: str | None
    version: str | None
    note: str | None
    forecast_issued: date | None
    simulated: bool


def point_values(project: Project, region: str, variable: str, day: date, lat: float, lon: float) -> StoredPoint:
    settings = project.settings.region_named(region)
    simulated = named("variable", variable, settings.variables).simulated
    if (cell := settings.grid.locate([lat], [lon]))[0] < 0:
        raise ShoalcastError(f"Latitude {lat:g}, longitude {lon:g} is outside '{region}', which is {settings.grid}.")
    with project.db.read() as connection:
        if (series := configured_series(connection, project.settings, region).get(variable)) is None:
            raise ShoalcastError(f"'{variable}' has no fields yet. Run `shoalcast ingest {region}`.")
        field, values = field_on(connection, series, day), values_at(connection, series, day, int(cell[0]))
    cell_lat, cell_lon = settings.grid.centres(cell)
    return StoredPoint(
        variable=variable,
        day=day,
        lat=round(float(cell_lat[0]), 6),
        lon=round(float(wrap_longitude(cell_lon)[0]), 6),
        **vars(values),
        units=variable_named(variable).units,
        **{key: getattr(field, key, None) for key in ("origin", "version", "note")},
        forecast_issued=field.issued if field else None,
        simulated=simulated,
    )
