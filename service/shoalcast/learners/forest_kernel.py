"""The compiled loops that grow a forest's trees.

A node visits only the bins that its rows fill, so the many small nodes of a deep tree stay cheap.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import boolean
from numba.extending import intrinsic

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.compiled import compiled
from shoalcast.learners.bins import MISSING, Bins
from shoalcast.learners.nodes import Nodes

WEIGHT, TOTAL, RECORDS = 0, 1, 2


class Growth(NamedTuple):
    """How each tree is grown, and where it stops."""

    tried: int  # Features at each split
    depth: int
    leaves: int
    min_leaf: float
    draws: int  # Rows drawn with replacement for each tree, or 0 to take each once
    random_cuts: bool


@compiled
def _draw(state: Ints, below: int) -> int:
    """Knuth's linear congruential generator, read from its high bits."""
    state[0] = state[0] * 6364136223846793005 + 1442695040888963407
    return (((state[0] >> 33) & 0x7FFFFFFF) * below) >> 31


@compiled
def grow_trees(bins: Bins, y: Floats, weight: Floats, rows: Ints, growth: Growth, seeds: Ints, nodes: Nodes) -> Ints:
    """Fill `nodes` with each tree, level by level. Returns where the trees start."""
    starts, state = np.zeros(len(seeds) + 1, np.int32), np.zeros(1, np.int64)
    sums, histogram = np.zeros((len(y), 3)), np.zeros((MISSING + 1, 3))
    order, spare = np.zeros(len(rows), np.uint32), np.zeros(len(rows), np.uint32)
    spans = np.zeros((2 * len(rows), 3), np.int64)  # Each node's part of `order`, and its depth
    features, filled = np.zeros(len(bins.codes), np.int64), np.zeros(MISSING + 5, np.int64)
    for tree in range(len(seeds)):
        state[0], root = seeds[tree], starts[tree]
        for feature in range(len(features)):
            features[feature] = feature
        spans[0, 1] = _sample(y, weight, rows, growth.draws, state, spare, order, sums)
        done, count = 0, 1
        while done < count:
            node, low, high, depth = root + done, spans[done, 0], spans[done, 1], spans[done, 2]
            done += 1
            cover, total, records, mixed = 0.0, 0.0, 0.0, False
            for place in range(low, high):
                row = order[np.uint64(place)]
                cover, total = cover + sums[row, WEIGHT], total + sums[row, TOTAL]
                records += sums[row, RECORDS]
                mixed |= y[row] != y[order[low]]
            feature, cut, missing_left = -1, 0, False
            if mixed and depth < growth.depth and records >= 2 * growth.min_leaf and count < 2 * growth.leaves - 1:
                feature, cut, missing_left = _best_split(
                    bins.codes, order[low:high], sums, cover, total, records, growth, state, features, histogram, filled
                )
            nodes.feature[node], nodes.cover[node], nodes.missing_left[node] = feature, cover, missing_left
            if feature < 0:
                nodes.left[node], nodes.right[node], nodes.threshold[node], nodes.value[node] = -1, -1, 0, total / cover
                continue
            nodes.left[node], nodes.right[node] = root + count, root + count + 1
            nodes.threshold[node], nodes.value[node] = bins.edges[feature, cut], 0
            middle = low + _partition(bins.codes[feature], order[low:high], spare, cut, missing_left)
            spans[count, 0], spans[count, 1], spans[count, 2] = low, middle, depth + 1
            spans[count + 1, 0], spans[count + 1, 1], spans[count + 1, 2] = middle, high, depth + 1
            count += 2
        starts[tree + 1] = root + count
    return starts


@compiled
def _sample(
    y: Floats, weight: Floats, rows: Ints, draws: int, state: Ints, times: Ints, order: Ints, sums: Floats
) -> int:
    """Put the rows that were drawn in `order`, and return how many there are."""
    for place in range(len(rows)):
        times[place] = draws == 0
    for _ in range(draws):
        times[_draw(state, len(rows))] += 1
    count = 0
    for place, row in enumerate(rows):
        order[count], drawn = row, times[place] * weight[row]
        sums[row, WEIGHT], sums[row, TOTAL], sums[row, RECORDS] = drawn, drawn * y[row], weight[row]
        count += times[place] > 0
    return count


