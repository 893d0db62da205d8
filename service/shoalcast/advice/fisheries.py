"""What a reader needs to know of a fishery before asking for its advice."""

from datetime import date, datetime, timedelta

from pydantic import Field

from shoalcast.advice.archive.runs import newest_run
from shoalcast.advice.map_layers import VariableLabel, label_of
from shoalcast.core.grid import Grid
from shoalcast.core.results import Result
from shoalcast.project import Project


class FisherySummary(Result):
    name: str
    species: str
    simulated: bool
    today: date = Field(description="The current fishing day.")
    tomorrow: date
    timezone: str
    season: tuple[int, ...] = Field(description="Months.")
    ports: dict[str, tuple[float, float]] = Field(description="Latitude and longitude, by name.")
    grid: Grid
    variables: list[VariableLabel]
    newest_run: date | None


def describe_fishery(project: Project, fishery: str, now: datetime) -> FisherySummary:
    settings, region = project.settings.fishery_named(fishery), project.settings.region_of(fishery)
    today = project.settings.fishing_day(fishery, now)
    with project.db.read() as connection:
        newest = newest_run(connection, fishery, now.date())
    return FisherySummary(
        name=fishery,
        species=settings.species or fishery,
        simulated=project.settings.is_simulated(fishery),
        today=today,
        tomorrow=today + timedelta(1),
        timezone=str(project.settings.zone(fishery)),
        season=settings.season,
        ports=settings.ports,
        grid=region.grid,
        variables=[label_of(name) for name in region.variables],
        newest_run=newest.issue_date if newest else None,
    )
