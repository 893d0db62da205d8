"""The rows that a learner is fitted to."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError

Task = Literal["classify", "regress"]
Params = Mapping[str, Any]
Made = TypeVar("Made")
FEWEST_DRAWN = 20


@dataclass(frozen=True)
class TrainingSet:
    """Checked inputs to one fit, or to several with different parameters."""

    X: Floats
    y: Floats
    weight: Floats
    groups: Ints | None
    """Rows that are too alike to validate each other."""
    classify: bool
    seed: int
    _made: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        X: Floats,
        y: Floats | Bools,
        *,
        task: Task = "classify",
        weight: Floats | None = None,
        groups: Ints | None = None,
        seed: int = 0,
    ) -> Self:
        X, y = np.ascontiguousarray(X, np.float32), np.asarray(y, np.float64)
        weight = np.ones(y.shape) if weight is None else np.asarray(weight, np.float64)
        _check_arrays(X, y, weight, groups)
        if not (kept := weight > 0).all():
            X, y, weight, groups = X[kept], y[kept], weight[kept], None if groups is None else groups[kept]
        _check_task(y, task)
        return cls(X, y, weight, groups, task == "classify", seed)

    @property
    def mean(self) -> float:
        return float(np.average(self.y, weights=self.weight))

    def rows_for(self, records: float) -> int:
        return max(1, round(records / self.weight.mean()))

    def sampled(self, share: float) -> float:
        """Collapsing can leave so few rows that a library would draw none, and fail."""
        return share if share * len(self.y) >= FEWEST_DRAWN else 1.0

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """So that the rows are binned once for all the candidates of a search."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def collapsed(self) -> Self:
        """Equal rows as one, with their total weight and mean target. Records in one cell and day are such rows."""
        first, row = distinct_rows(self.X)
        weight = np.bincount(row, self.weight).astype(np.float64)
        y, groups = np.bincount(row, self.weight * self.y) / weight, None if self.groups is None else self.groups[first]
        return type(self)(self.X[first], y, weight, groups, self.classify, self.seed)


def distinct_rows(X: Floats) -> tuple[Ints, Ints]:
    """Where each distinct row first occurs, and which of them each row is."""
    keys = np.ascontiguousarray(X).view(f"V{X.itemsize * X.shape[1]}").ravel()
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def varying_columns(X: Floats) -> Ints:
    """Those with more than one value, gaps aside."""
    return np.flatnonzero(np.fmax.reduce(X) > np.fmin.reduce(X))


def _check_arrays(X: Floats, y: Floats, weight: Floats, groups: Ints | None) -> None:
    if X.ndim != 2 or not X.size or not y.shape == weight.shape == (len(X),):
        raise ShoalcastError(
            f"Cannot fit features of shape {X.shape} to {y.size} targets and {weight.size} weights. "
            "Give at least one row and one feature, and a target and weight for each row."
        )
    if groups is not None and groups.shape != y.shape:
        raise ShoalcastError(f"Cannot fit {y.size} rows with {groups.size} group labels. Give one for each row.")
    if np.isinf(X).any():
        raise ShoalcastError(f"Feature {np.isinf(X).any(axis=0).argmax()} has infinite values. Use NaN for missing.")
    if not np.isfinite(y).all():
        raise ShoalcastError("Some targets are missing or infinite. Leave those rows out.")
    if not (np.isfinite(weight).all() and weight.min() >= 0 and weight.any()):
        raise ShoalcastError("The weights must be finite, not negative and not all zero.")


def _check_task(y: Floats, task: Task) -> None:
    if task not in ("classify", "regress"):
        raise ShoalcastError(f"There is no task called '{task}'. Choose 'classify' or 'regress'.")
    if task == "classify" and not (y.min() >= 0 and y.max() <= 1):
        raise ShoalcastError("A classifier's targets must lie between 0 and 1. For other values, use task='regress'.")
    if task == "classify" and not 0 < y.mean() < 1:
        raise ShoalcastError("All the training records are of one class. Add records, or change the threshold.")
