"""From a logbook and an ocean to a model and its card."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shoalcast.core.arrays import Bools
from shoalcast.core.errors import NotFoundError, ShoalcastError, suggest
from shoalcast.core.ocean import Ocean
from shoalcast.core.records import Records
from shoalcast.core.times import to_date
from shoalcast.features.normals import Normals
from shoalcast.features.table import Table
from shoalcast.forecast.baselines import Climatology
from shoalcast.forecast.booster import Booster
from shoalcast.forecast.card import ForwardScores, fields_card, memory_card, threshold_card
from shoalcast.forecast.examples import Delay, Examples, delayed
from shoalcast.forecast.familiarity import Familiarity
from shoalcast.forecast.fitting import BOOSTERS, FOREST, Lesson, usable_folds
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.model import Model, Rehearsal
from shoalcast.forecast.recall import Basis, CatchMemory, catch_points
from shoalcast.forecast.space import TERMS, Space
from shoalcast.forecast.target import Target
from shoalcast.forecast.trials import LEARNING, Trial, card_trials, with_memory
from shoalcast.models.learners import find_learner, library_versions
from shoalcast.models.memory_fit import fit_memory

RECIPES = ("best", "paper")
FEWEST_RECORDS, FEWEST_OF_A_CLASS, FEWEST_DAYS = 100, 15, 10
_SETTLING_DAYS = 7


@dataclass(frozen=True)
class Options:
    until: int
    recipe: str = "best"
    learner: str | None = None
    """None is the paper's forest for its recipe, and otherwise the booster that wins on forward folds."""
    feature_set: str = "E2"
    """For the paper's recipe."""
    quantile: float = 0.5
    """Of the positive catches, unless there is a `threshold`."""
    threshold: float | None = None
    per_effort: bool | None = None
    """Give the champion's with its threshold. None is per haul for a fixed weight, else per effort where logged."""
    reporting_delay: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if self.recipe not in RECIPES:
            raise NotFoundError(f"There is no recipe called '{self.recipe}'. {suggest(self.recipe, RECIPES)}")
        if self.learner is not None:
            find_learner(self.learner)
        if not 0 < self.quantile < 1:
            raise ShoalcastError(f"The quantile is {self.quantile}. Give one between 0 and 1, such as 0.5.")
        if self.threshold is not None and not 0 < self.threshold < math.inf:
            raise ShoalcastError(f"The threshold is {self.threshold}. Give a weight above 0 kg.")


def train(ocean: Ocean, records: Records, options: Options) -> Model:
    """Learn from the records dated up to `options.until`, in their current versions."""
    grid, sea, paper = ocean.grid, ocean.sea(options.until), options.recipe == "paper"
    records = records[records.day <= options.until]
    examples = Examples.of(records, grid, sea)
    _check_size(examples, len(records.current()), sea, options.until)
    target = _fit_target(examples, options)
    days, high, delay = (
        examples.records.day,
        target.is_high(examples.records),
        Delay.of(records, options.reporting_delay),
    )
    history, folds = delayed(records, delay.usual), usable_folds(days, high)

    rows = examples.at_lead(1) if paper else examples.at_mixed_leads()
    inputs = Inputs.available(ocean, rows, options.feature_set if paper else "")
    raw = inputs.read(ocean, rows)
    basis = Basis(sea, target, inputs, Normals.fit(raw, grid, rows))
    table = basis.normals.fill(raw, grid, rows)
    trials = {LEARNING: Trial(np.arange(len(rows)), rows, table, rows.valid - rows.issue)}
    trials |= card_trials(basis, ocean, examples, np.concatenate([test for _, test in folds]), options.seed)
    catches = None
    if not paper:
        catches = _fit_catches(basis, ocean, examples, table, delay, options.seed)
        trials, carried = with_memory(trials, basis, catches, ocean, history, options.until)
        catches = replace(catches, carried=carried)

    lesson = Lesson(trials[LEARNING], high, options.seed)
    learners = (options.learner,) if options.learner else (FOREST,) if paper else BOOSTERS
    forward, briers = lesson.best_forward(learners, folds)
    card = {
        "recipe": options.recipe,
        "learner": forward.learner,
        "learners_tried": briers,
        "feature_set": inputs.feature_set or None,
        "features": list(trials[LEARNING].table),
        "variables": [*inputs.changing, *inputs.static],
        **threshold_card(target),
        "trained_from": str(to_date(days[0])),
        "until": str(to_date(options.until)),
        "records": len(examples),
        "records_left_out": len(records.current()) - len(examples),
        **fields_card(inputs, raw, days),
        "base_rate": float(high.mean()),
        "reporting_delay": delay.usual,
        "reporting_delay_measured": delay.measured,
        "seed": options.seed,
        "libraries": library_versions(),
        "memory": memory_card(catches) if catches else None,
        **ForwardScores(grid, target, history, examples, forward, trials).card(),
    }
    return Model(
        card,
        grid,
        basis,
        lesson.trees(forward.learner, np.arange(len(examples))),
        catches,
        forward.blend,
        Climatology.fit(grid, examples.cells, days, high),
        Familiarity.fit(grid, rows, raw),
        Rehearsal(examples.prints, target.amounts(examples.records), forward.predict(trials[LEARNING])),
        Booster.fit(ocean, examples, high, options.seed),
    )


def _check_size(examples: Examples, offered: int, sea: Bools, until: int) -> None:
    if not sea.any():
        raise ShoalcastError(f"The region has no ocean fields up to {to_date(until)}. Ingest it, then train again.")
    if len(examples) < FEWEST_RECORDS:
        outside = offered - len(examples)
        raise ShoalcastError(
            f"Too few records to train on: {len(examples)} up to {to_date(until)}, and {FEWEST_RECORDS} are needed. "
            + (f"Another {outside} lie on land or outside the region: check its bbox. " if outside else "")
            + "Import more logbooks, or give a later --until."
        )
    if (days := len(np.unique(examples.records.day))) < FEWEST_DAYS:
        raise ShoalcastError(
            f"Too few fishing days to train on: {days} up to {to_date(until)}, and a forward test needs {FEWEST_DAYS}. "
            "Import more logbooks, or give a later --until."
        )


def _fit_target(examples: Examples, options: Options) -> Target:
    """The paper's label is the catch as logged."""
    corrected = options.recipe != "paper"
    target = Target.fit(
        examples.records,
        quantile=options.quantile,
        threshold=options.threshold,
        per_effort=options.per_effort if corrected else bool(options.per_effort),
        by_vessel=corrected,
    )
    highs = int(target.is_high(examples.records).sum())
    if min(highs, len(examples) - highs) < FEWEST_OF_A_CLASS:
        raise ShoalcastError(
            f"Too few {'high' if 2 * highs < len(examples) else 'low'} catches to train on: {highs} of {len(examples)} "
            f"records reach the threshold of {target.threshold:g}, and {FEWEST_OF_A_CLASS} are needed on each side. "
            "Check the catch's unit, choose another threshold, or import more logbooks."
        )
    return target


def _fit_catches(basis: Basis, ocean: Ocean, examples: Examples, table: Table, delay: Delay, seed: int) -> CatchMemory:
    records, target = examples.records, basis.target
    space = Space.fit(ocean, table, examples.at_lead(0), records.lat, records.lon)
    points = catch_points(basis, space, ocean, records, examples.cells)
    knots = [term.knots for term in TERMS]
    memory = fit_memory(
        space.first_guess(), knots, points, records.day, target.grades(records), target.high_grade, seed
    )
    return CatchMemory(space, memory, delay.slow + _SETTLING_DAYS)
