"""Tree ensembles as flat arrays: the one form in which every learner is stored and scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.compiled import compiled, in_parallel
from shoalcast.core.errors import ShoalcastError
from shoalcast.models.attributions import shapley_values

BLOCK_ROWS = 256
# Up to this many nodes, trying every split on a block of rows with vector instructions beats following each row.
SWEEP_NODES = 255
DAMAGED = "The model's tree arrays are incomplete or damaged. Restore a backup, or train again."


class Nodes(NamedTuple):
    """A row goes left if its value is at most the threshold. Children come after their parent."""

    feature: Ints  # -1 at a leaf
    threshold: Floats
    missing_left: Bools
    left: Ints
    right: Ints
    value: Floats  # What a leaf adds to the margin
    cover: Floats  # How much of the training data came this way


NODE_TYPES = (np.int32, np.float32, np.bool_, np.int32, np.int32, np.float64, np.float64)


@dataclass(frozen=True, eq=False)
class Trees:
    """A margin of `base` plus one leaf from each tree. Tree t is `nodes` from `starts[t]` up to `starts[t + 1]`."""

    nodes: Nodes
    starts: Ints
    feature_count: int
    base: float
    logistic: bool

    @classmethod
    def join(
        cls,
        trees: Sequence[Nodes],
        feature_count: int,
        *,
        sizes: Sequence[int] = (),
        base: float = 0.0,
        logistic: bool = False,
    ) -> Self:
        """An ensemble of trees that each number their nodes from zero. With `sizes`, an entry may hold several."""
        sizes = sizes or [len(tree.feature) for tree in trees]
        starts = np.cumsum([0, *sizes])
        arrays = {name: np.concatenate([[], *(getattr(tree, name) for tree in trees)]) for name in Nodes._fields}
        for side in ("left", "right"):
            arrays[side] = np.where(arrays["feature"] < 0, -1, arrays[side] + np.repeat(starts[:-1], sizes))
        arrays["threshold"] = _round_down(arrays["threshold"])
        rest = {"starts": starts, "feature_count": feature_count, "base": base, "logistic": logistic}
        return cls.from_arrays(arrays | rest)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """The reverse of `to_arrays`. Other entries are ignored."""
        try:
            nodes = Nodes(*(np.array(arrays[name], kind) for name, kind in zip(Nodes._fields, NODE_TYPES, strict=True)))
            starts = np.array(arrays["starts"], np.int32)
            trees = cls(nodes, starts, int(arrays["feature_count"]), float(arrays["base"]), bool(arrays["logistic"]))
            if trees._is_sound():
                return trees
        except (KeyError, IndexError, TypeError, ValueError):
            pass
        raise ShoalcastError(DAMAGED)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain arrays, which `np.savez` stores without pickles."""
        rest = {field.name: np.asarray(getattr(self, field.name)) for field in fields(self) if field.name != "nodes"}
        return self.nodes._asdict() | rest

    def first(self, count: int) -> Self:
        starts = self.starts[: count + 1]
        return replace(self, nodes=Nodes._make(array[: starts[-1]] for array in self.nodes), starts=starts)

    def margin(self, X: Floats) -> Floats:
        """The log-odds of a boosted classifier; otherwise the same as `predict`."""
        return self._score(X, logistic=False)

    def predict(self, X: Floats) -> Floats:
        """The probability, or the value for a regression."""
        return self._score(X, logistic=self.logistic)

    def attributions(self, X: Floats) -> Floats:
        """Each feature's Shapley value and then the base value, so that a row adds up to its margin."""
        values = shapley_values(self.nodes, self.starts, self.checked(X))
        values[:, -1] += self.base
        return values

    def _score(self, X: Floats, *, logistic: bool) -> Floats:
        rows = self.checked(X)
        out = np.empty(len(rows))
        in_parallel(lambda part: _score(self.nodes, self.starts, self.base, logistic, rows[part], out[part]), len(rows))
        return out

    def checked(self, X: Floats) -> Floats:
        if np.ndim(X) != 2 or np.shape(X)[1] != self.feature_count:
            raise ShoalcastError(
                f"The model takes rows of {self.feature_count} features, but got an array of shape {np.shape(X)}. "
                "Give it the features that it was trained on, in the same order."
            )
        return np.ascontiguousarray(X, np.float32)

    def _is_sound(self) -> bool:
        """The compiled loops check no bounds, so every index is checked once here."""
        nodes, sizes = self.nodes, np.diff(self.starts)
        if self.starts[0] != 0 or (sizes < 1).any() or any(array.shape != (self.starts[-1],) for array in nodes):
            return False
        splits = np.flatnonzero(nodes.feature >= 0)
        children = np.stack([nodes.left[splits], nodes.right[splits]])
        return bool(
            (nodes.feature < self.feature_count).all()
            and ((splits < children) & (children < np.repeat(self.starts[1:], sizes)[splits])).all()
            and (np.bincount(np.append(children, self.starts[:-1]), minlength=len(nodes.feature)) == 1).all()
            and np.isfinite(self.base + nodes.value.sum() + nodes.cover.sum())
        )


def _round_down(thresholds: Floats) -> Floats:
    """The float32 thresholds that split all float32 values as the given ones do."""
    nearest = thresholds.astype(np.float32)
    return np.nextafter(nearest, np.float32(-np.inf), out=nearest, where=nearest > thresholds)


@compiled
def _score(nodes: Nodes, starts: Ints, base: float, logistic: bool, X: Floats, out: Floats) -> None:
    columns = np.empty((X.shape[1], BLOCK_ROWS), np.float32)
    at = np.empty(BLOCK_ROWS, np.int32)
    for first in range(0, len(X), BLOCK_ROWS):
        total = out[first : first + BLOCK_ROWS]
        for row in range(len(total)):
            total[row] = base
            for feature in range(X.shape[1]):
                columns[feature, row] = X[first + row, feature]
        for tree in range(len(starts) - 1):
            _find_leaves(nodes, starts[tree], starts[tree + 1], columns, at, len(total))
            for row in range(len(total)):
                total[row] += nodes.value[np.uint32(at[row])]
        if logistic:
            for row in range(len(total)):
                total[row] = 1 / (1 + np.exp(-total[row]))


@compiled
def _find_leaves(nodes: Nodes, root: int, end: int, columns: Floats, at: Ints, rows: int) -> None:
    feature, threshold, missing_left, left, right, _, _ = nodes
    for row in range(rows):
        at[row] = root
    if end - root <= SWEEP_NODES:
        for node in range(root, end):
            column, limit, missing = feature[node], threshold[node], missing_left[node]
            low, high = left[node], right[node]
            if column >= 0:
                for row in range(rows):
                    x = columns[column, row]
                    child = low if (x <= limit) | (missing & (x != x)) else high
                    at[row] = child if at[row] == np.int32(node) else at[row]
        return
    moving = True
    while moving:  # All rows take one step at a time, so that their waits for memory overlap.
        moving = False
        for row in range(rows):
            node = at[row]
            if feature[node] >= 0:
                x, low, high = columns[feature[node], row], left[node], right[node]
                at[row] = low if (x <= threshold[node]) | (missing_left[node] & (x != x)) else high
                moving = True
