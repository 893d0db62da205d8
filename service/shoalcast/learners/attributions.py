"""Exact path-dependent TreeSHAP (Lundberg et al. 2020), for many rows at once.

Take a leaf of value v. For each feature j on its path, let z_j be the share of the training data that the path's
splits on j let through, and let o_j be 1 if they let the row through, else 0. The leaf gives feature i

    v (o_i - z_i) * integral over t in 0..1 of the product over j != i of g_j,    with g_j = z_j (1 - t) + o_j t.

The integrand is a polynomial, so Gauss-Legendre quadrature is exact with half as many points as the path has features.
At each point, one pass down the tree builds every leaf's product, and one pass up sums them and credits the splits.
Both passes run the same arithmetic on a block of rows, which suits vector instructions and needs no tables.
"""

from typing import NamedTuple

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.compiled import compiled, in_parallel
from shoalcast.learners.nodes import Nodes

BLOCK_ROWS = 128
# What a row does at a split. It has strayed if an earlier split on the same feature sent it off the path.
STRAYED, LEFT, RIGHT = 0, 1, 2


class Paths(NamedTuple):
    """For each node, what lies between it and its root."""

    parent: Ints
    earlier: Ints  # The child taken at the last split above on this node's feature, or -1
    share: Floats  # Of the parent's cover
    passed: Floats  # z of the parent's feature, down to this node
    reach: Floats  # Of the root's cover
    distinct: Ints  # Features split on above


