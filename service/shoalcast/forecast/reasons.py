"""Why a cell got its probability: pushes on the log-odds, summed by variable."""

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.features.normals import Normals
from shoalcast.features.table import Table, matrix, subject
from shoalcast.forecast.blend import log_odds
from shoalcast.forecast.model import Model
from shoalcast.forecast.recall import CATCHES, CatchMemory, catch_features
from shoalcast.forecast.space import PASSING, WATER
from shoalcast.models.learners import Predictor
from shoalcast.models.memory import Belief, Mean, Memory

_LOG_ODDS_PER_PROBIT = 1.7


def pushes(model: Model, ocean: Ocean, rows: Rows, memory: Floats, uncertainty: Floats) -> Table:
    """By variable, `place`, `season` and `catches`, for rows of one day's maps, given what those maps came with."""
    table = model.basis.normals.fill(model.basis.inputs.read(ocean, rows), model.grid, rows)
    if not (model.catches and model.blend):
        return _of_trees(model.trees, table, model.basis.normals)
    catches, mean = model.catches, Mean(int(memory[0]), memory[1:])
    areas = catches.space.areas(ocean, table, rows)
    variance = uncertainty.astype(np.float64) ** 2 * catches.memory.scales.variance.sum()
    belief = catches.memory.believe_again(mean, variance, rows.valid, *areas)
    effects = _water_effects(catches, mean, rows.valid, areas.centres)
    of_trees = _of_trees(model.trees, table | catch_features(belief), model.basis.normals)
    of_memory = _of_memory(catches.memory, belief, effects, model.blend.centre)
    trees_share, memory_share = model.blend.shares(rows.valid - rows.issue)
    return {name: trees_share * push + memory_share * of_memory.get(name, 0) for name, push in of_trees.items()}


def _of_trees(trees: Predictor, table: Table, normals: Normals) -> Table:
    """Shapley values for boosted trees. A forest is too deep for those, so each variable is set to its median."""
    features, subjects = matrix(table), np.array([subject(name) for name in table])
    columns = {str(name): subjects == name for name in dict.fromkeys(subjects)}
    if trees.logistic:
        values = trees.attributions(features)[:, :-1]
        return {name: values[:, chosen].sum(axis=1) for name, chosen in columns.items()}
    middle = np.append(normals.middle, np.zeros(len(table) - len(normals.middle)))
    odds = log_odds(trees.predict(features))
    return {
        name: odds - log_odds(trees.predict(np.where(chosen, middle, features))) for name, chosen in columns.items()
    }


def _water_effects(catches: CatchMemory, mean: Mean, days: Ints, centres: Floats) -> Table:
    """What the memory of similar water loses when each variable in turn is made ordinary."""
    memory, space = catches.memory, catches.space
    ordinary = memory.knots[: memory.starts[1]].mean(axis=0)
    subjects = np.array(space.subjects)
    whole = memory.term_mean(mean, WATER, days, centres)
    return {
        str(name): whole - memory.term_mean(mean, WATER, days, np.where(subjects == name, ordinary, centres))
        for name in dict.fromkeys(subjects)
        if name != "place" and (name != "depth" or space.has_depth)
    }


def _of_memory(memory: Memory, belief: Belief, effects: Table, centre: float) -> Table:
    """The passing terms are `catches`. What the lasting terms say beyond `effects` is put down to the place."""
    scale = _LOG_ODDS_PER_PROBIT / np.sqrt(belief.variance + memory.scales.noise)
    reasons = {name: scale * effect for name, effect in effects.items()}
    reasons[CATCHES] = reasons.get(CATCHES, 0) + scale * belief.terms[:, PASSING].sum(axis=1)
    return reasons | {"place": belief.log_odds - centre - sum(reasons.values())}
