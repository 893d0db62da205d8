"""Tree ensembles as flat arrays: the one form in which every learner is stored and scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.compiled import compiled, in_parallel
from shoalcast.core.errors import ShoalcastError
from shoalcast.learners.attributions import Explainer
from shoalcast.learners.nodes import NODE_TYPES, Nodes

BLOCK_ROWS = 1024
_ROWS_AT_ONCE = 4 * BLOCK_ROWS
# Up to this many nodes, trying every split on a block of rows with vector instructions beats following each row.
SWEEP_NODES = 255
DAMAGED = "The model's tree arrays are incomplete or damaged. Restore a backup, or train again."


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
        rows, out = self.checked(X), np.full(len(X), self.base)
        in_parallel(lambda part: self._margin(rows[part], out[part]), len(rows))
        return out

    def predict(self, X: Floats) -> Floats:
        """The probability, or the value for a regression."""
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-self.margin(X))) if self.logistic else self.margin(X)

    def attributions(self, X: Floats) -> Floats:
        """Each feature's Shapley value and then the base value, so that a row adds up to its margin."""
        values = self._explainer.values(self.checked(X))
        values[:, -1] += self.base
        return values

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.nodes, self.starts)

    def _margin(self, X: Floats, out: Floats) -> None:
        for first in range(0, len(X), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            _add_leaves(self.nodes, self.starts, np.array(X[part].T, np.float32, order="C"), out[part])

    def checked(self, X: Floats) -> Floats:
        if np.ndim(X) != 2 or np.shape(X)[1] != self.feature_count:
            raise ShoalcastError(
                f"The model takes rows of {self.feature_count} features, but got an array of shape {np.shape(X)}. "
                "Give it the features that it was trained on, in the same order."
            )
        return np.asarray(X, np.float32)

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
def _add_leaves(nodes: Nodes, starts: Ints, columns: Floats, out: Floats) -> None:
    """`columns` is shaped (features, rows)."""
    labels, values, label_of = np.empty(BLOCK_ROWS, np.uint8), np.empty(SWEEP_NODES), np.zeros(SWEEP_NODES, np.uint8)
    places = np.empty(BLOCK_ROWS, np.int32)
    for first in range(0, len(out), BLOCK_ROWS):
        total = out[first : first + BLOCK_ROWS]
        for tree in range(len(starts) - 1):
            if starts[tree + 1] - starts[tree] <= SWEEP_NODES:
                _sweep(nodes, starts[tree], starts[tree + 1], columns, first, labels[: len(total)], label_of, values)
                for row in range(len(total)):
                    total[row] += values[labels[row]]
            else:
                _descend(nodes, starts[tree], columns, first, places[: len(total)])
                for row in range(len(total)):
                    total[row] += nodes.value[np.uint32(places[row])]


@compiled
def _sweep(
    nodes: Nodes, root: int, end: int, columns: Floats, first: int, labels: Ints, label_of: Ints, values: Floats
) -> None:
    """Gives each row its leaf's label, and each label its value. A left child keeps its parent's label.

    Labels are bytes, and are changed by arithmetic, because a conditional store is twice as slow.
    """
    feature, threshold, missing_left, left, right, value, _ = nodes
    for row in range(len(labels)):
        labels[row] = 0
    for node in range(root, end):
        label = label_of[node - root]
        if feature[node] < 0:
            values[label] = value[node]
            continue
        label_of[left[node] - root], label_of[right[node] - root] = label, right[node] - root
        step, limit = np.uint8(right[node] - root - label), threshold[node]
        x = columns[feature[node], first : first + len(labels)]
        if missing_left[node]:
            for row in range(len(labels)):
                labels[row] += step * ((labels[row] == label) & (x[row] > limit))
        else:
            for row in range(len(labels)):
                labels[row] += step * ((labels[row] == label) & (not x[row] <= limit))


@compiled
def _descend(nodes: Nodes, root: int, columns: Floats, first: int, at: Ints) -> None:
    feature, threshold, missing_left, left, right, _, _ = nodes
    for row in range(len(at)):
        at[row] = root
    moving = True
    while moving:  # All rows take one step at a time, so that their waits for memory overlap.
        moving = False
        for row in range(len(at)):
            node = at[row]
            if feature[node] >= 0:
                x, low, high = columns[feature[node], first + row], left[node], right[node]
                at[row] = low if (x <= threshold[node]) | (missing_left[node] & (x != x)) else high
                moving = True
