"""A model's card: what it learned from, and how it did in forward tests. Release 0.1.0 lacks the defaulted fields."""

from datetime import date

from pydantic import ConfigDict, Field

from shoalcast.core.results import DateSpan, Result, Sparse

Scores = dict[str, float | None]


class VesselPower(Result):
    vessels: int
    spread: float


class FoldSpan(DateSpan):
    records: int


class LeadScores(Sparse):
    lead: int
    scores: Scores
    baselines: dict[str, Scores]
    persistence: Scores | None = Field(default=None, description="With fields persisted, beside an upper bound.")


class SkillLost(Sparse):
    """In Brier skill at lead 1."""

    silent_days: int
    without_logbooks: float
    without_ocean: float | None = None
    without: dict[str, float]


class Card(Sparse):
    # A recipe may add entries of its own.
    model_config = ConfigDict(extra="allow")

    recipe: str
    learner: str
    learners_tried: Scores = Field(description="Brier scores on the forward folds.")
    features: list[str]
    memory: dict[str, dict[str, float]] | None
    experts: dict[str, float] | None = None
    feature_set: str | None
    variables: list[str]
    threshold: float
    per_effort: bool
    threshold_basis: str
    threshold_unit: str
    expected_per: str = "haul"
    vessel_power: VesselPower | None
    trained_from: date
    until: date = Field(description="The training cut-off.")
    records: int
    records_left_out: int
    records_waiting: int = 0
    learning: bool = Field(default=False, description="The logbook is still too short to test on.")
    records_without_fields: int
    records_without: dict[str, int]
    fields_advice: str | None
    base_rate: float
    reporting_delay: int
    reporting_delay_measured: bool
    seed: int
    libraries: dict[str, str]
    fleet_weight: float = 0.0
    fleet_habits: dict[str, float] | None = None
    upper_bound: bool
    folds: list[FoldSpan]
    scores: Scores
    baselines: dict[str, Scores]
    by_lead: list[LeadScores]
    scores_without_logbooks: Scores
    baselines_beaten: list[str]
    beats_baselines: bool
    skill_lost: SkillLost


class FieldSource(Result):
    series: int
    source: str
    origins: list[str]


class RegisteredCard(Card):
    """With what only the project knows: where the fields and records came from, and its settings then."""

    sources: dict[str, FieldSource]
    imports_through: int
    configured_threshold: dict[str, float]
    chosen_threshold: dict[str, float] = Field(default_factory=dict)
    sharing: str | None = None
    simulated: bool
