"""What the study gives: the rows of each table, and all of `metrics.json`. A field `from_` is written `from`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from shoalcast.research.study.design import Design

Row = TypeVar("Row")


def where(rows: Iterable[Row], **wanted: object) -> list[Row]:
    return [row for row in rows if all(getattr(row, key) == value for key, value in wanted.items())]


@dataclass(frozen=True)
class Verdict:
    """With the gain in AUC under each protocol."""

    claim: str
    verdict: str
    published: float | None
    space_time: float | None
    forward: float | None


@dataclass(frozen=True)
class _OfModel:
    protocol: str
    learner: str
    set: str


@dataclass(frozen=True)
class Score(_OfModel):
    auc: float | None
    auc_low: float | None
    auc_high: float | None
    f1: float | None
    precision: float | None
    recall: float | None
    pr_auc: float | None
    auc_within_day: float | None
    auc_within_day_low: float | None
    auc_within_day_high: float | None
    brier_skill: float | None
    ece: float | None


@dataclass(frozen=True)
class FoldScore(_OfModel):
    fold: int
    auc: float | None
    f1: float | None
    precision: float | None
    recall: float | None
    pr_auc: float | None


@dataclass(frozen=True)
class ChosenParameters(_OfModel):
    fold: int
    inner_auc: float | None
    parameters: str


@dataclass(frozen=True)
class Difference:
    """The first's AUC less the second's, with its 95% interval."""

    protocol: str
    kind: str
    first: str
    second: str
    over: str
    difference: float | None
    difference_low: float | None
    difference_high: float | None


@dataclass(frozen=True)
class FoldSize:
    protocol: str
    fold: int
    from_: str
    to: str
    trained_on: int
    tested_on: int
    high_in_training: float
    high_in_test: float


@dataclass(frozen=True)
class PublishedLag:
    variable: str
    lag: int
    n: int
    rho: float
    rho_low: float
    rho_high: float
    p: float
    fdr_p: float = 1.0
    significant: bool = False


@dataclass(frozen=True)
class LagCurvePoint(PublishedLag):
    anomaly_rho: float = 0.0


@dataclass(frozen=True)
class StrictLag:
    variable: str
    lag: int
    lag_low: int | None
    lag_high: int | None
    rho: float
    rho_by_chance: float
    p: float
    fdr_p: float = 1.0
    significant: bool = False


@dataclass(frozen=True)
class CorrelatedPair:
    first: str
    second: str
    pearson: float


@dataclass(frozen=True)
class VarianceInflation:
    feature: str
    vif: float | None
    over_limit: bool


@dataclass(frozen=True)
class Year:
    year: int
    records: int
    vessels: int
    catch_t: float
    high_share: float


@dataclass(frozen=True)
class YearWithThreshold(Year):
    threshold: float | None


@dataclass(frozen=True)
class Month:
    month: int
    records: int
    catch_t: float


ShapShare = dict[str, str | float]
"""Its columns depend on the table: `set`, the group, `mean`, and then one for each learner."""


@dataclass(frozen=True)
class Results:
    records: int
    records_left_out: int
    from_: str
    to: str
    threshold: float | None
    records_at_threshold: int | None
    high_share: float
    zero_share: float
    collapsed_share: float
    spatial_groups: int
    buffer_km: float
    gap_days: int
    fits_published: int
    fits_strict: int
    lag_block_days: int
    variable_ranking: list[str]
    feature_sets: dict[str, list[str]]
    verdicts: list[Verdict]
    scores: list[Score]
    differences: list[Difference]
    folds: list[FoldSize]
    fold_scores: list[FoldScore]
    parameters: list[ChosenParameters]
    lags_published: list[PublishedLag]
    lags_strict: list[StrictLag]
    lag_curves: list[LagCurvePoint]
    shap_by_variable: list[ShapShare]
    shap_by_time_scale: list[ShapShare]
    shap_by_feature: list[ShapShare]
    correlated: list[CorrelatedPair]
    vif: list[VarianceInflation]
    years: list[Year]
    months: list[Month]


@dataclass(frozen=True)
class Metrics(Results):
    fishery: str
    simulated: bool
    findings: list[str]
    design: Design
    libraries: dict[str, str]
