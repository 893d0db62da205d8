"""What is said of a habitat: its card, which the registry and `metrics.json` hold, and the API's summary of it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from shoalcast.core.results import Result

MEANING = "A static map of the probability of occurrence. It is not a forecast, and not abundance."
BASELINES = ("mean", "coordinates", "interpolation")


@dataclass(frozen=True)
class Errors:
    """In random folds and in spatial blocks: on the cells that the file lists, and with those taken as zero."""

    rmse_random: float
    rmse_blocks: float
    rmse_random_all_cells: float
    rmse_blocks_all_cells: float


@dataclass(frozen=True)
class EliminationPoint:
    features: int
    rmse: float
    rmse_optimistic: float


@dataclass(frozen=True)
class Selection:
    """A gain is the share of the error that selecting removes. Optimistic figures rank the features on all rows."""

    features: int
    kept: int
    gain: float
    gain_standard_error: float
    gain_optimistic: float
    curve: list[EliminationPoint]
    catalogue: int
    stability: float


@dataclass(frozen=True)
class RegressorErrors:
    all_features: float
    selected: float


@dataclass(frozen=True)
class HeldOutFifth:
    cells: int
    regressors: dict[str, RegressorErrors]
    baselines: dict[str, float]


@dataclass(frozen=True)
class GroupScore:
    """Of a predictor or a category. Lower is stronger."""

    score: float
    features: int


@dataclass(frozen=True)
class LayerSummary:
    layer: str
    predictor: str
    level: str
    period: str
    months_held: int | None
    share_filled: float
    share_missing: float


@dataclass(frozen=True, kw_only=True)
class HabitatCard:
    """A repeated result is recognised by a digest of its JSON, so the order of the fields matters."""

    habitat: str
    species: str
    static: bool = True
    meaning: str = MEANING
    basin: str
    rmse_random: float
    rmse_blocks: float
    rmse_random_all_cells: float
    rmse_blocks_all_cells: float
    rmse_random_optimistic: float
    methods: dict[str, Errors]
    selection: Selection
    test_split: HeldOutFifth
    rmse_averaged_back: float
    rmse_averaged_back_all_cells: float
    rmse_averaged_back_before_nudging: float
    share_high: float
    share_unfamiliar: float
    absences: str
    cell_size: float
    listed_cells: int
    zero_filled_cells: int
    rows_outside_basin: int
    map_cells: int
    predictors: dict[str, GroupScore]
    categories: dict[str, GroupScore]
    simulated: bool
    credits: list[str]
    learner: str = "xgboost"
    features: list[str]
    layers: list[LayerSummary]

    @property
    def best_baseline(self) -> str:
        return min(BASELINES, key=lambda name: self.methods[name].rmse_blocks)


@dataclass(frozen=True, kw_only=True)
class RegisteredCard(HabitatCard):
    version: int


@dataclass(frozen=True)
class Friedman:
    ranks: dict[str, float]
    """The mean rank of each predictor that all the species have, best first."""
    p_value: float | None


@dataclass(frozen=True)
class Comparison:
    habitats: dict[str, RegisteredCard]
    friedman: Friedman


class Habitat(Result):
    name: str
    species: str
    static: Literal[True] = Field(description="It holds for no particular day, and is not a forecast.")
    version: int
    created_at: datetime
    meaning: str
    rmse_random: float | None
    rmse_blocks: float | None
    share_high: float = Field(description="Of the basin's area, at 0.8 or more.")
    simulated: bool
    credits: list[str]
