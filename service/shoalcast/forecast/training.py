"""From a logbook and an ocean to a model and its card."""

import math
from dataclasses import dataclass

import numpy as np

from shoalcast.core.arrays import Bools, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.known_ocean import Ocean
from shoalcast.core.records import Records
from shoalcast.core.times import to_date
from shoalcast.forecast.baselines import Climatology
from shoalcast.forecast.basis import Basis, HaulIndex
from shoalcast.forecast.booster import Booster
from shoalcast.forecast.card import Card, FoldSpan, VesselPower
from shoalcast.forecast.examples import Delay, Examples, delayed
from shoalcast.forecast.familiarity import Familiarity
from shoalcast.forecast.features.currents import subjects_of
from shoalcast.forecast.features.normals import Normals
from shoalcast.forecast.forward_scores import ForwardScores
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.model import ForwardForecasts, Model
from shoalcast.forecast.presence import HABITS, Fleet
from shoalcast.forecast.recipes import find_recipe
from shoalcast.forecast.recipes.protocol import TrainingSet
from shoalcast.forecast.target import Target
from shoalcast.forecast.trials import LEARNING, SILENCE, Trial, card_trials
from shoalcast.learners.catalogue import find_learner, library_versions
from shoalcast.learners.folds import Fold, forward_folds

FEWEST_RECORDS, FEWEST_OF_A_CLASS, FEWEST_DAYS = 100, 15, 10
"""With fewer, a model cannot be tested, and is still learning."""
FIRST_HAULS = 20
"""A fishery's first model needs this many."""
_FEWEST_SHARED, _FIRST_OF_A_CLASS = 4, 2
_FOLDS, _GAP_DAYS = 3, 10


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
    effort_in_hours: bool = True
    reporting_delay: int = 1
    waiting: int = 0
    """How many more hauls the logbook has up to `until`, which may not be shared yet."""
    seed: int = 0

    def __post_init__(self) -> None:
        find_recipe(self.recipe)
        if self.learner is not None:
            find_learner(self.learner)
        if not 0 < self.quantile < 1:
            raise ShoalcastError(f"The quantile is {self.quantile}. Give one between 0 and 1, such as 0.5.")
        if self.threshold is not None and not 0 < self.threshold < math.inf:
            raise ShoalcastError(f"The threshold is {self.threshold}. Give a weight above 0 kg.")


def train(ocean: Ocean, records: Records, options: Options) -> Model:
    """Learn from the records dated up to `options.until`, in their current versions."""
    grid, sea, recipe = ocean.grid, ocean.sea(options.until), find_recipe(options.recipe)
    records, published = records[records.day <= options.until], recipe.AS_PUBLISHED
    examples = Examples.of(records, grid, sea)
    _check_size(examples, len(records.current()), sea, options, testable=published)
    target = _fit_target(examples, options, published)
    days, high = examples.records.day, target.is_high(examples.records)
    learning = len(days) < FEWEST_RECORDS or len(np.unique(days)) < FEWEST_DAYS or _rarer(high) < FEWEST_OF_A_CLASS
    delay = Delay.of(records, options.reporting_delay)
    history, folds = delayed(records, delay.usual), [] if learning else _usable_folds(days, high)

    rows = examples.at_lead(1) if published else examples.at_mixed_leads()
    inputs = Inputs.available(ocean, rows, options.feature_set if published else "")
    raw = inputs.read(ocean, rows)
    basis = Basis(sea, target, inputs, Normals.fit(raw, grid, rows))
    tested = np.concatenate([np.empty(0, int), *(test for _, test in folds)])
    trials = {LEARNING: Trial(np.arange(len(rows)), rows, basis.normals.fill(raw, grid, rows))}
    trials |= card_trials(basis, ocean, examples, tested, options.seed)
    hauls = HaulIndex(grid, sea, target, history)
    training = TrainingSet(
        basis, ocean, examples, high, hauls, delay, options.until, trials, folds, options.learner, options.seed
    )
    fit = recipe.fit(training)
    scores = ForwardScores(training, history, fit.forecasts)
    fleet = Fleet.fit(hauls, int(sea.sum()), scores.ocean_skill())
    gaps = {name: np.isnan(raw[f"{name}:value"]) for name in sorted(set(subjects_of(inputs.changing).values()))}
    bare, beaten = days[np.all(list(gaps.values()), axis=0)] if gaps else days[:0], scores.baselines_beaten()
    card = Card(
        recipe=options.recipe,
        **fit.card,
        feature_set=inputs.feature_set or None,
        variables=[*inputs.changing, *inputs.static],
        threshold=target.threshold * target.scale,
        per_effort=target.per_effort,
        threshold_basis=_threshold_basis(target),
        threshold_unit=f"kg per {target.per}" if target.per_effort else "kg",
        expected_per=target.per,
        vessel_power=VesselPower(vessels=len(target.power), spread=np.log(target.power).std())
        if target.vessels
        else None,
        trained_from=to_date(days[0]),
        until=to_date(options.until),
        records=len(examples),
        records_left_out=len(records.current()) - len(examples),
        records_waiting=options.waiting,
        learning=learning,
        records_without_fields=len(bare),
        records_without={name: int(absent.sum()) for name, absent in gaps.items() if absent.any()},
        fields_advice=_fields_advice(bare, len(days)) if len(bare) else None,
        base_rate=float(high.mean()),
        reporting_delay=delay.usual,
        reporting_delay_measured=delay.measured,
        seed=options.seed,
        libraries=library_versions(),
        fleet_weight=fleet.weight,
        fleet_habits={habit.name: share for habit, share in zip(HABITS, fleet.habits.round(3).tolist(), strict=True)},
        upper_bound=("persistence", 0) in trials,
        folds=[
            FoldSpan(start=to_date(days[test[0]]), end=to_date(days[test[-1]]), records=len(test)) for _, test in folds
        ],
        scores=scores.scores(LEARNING),
        baselines=scores.baseline_scores(LEARNING),
        by_lead=scores.by_lead(),
        scores_without_logbooks=scores.scores(SILENCE),
        baselines_beaten=beaten,
        beats_baselines=bool(beaten),
        skill_lost=scores.skill_lost(),
    )
    return Model(
        card,
        grid,
        basis,
        fit.recipe,
        Climatology.fit(grid, examples.cells, days, high),
        Familiarity.fit(grid, rows, raw),
        ForwardForecasts(examples.prints, target.amounts(examples.records), fit.forecasts[LEARNING]),
        fleet,
        Booster.fit(ocean, examples, high, options.seed),
    )


