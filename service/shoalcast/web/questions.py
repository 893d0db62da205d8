"""What may be asked in a query. A misspelt parameter is refused, since ignoring it would answer another question."""

from datetime import date
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from shoalcast.advice.answers import Asked
from shoalcast.core.times import LEADS

Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2199, 12, 31))]
Lead = Annotated[int, Field(ge=LEADS[0], le=LEADS[-1])]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=360)]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Which(Question):
    """With nothing given, tomorrow's advice."""

    date: Day | None = Field(None, description="A fishing day, from the newest run that covers it.")
    issued: Day | None = Field(None, description="A run's issue date, a UTC day.")
    lead: Lead | None = Field(None, description="Days after the issue date.")
    revision: int | None = Field(None, ge=1, description="The standing one if left out.")
    as_of: AwareDatetime | None = Field(None, description="As it stood at this past moment.")

    @property
    def asked(self) -> Asked:
        return Asked(self.issued, self.lead, self.revision, self.as_of, self.date)


class Place(Question):
    lat: Latitude
    lon: Longitude


class Span(Question):
    start: Day = Field(alias="from")
    end: Day = Field(alias="to", description="Included.")
