"""What a project holds, and what it last did."""

from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from shoalcast import registry
from shoalcast.config.settings import named
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import wrap_longitude
from shoalcast.core.variables import variable_named
from shoalcast.grids.reading import field_on, summarise, values_at
from shoalcast.grids.series import series_in_use
from shoalcast.jobs.inbox import held_logbooks
from shoalcast.jobs.ocean import configured_series
from shoalcast.jobs.project import Project
from shoalcast.observations.current import count_current
from shoalcast.products import ledger
from shoalcast.products.runs import newest_run


def project_status(project: Project, now: datetime, days: int) -> dict[str, Any]:
    with project.db.read() as connection:
        return {
            "database": str(project.db),
            "regions": {name: region_status(connection, project, name) for name in project.settings.region},
            "fisheries": {
                name: _fishery(connection, project, name, now.date(), days) for name in project.settings.fishery
            },
        }


def region_status(connection: Connection, project: Project, region: str) -> dict[str, dict[str, Any]]:
    stored = series_in_use(connection, region)
    return {
        name: (summarise(connection, stored[name]) if name in stored else {"fields": 0})
        | {"simulated": variable.simulated}
        for name, variable in project.settings.region_named(region).variables.items()
    }


def _fishery(connection: Connection, project: Project, fishery: str, today: date, days: int) -> dict[str, Any]:
    records, newest_record = count_current(connection, fishery)
    champion, run = registry.champion(connection, fishery), newest_run(connection, fishery, today)
    return {
        "simulated": project.settings.is_simulated(fishery),
        "records": records,
        "newest_record": newest_record,
        "live_model": champion and champion.version,
        "newest_run": run and run.summary(),
        "days": [
            {
                "issue_date": entry.issue_date,
                "state": entry.state,
                # A day that was looked at in time may still have been filled in later.
                "on_time": entry.updated_at.date() == entry.issue_date,
                "detail": entry.detail,
            }
            for entry in ledger.entries(connection, fishery, today - timedelta(days - 1), today)
        ],
        "held_logbooks": held_logbooks(project, fishery),
    }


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