class Explainer:
    def __init__(self, nodes: Nodes, starts: Ints) -> None:
        size = len(nodes.feature)
        paths = Paths(
            np.full(size, -1), np.full(size, -1), np.ones(size), np.ones(size), np.ones(size), np.zeros(size, int)
        )
        _trace(nodes, paths)
        orders = (np.maximum.reduceat(paths.distinct, starts[:-1]) + 1) // 2
        self._trees = (nodes, paths, starts, orders, _quadrature_rules(orders), int(np.diff(starts).max(initial=0)))
        self._expected = (nodes.value * paths.reach)[nodes.feature < 0].sum()

    def values(self, X: Floats) -> Floats:
        """A column for each feature, and a last one for the trees' expected sum."""
        rows, out = np.ascontiguousarray(X), np.full((len(X), X.shape[1] + 1), self._expected)
        in_parallel(lambda part: _explain(*self._trees, rows[part], out[part]), len(X), least=BLOCK_ROWS // 2)
        return out


def _quadrature_rules(orders: Ints) -> Floats:
    """`rules[order, point]` is a position in 0..1 and its weight."""
    highest = orders.max(initial=0)
    rules = np.zeros((highest + 1, highest, 2))
    for order in set(orders.tolist()) - {0}:
        points, weights = np.polynomial.legendre.leggauss(order)
        rules[order, :order] = np.column_stack([points + 1, weights]) / 2
    return rules


@compiled
def _trace(nodes: Nodes, paths: Paths) -> None:
    for node in range(len(nodes.feature)):
        if nodes.feature[node] < 0:
            continue
        step = node
        while paths.parent[step] >= 0 and nodes.feature[paths.parent[step]] != nodes.feature[node]:
            step = paths.parent[step]
        repeated = paths.parent[step] >= 0
        paths.earlier[node] = step if repeated else -1
        cover = nodes.cover[nodes.left[node]] + nodes.cover[nodes.right[node]]
        for child in (nodes.left[node], nodes.right[node]):
            share = nodes.cover[child] / cover if cover > 0 else 0.5
            paths.parent[child] = node
            paths.share[child] = share
            paths.passed[child] = share * (paths.passed[step] if repeated else 1.0)
            paths.reach[child] = share * paths.reach[node]
            paths.distinct[child] = paths.distinct[node] + (0 if repeated else 1)


@compiled
def _explain(
    nodes: Nodes, paths: Paths, starts: Ints, orders: Ints, rules: Floats, largest: int, X: Floats, out: Floats
) -> None:
    columns = np.empty((X.shape[1], BLOCK_ROWS), np.float32)
    credit = np.empty((X.shape[1], BLOCK_ROWS))
    turns = np.empty((largest, BLOCK_ROWS), np.uint8)
    mass = np.empty((largest, BLOCK_ROWS))
    for first in range(0, len(X), BLOCK_ROWS):
        rows = min(BLOCK_ROWS, len(X) - first)
        for row in range(rows):
            for feature in range(X.shape[1]):
                columns[feature, row] = X[first + row, feature]
                credit[feature, row] = 0
        for tree in range(len(orders)):
            root, end = starts[tree], starts[tree + 1]
            _find_turns(nodes, paths, root, end, columns, turns, rows)
            for point in range(orders[tree]):
                t, weight = rules[orders[tree], point, 0], rules[orders[tree], point, 1]
                _pass_down(nodes, paths, root, end, t, weight, turns, mass, rows)
                _pass_up(nodes, paths, root, end, t, turns, mass, credit, rows)
        for row in range(rows):
            for feature in range(X.shape[1]):
                out[first + row, feature] = credit[feature, row]


@compiled
def _find_turns(nodes: Nodes, paths: Paths, root: int, end: int, columns: Floats, turns: Ints, rows: int) -> None:
    for node in range(root, end):
        feature, limit, missing = nodes.feature[node], nodes.threshold[node], nodes.missing_left[node]
        if feature < 0:
            continue
        for row in range(rows):
            x = columns[feature, row]
            turns[node - root, row] = LEFT if (x <= limit) | (missing & (x != x)) else RIGHT
        if paths.earlier[node] >= 0:
            above = paths.parent[paths.earlier[node]]
            needed = LEFT if nodes.left[above] == paths.earlier[node] else RIGHT
            for row in range(rows):
                turns[node - root, row] *= turns[above - root, row] == needed


@compiled
def _pass_down(
    nodes: Nodes, paths: Paths, root: int, end: int, t: float, weight: float, turns: Ints, mass: Floats, rows: int
) -> None:
    """Leave at each node the product of g over its path. A repeated feature's new g replaces its old one."""
    for row in range(rows):
        mass[0, row] = weight
    for node in range(root, end):  # Counting through the children instead stops the row loop from vectorising.
        if nodes.feature[node] < 0:
            continue
        before = paths.passed[paths.earlier[node]] if paths.earlier[node] >= 0 else 1.0
        for side in (LEFT, RIGHT):
            child = nodes.left[node] if side == LEFT else nodes.right[node]
            scale = nodes.value[child] if nodes.feature[child] < 0 else 1.0
            undo = scale / (before * (1 - t) + t)
            leaves = paths.passed[child] * (1 - t) * undo
            follows, strayed = leaves + t * undo, paths.share[child] * scale
            for row in range(rows):
                turn = turns[node - root, row]
                factor = follows if turn == side else strayed if turn == STRAYED else leaves
                mass[child - root, row] = mass[node - root, row] * factor


@compiled
def _pass_up(
    nodes: Nodes, paths: Paths, root: int, end: int, t: float, turns: Ints, mass: Floats, credit: Floats, rows: int
) -> None:
    """Credit each branch's sum over leaves with (o - z) / g, less what the feature's earlier split gives them."""
    for node in range(end - 1, root - 1, -1):
        feature, left, right = nodes.feature[node], nodes.left[node], nodes.right[node]
        if feature < 0:
            continue
        given = _gain(paths.passed[paths.earlier[node]], t) if paths.earlier[node] >= 0 else 0.0
        gain_left, gain_right = _gain(paths.passed[left], t) - given, _gain(paths.passed[right], t) - given
        loss = -1 / (1 - t) - given
        for row in range(rows):
            turn, low, high = turns[node - root, row], mass[left - root, row], mass[right - root, row]
            amount = low * gain_left + high * loss if turn == LEFT else low * loss + high * gain_right
            credit[feature, row] += 0.0 if turn == STRAYED else amount
            mass[node - root, row] = low + high


@compiled
def _gain(passed: float, t: float) -> float:
    return (1 - passed) / (passed * (1 - t) + t)