def _threshold_basis(target: Target) -> str:
    effort = " of usual effort" * (target.per_effort and target.per == "haul")
    return f"per {target.per}{effort}" + ", for a vessel of average power" * bool(target.vessels)


def _fields_advice(bare: Ints, records: int) -> str:
    """`bare` has the days of records without fields. They are kept: they still teach place, depth and season."""
    return (
        f"{len(bare):,} of the {records:,} records, dated from {to_date(bare.min())} to {to_date(bare.max())}, "
        "have no ocean fields. They were kept, with the usual conditions for their place and season. If the "
        "dates are right and the source has them, run `shoalcast ingest REGION --from DATE` and train again."
    )


def _check_size(examples: Examples, offered: int, sea: Bools, options: Options, *, testable: bool) -> None:
    until, count = to_date(options.until), len(examples)
    if not sea.any():
        raise ShoalcastError(f"The region has no ocean fields up to {until}. Ingest it, then train again.")
    fewest = FEWEST_RECORDS if testable else max(FIRST_HAULS - options.waiting, _FEWEST_SHARED)
    if count < fewest:
        outside = offered - count
        raise ShoalcastError(
            f"Too few records to train on: {count} up to {until}, and {fewest} are needed. "
            + f"Another {outside} lie on land or outside the region: check its bbox. " * bool(outside)
            + f'Another {options.waiting} wait to be pooled, unless you set sharing = "open". ' * bool(options.waiting)
            + "Import more logbooks, or give a later --until."
        )
    if testable and (days := len(np.unique(examples.records.day))) < FEWEST_DAYS:
        raise ShoalcastError(
            f"Too few fishing days to train on: {days} up to {until}, and a forward test needs {FEWEST_DAYS}. "
            "Import more logbooks, or give a later --until."
        )


def _fit_target(examples: Examples, options: Options, published: bool) -> Target:
    """The paper's label is the catch as logged."""
    target = Target.fit(
        examples.records,
        quantile=options.quantile,
        threshold=options.threshold,
        per_effort=bool(options.per_effort) if published else options.per_effort,
        by_vessel=not published,
        effort_in_hours=options.effort_in_hours,
    )
    high, fewest = target.is_high(examples.records), FEWEST_OF_A_CLASS if published else _FIRST_OF_A_CLASS
    if _rarer(high) < fewest:
        raise ShoalcastError(
            f"Too few {'high' if high.mean() < 0.5 else 'low'} catches to train on: {high.sum()} of {len(high)} "
            f"records reach the threshold of {target.threshold * target.scale:g}, and each side needs {fewest}. "
            "Check the catch's unit, choose another threshold, or import more logbooks."
        )
    return target


def _rarer(high: Bools) -> int:
    return int(min(high.sum(), (~high).sum()))


def _usable_folds(days: Ints, high: Bools) -> list[Fold]:
    """Forward folds with both high and low catches to learn from."""
    folds = forward_folds(days, _FOLDS, min(_GAP_DAYS, int(np.ptp(days)) // 10))
    if folds := [(past, test) for past, test in folds if _rarer(high[past])]:
        return folds
    raise ShoalcastError(
        "The older records are all high catches or all low ones, so no forward test can be made. "
        "Check that all logbooks use one unit, or import more records."
    )
