"""What drift and the track record report. The API sends the base classes, whose concerns have no key."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, SupportsFloat, overload

from pydantic import Field

from shoalcast.core.results import DateSpan, Result
from shoalcast.learners.scores import Bin
from shoalcast.learners.worth import Scored

DECIMALS = 3


@overload
def rounded(value: SupportsFloat) -> float: ...
@overload
def rounded(value: None) -> None: ...
def rounded(value: SupportsFloat | None) -> float | None:
    return None if value is None else round(float(value), DECIMALS)


class Concern(Result):
    kind: str
    message: str


class KeyedConcern(Concern):
    key: str
    """The same for as long as an episode lasts, and never used for another."""


class Departure(Result):
    state: str
    newest: date | None = None
    anomaly: float | None = None
    drift: float | None = Field(
        default=None, description="In standard deviations of the same season in the training years."
    )
    fault: str | None = None


class _OfVariable(Result):
    variable: str


class InputDeparture(Departure, _OfVariable):
    missing: float | None
    usual_missing: float | None


class DriftState(Result):
    fishery: str
    model: int
    simulated: bool
    day: date
    inputs: list[InputDeparture]
    predictions: Departure
    unfamiliar: float | None


class Drift(DriftState):
    concerns: Sequence[Concern]


class KeyedDrift(Drift):
    concerns: list[KeyedConcern]


class DriftYear(_OfVariable):
    year: int
    anomaly: float | None
    drift: float | None
    unusual_days: int
    fault_days: int
    missing: float | None


class Episode(KeyedConcern, DateSpan):
    """With its message as it read on its first day."""


class DriftReplay(DriftState):
    start: Annotated[date, Field(alias="from")]
    years: list[DriftYear]
    episodes: list[Episode]


class Effort(Result):
    counted_in: str
    inside_grounds: float
    sea_in_grounds: float
    high_inside: float | None
    high_outside: float | None


class Group(Result):
    records: int
    withheld: bool = Field(description="Too few records to hide a vessel among, so the figures are null.")
    scores: dict[str, float | None] | None = Field(
        default=None,
        description="`gain` (1.24 is 24% more), `hit_rate`, `brier_skill`, `auc`, `lift`, `brier` and `ece`.",
    )
    intervals: dict[str, tuple[float, float] | None] | None = Field(default=None, description="95%.")
    baselines: dict[str, Scored] | None = None
    reliability: list[Bin] | None = None
    effort: Effort | None = None

    @property
    def ours(self) -> Scored:
        return Scored(scores=self.scores or {}, intervals=self.intervals or {})


class OfLead(Group):
    lead: int


class OfMonth(Group):
    month: str


class OfVersion(Group):
    version: int


class Record(DateSpan):
    summary: str | None = Field(default=None, description="Gain and hit rate in one sentence.")
    simulated: bool
    own_logbook: bool | None = Field(default=None, description="The records name at most one vessel.")
    lead: int = Field(description="Of every group but those in `by_lead`.")
    overall: Group
    by_lead: list[OfLead]
    by_month: list[OfMonth]
    by_version: list[OfVersion]


class Recent(Scored, DateSpan):
    """The newest issued forecasts, beside what the live model's card promises."""

    records: int
    expected_brier_skill: float | None
    concern: Concern | None


class KeyedRecent(Recent):
    concern: KeyedConcern | None


class TrackRecord(Result):
    """A part is null until one of its forecasts has met a catch record."""

    summary: str | None = Field(description="That of `issued`, or else that of `hindcasts`.")
    fishery: str
    issued: Record | None
    hindcasts: Record | None
    recent: Recent | None


class Challenge(Result):
    version: int | None
    cause: str
    state: str
    detail: str
    started_at: str
    ended_at: str | None


class WholeTrackRecord(TrackRecord):
    recent: KeyedRecent | None
    retraining: list[Challenge]
