"""The mackerel paper's recipe: trees on the ocean alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.forecast.basis import Basis
from shoalcast.forecast.features.table import Table, matrix
from shoalcast.forecast.layers import Outlook
from shoalcast.forecast.packing import Arrays, StoredNames
from shoalcast.forecast.recipes.protocol import Fit, Question, TrainingSet
from shoalcast.forecast.recipes.trees import TreeTrainer, pushes_of_trees
from shoalcast.learners.catalogue import Predictor

FOREST = "random_forest"


def paper_params(learner: str, features: int) -> dict[str, Any]:
    """The paper's tuned settings."""
    boosted = {"trees": 200, "rate": 0.1, "row_share": 0.8, "column_share": 0.8}
    return {
        FOREST: {"trees": 100, "min_leaf": 3, "column_share": features**-0.5},
        "lightgbm": boosted | {"leaves": 31, "min_leaf": 20, "l2": 0.0},
        "xgboost": boosted | {"leaves": None, "depth": 5, "min_leaf": 4},
    }.get(learner, {})


@dataclass(frozen=True)
class Paper:
    """It learns nothing between trainings, so it is its own forecaster."""

    FORMAT: ClassVar[int] = 1
    AS_PUBLISHED: ClassVar[bool] = True
    trees: Predictor

    @classmethod
    def fit(cls, training: TrainingSet) -> Fit:
        features, count = (
            {key: trial.table for key, trial in training.trials.items()},
            len(training.basis.inputs.features),
        )
        trainer = TreeTrainer(training, features, lambda learner, _: paper_params(learner, count))
        trees, forecasts, card = trainer.best_of([training.learner or FOREST])
        return Fit(cls(trees), forecasts, card | {"memory": None, "experts": None})

    @classmethod
    def load(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return _NAMES.unpack(cls, arrays, "")

    def save(self) -> Arrays:
        return _NAMES.pack(self, "")

    def start(self, question: Question) -> Self:
        return self

    def predict(self, rows: Rows, features: Table) -> Outlook:
        return {"probability": self.trees.predict(matrix(features))}

    def notes(self, issue: int) -> Floats:
        return np.empty(0)

    def finish(self) -> None:
        pass

    def explain(self, basis: Basis, ocean: Ocean, rows: Rows, features: Table, said: Outlook, notes: Floats) -> Table:
        return pushes_of_trees(self.trees, features, basis.normals)


_NAMES = StoredNames({Paper: "trees"})
