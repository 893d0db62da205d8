"""What every recipe does. Callers never ask which one they hold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.forecast.basis import Basis, HaulIndex
from shoalcast.forecast.examples import Delay, Examples
from shoalcast.forecast.features.table import Table
from shoalcast.forecast.layers import Outlook
from shoalcast.forecast.packing import Arrays
from shoalcast.forecast.trials import Key, Trial
from shoalcast.learners.folds import Fold


class Checkpoints(Protocol):
    """A cache of states. A key digests all that went into its state, so an outdated one is never asked for."""

    def keys(self) -> Iterable[str]: ...

    def get(self, key: str) -> Mapping[str, np.ndarray] | None: ...

    def put(self, key: str, arrays: Arrays) -> None: ...


@dataclass(frozen=True)
class Question:
    """A series of issue dates to forecast on. Each may read only what `ocean` and `hauls` say was known by then."""

    basis: Basis
    ocean: Ocean
    hauls: HaulIndex
    issues: Ints
    checkpoints: Checkpoints | None = None


class Forecaster(Protocol):
    """A recipe at work on a `Question`. No call may be about an earlier issue date than the call before."""

    def predict(self, rows: Rows, features: Table) -> Outlook:
        """At least `probability`. The model supplies `uncertainty` and the expected catch where they are left out."""

    def notes(self, issue: int) -> Floats:
        """What `explain` will need of that day. It is stored with the run."""

    def finish(self) -> None: ...


class StoredRecipe(Protocol):
    FORMAT: ClassVar[int]
    """Raised whenever arrays that `save` gave would no longer load, or would forecast otherwise."""

    @classmethod
    def load(cls, arrays: Mapping[str, np.ndarray]) -> Self: ...

    def save(self) -> Arrays: ...

    def start(self, question: Question) -> Forecaster: ...

    def explain(self, basis: Basis, ocean: Ocean, rows: Rows, features: Table, said: Outlook, notes: Floats) -> Table:
        """Pushes on the log-odds, by variable, `place`, `season` or `catches`, for rows of which a run `said` that."""


@dataclass(frozen=True)
class TrainingSet:
    basis: Basis
    ocean: Ocean
    examples: Examples
    high: Bools
    hauls: HaulIndex
    """As they would have been reported."""
    delay: Delay
    until: int
    trials: dict[Key, Trial]
    folds: list[Fold]
    """None, for a logbook too short to test on."""
    learner: str | None
    seed: int


class Fit(NamedTuple):
    recipe: StoredRecipe
    forecasts: dict[Key, Floats]
    """For each trial, from the forward fold that tests each row, or NaN."""
    card: dict[str, Any]


class Recipe(StoredRecipe, Protocol):
    AS_PUBLISHED: ClassVar[bool]
    """Whether it keeps to the mackerel paper: its feature sets, the catch as logged, lead 1, and a full logbook."""

    @classmethod
    def fit(cls, training: TrainingSet) -> Fit: ...
