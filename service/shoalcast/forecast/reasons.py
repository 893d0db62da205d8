"""Why a cell got its probability: pushes on the log-odds, summed by variable."""

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.features.normals import Normals
from shoalcast.features.table import Table, matrix, subject
from shoalcast.forecast.blend import log_odds
from shoalcast.forecast.space import PASSING, WATER, Space
from shoalcast.models.learners import Predictor
from shoalcast.models.memory import Belief, Memory, State

CATCHES = "catches"
_LOG_ODDS_PER_PROBIT = 1.7


def tree_reasons(trees: Predictor, table: Table, normals: Normals) -> Table:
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


def water_effects(memory: Memory, space: Space, state: State, days: Ints, centres: Floats) -> Table:
    """What the memory of similar water loses when each variable in turn is made ordinary."""
    ordinary = memory.knots[: memory.starts[1]].mean(axis=0)
    subjects = np.array(space.subjects)
    whole = memory.term_mean(state, WATER, days, centres)
    return {
        str(name): whole - memory.term_mean(state, WATER, days, np.where(subjects == name, ordinary, centres))
        for name in dict.fromkeys(subjects)
        if name != "place" and (name != "depth" or space.has_depth)
    }


def memory_reasons(memory: Memory, belief: Belief, effects: Table, centre: float) -> Table:
    """The passing terms are `catches`. What the lasting terms say beyond `effects` is put down to the place."""
    scale = _LOG_ODDS_PER_PROBIT / np.sqrt(belief.variance + memory.scales.noise)
    reasons = {name: scale * effect for name, effect in effects.items()}
    reasons[CATCHES] = reasons.get(CATCHES, 0) + scale * belief.terms[:, PASSING].sum(axis=1)
    return reasons | {"place": belief.log_odds - centre - sum(reasons.values())}