@compiled
def _best_split(
    codes: Ints,
    rows: Ints,
    sums: Floats,
    cover: float,
    total: float,
    records: float,
    growth: Growth,
    state: Ints,
    features: Ints,
    histogram: Floats,
    filled: Ints,
) -> tuple[int, int, bool]:
    """The feature, or -1; the last bin that goes left; and whether gaps go left too."""
    best, best_feature, best_cut, best_left, tried = -1.0, -1, 0, False, 0
    for drawn in range(len(features)):
        other = drawn + _draw(state, len(features) - drawn)
        features[drawn], features[other] = features[other], features[drawn]
        count = _fill(codes, features[drawn], rows, sums, histogram, filled)
        gaps = filled[count - 1] == MISSING
        known = count - gaps
        chosen = filled[0] + _draw(state, filled[known - 1] - filled[0]) if growth.random_cuts and known else 0
        for gaps_left in range(1 + gaps):
            left, left_total = gaps_left * histogram[MISSING, WEIGHT], gaps_left * histogram[MISSING, TOTAL]
            left_records = gaps_left * histogram[MISSING, RECORDS]
            for place in range(count - 1 - gaps_left):
                code, following = np.uint8(filled[place]), filled[place + 1]
                left, left_total = left + histogram[code, WEIGHT], left_total + histogram[code, TOTAL]
                left_records += histogram[code, RECORDS]
                if growth.random_cuts and not code <= chosen < following:
                    continue
                gain = (left_total * cover - total * left) ** 2 / (left * (cover - left))
                if gain > best and min(left_records, records - left_records) >= growth.min_leaf:
                    best, best_feature, best_left = gain, features[drawn], gaps_left == 1 if gaps else 2 * left > cover
                    middle = chosen if growth.random_cuts else (code + following - 1) // 2
                    best_cut = MISSING - 1 if following == MISSING else middle
        for place in range(count):
            code = np.uint8(filled[place])
            histogram[code, WEIGHT] = histogram[code, TOTAL] = histogram[code, RECORDS] = 0
        tried += count > 1
        if tried == growth.tried:
            break
    return best_feature, best_cut, best_left


@compiled
def _fill(codes: Ints, feature: int, rows: Ints, sums: Floats, histogram: Floats, filled: Ints) -> int:
    """Add the rows to the histogram, and list the bins that they fill. The list's last four places are a bit set."""
    for row in rows:
        code = codes[feature, row]
        for kind in range(3):
            histogram[code, kind] += sums[row, kind]
        filled[np.uint64(MISSING + 1 + (code >> 6))] |= 1 << (code & 63)
    count = 0
    for word in range(4):
        bits, filled[MISSING + 1 + word] = filled[MISSING + 1 + word], 0
        while bits:
            filled[count] = 64 * word + _lowest_bit(bits)  # type: ignore[call-arg]
            bits &= bits - 1
            count += 1
    return count


@intrinsic
def _lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, in one instruction. Arithmetic makes a forest a tenth slower to grow."""
    return bits(bits), lambda context, builder, _, values: builder.cttz(values[0], context.get_constant(boolean, False))


@compiled
def _partition(codes: Ints, rows: Ints, spare: Ints, cut: int, missing_left: bool) -> int:
    """Move the rows that go left to the front, with no branch for the processor to guess. Returns how many."""
    left = right = np.uint64(0)
    for row in rows:
        goes_left = (codes[row] <= cut) | (missing_left & (codes[row] == MISSING))
        rows[left] = spare[right] = row
        left, right = left + np.uint64(goes_left), right + np.uint64(not goes_left)
    for place in range(right):
        rows[left + np.uint64(place)] = spare[place]
    return int(np.int64(left))
