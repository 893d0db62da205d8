"""Why a cell got its probability: pushes on the log-odds, summed by variable."""

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.outlook import Outlook
from shoalcast.features.table import Table
from shoalcast.forecast.basis import Basis
from shoalcast.forecast.recipes.best.catches import CATCHES, CatchMemory, catch_features
from shoalcast.forecast.recipes.best.coordinates import FIRST_PASSING, WATER
from shoalcast.forecast.recipes.trees import pushes_of_trees
from shoalcast.models.learners import Predictor
from shoalcast.models.memory import Mean
from shoalcast.models.stacking import log_odds

_LOG_ODDS_PER_PROBIT = 1.7


def pushes(
    catches: CatchMemory,
    mean: Mean,
    trees: Predictor,
    shares: tuple[Floats, Floats],
    centre: float,
    basis: Basis,
    ocean: Ocean,
    rows: Rows,
    features: Table,
    said: Outlook,
) -> Table:
    """`shares` are the weights of the trees and the memory. All that their lasting parts leave over is `catches`."""
    memory, areas = catches.memory, catches.coordinates.areas(ocean, features, rows)
    variance = said["uncertainty"].astype(np.float64) ** 2 * memory.scales.variance.sum()
    belief = memory.believe_again(mean, variance, rows.valid, *areas)
    scale = _LOG_ODDS_PER_PROBIT / np.sqrt(belief.variance + memory.scales.noise)
    effects = _water_effects(catches, mean, rows.valid, areas.centres)
    of_memory = {name: scale * effect for name, effect in effects.items()}
    passing = scale * belief.terms[:, FIRST_PASSING:].sum(axis=1)
    of_memory["place"] = belief.log_odds - centre - passing - sum(of_memory.values())
    of_trees = pushes_of_trees(trees, features | catch_features(belief), basis.normals)
    lasting = {
        name: shares[0] * push + shares[1] * of_memory.get(name, 0)
        for name, push in of_trees.items()
        if name != CATCHES
    }
    return lasting | {CATCHES: log_odds(said["probability"]) - centre - sum(lasting.values())}


def _water_effects(catches: CatchMemory, mean: Mean, days: Ints, centres: Floats) -> Table:
    """What the memory of similar water loses when each variable in turn is made ordinary."""
    memory, coordinates = catches.memory, catches.coordinates
    ordinary, subjects = mean.knots[WATER].points.mean(axis=0), np.array(coordinates.subjects)
    whole = memory.term_mean(mean, WATER, days, centres)
    return {
        str(name): whole - memory.term_mean(mean, WATER, days, np.where(subjects == name, ordinary, centres))
        for name in dict.fromkeys(subjects)
        if name != "place" and (name != "depth" or coordinates.has_depth)
    }
