"""Why a cell got its probability: pushes on the log-odds, summed by variable."""

from collections.abc import Sequence

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.forecast.features.table import Table
from shoalcast.forecast.layers import Outlook
from shoalcast.forecast.recipes.best.catches import CATCHES, LOG_ODDS_PER_PROBIT, CatchMemory
from shoalcast.forecast.recipes.best.coordinates import FIRST_PASSING, WATER
from shoalcast.learners.memory.filter import Belief, Mean
from shoalcast.learners.stacking import log_odds


def summed_pushes(parts: Sequence[tuple[Floats, Table]], centre: float, said: Outlook) -> Table:
    """Of experts, each with its weight. All that their lasting reasons leave unexplained is put down to `catches`."""
    names = dict.fromkeys(name for _, pushes in parts for name in pushes if name != CATCHES)
    lasting = {
        name: np.sum([weight * pushes[name] for weight, pushes in parts if name in pushes], axis=0) for name in names
    }
    return lasting | {CATCHES: log_odds(said["probability"]) - centre - sum(lasting.values())}


def pushes_of_memory(
    catches: CatchMemory, mean: Mean, centre: float, ocean: Ocean, rows: Rows, features: Table, said: Outlook
) -> tuple[Belief, Table]:
    """What it believed, and why. What its lasting terms say beyond the water's variables is put down to the place."""
    memory, areas = catches.memory, catches.coordinates.areas(ocean, features, rows)
    variance = said["uncertainty"].astype(np.float64) ** 2 * memory.scales.variance.sum()
    belief = memory.believe_again(mean, variance, rows.valid, *areas)
    scale = LOG_ODDS_PER_PROBIT / np.sqrt(belief.variance + memory.scales.noise)
    effects = _water_effects(catches, mean, rows.valid, areas.centres)
    of_memory = {name: scale * effect for name, effect in effects.items()}
    passing = scale * belief.terms[:, FIRST_PASSING:].sum(axis=1)
    of_memory["place"] = belief.log_odds - centre - passing - sum(of_memory.values())
    return belief, of_memory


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
