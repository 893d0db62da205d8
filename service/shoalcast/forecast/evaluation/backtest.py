"""Scoring past records as they would have been forecast."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.ranking import rank_cells
from shoalcast.core.records import Records, SharedLogbook
from shoalcast.core.results import Sparse
from shoalcast.core.times import LEADS, to_date
from shoalcast.forecast.booster import Booster
from shoalcast.forecast.daily_maps import daily_maps
from shoalcast.forecast.evaluation.rivals import Asked, Rivals, Said
from shoalcast.forecast.examples import Examples, delayed
from shoalcast.forecast.features.normals import Normals
from shoalcast.forecast.features.table import matrix
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.model import Model
from shoalcast.forecast.recipes.paper import FOREST, paper_params
from shoalcast.forecast.trials import is_upper_bound
from shoalcast.learners.catalogue import fit_trees
from shoalcast.learners.scores import Bin, Scores, intervals, reliability, summary
from shoalcast.learners.worth import Scored, Worth, best_points
from shoalcast.learners.worth_words import worth_summary


class BacktestReport(Sparse, Scored):
    summary: str
    lead: int
    records: int
    scored: int
    upper_bound: bool
    reliability: list[Bin]
    baselines: dict[str, Scored]
    range_holds: float
    """The share of the catches that fell between `expected_low` and `expected_high`."""
    persistence: Scores | None = None
    """With fields persisted, beside an upper bound."""
    sensitivity: list[dict[str, str | float | None]] | None = None


@dataclass(frozen=True)
class Backtest:
    records: Records
    high: Bools
    probability: Floats
    """NaN outside the region's sea, and where the forecast would have been issued before the training cut-off."""
    beside: dict[str, Floats]
    """For each record, the expected catch and two baselines' probabilities."""
    report: BacktestReport


def backtest(
    model: Model,
    ocean: Ocean,
    records: Records,
    shared: SharedLogbook,
    start: int,
    end: int,
    lead: int,
    *,
    simulated: bool = False,
) -> Backtest:
    """Each record from `start` to `end` gets its cell's probability on the map issued `lead` days before.

    Every one of `records` is scored, but forecasts and baselines read only what was `shared`.
    """
    _check_period(model, start, lead)
    logbook = delayed(shared.records, model.card.reporting_delay)
    tested = records[(start <= records.day) & (records.day <= end)].current()
    cells = model.grid.locate_at_sea(tested.lat, tested.lon, model.sea)
    scored = (cells >= 0) & (tested.day - lead >= model.until)
    if not scored.any():
        raise ShoalcastError(
            f"No record from {to_date(start)} to {to_date(end)} can be scored. It needs a position in the region and, "
            f"at lead {lead}, a date from {to_date(model.until + max(lead, 1))} on. Choose another period."
        )
    asked = Asked.of(model, tested[scored], cells[scored], lead)
    outlook = model.predict(ocean, logbook, asked.rows)
    ours = Said(
        outlook["probability"], asked.near(partial(_best_grounds, model, ocean, replace(shared, records=logbook)))
    )
    baselines = _baselines(model, ocean, logbook, asked)
    high, days, base_rate = asked.high, asked.rows.valid, model.climatology.base_rate
    amounts = model.basis.target.amounts(asked.hauls)
    worth, caught = Worth(days, amounts, high), model.basis.target.scale * amounts

    def score(said: Said) -> Scored:
        outcomes, value = (high, said.probability, days, base_rate), worth.of(*said)
        return Scored(scores=value.scores | summary(*outcomes), intervals=value.intervals | intervals(*outcomes))

    overall, theirs = score(ours), {name: score(said) for name, said in baselines.items()}
    caveats = ["upper bound"] if (upper_bound := is_upper_bound(model.basis, ocean)) else []
    report = BacktestReport(
        **dict(overall),
        summary=worth_summary(overall, theirs, model.card.expected_per, simulated=simulated, caveats=caveats),
        lead=lead,
        records=len(tested),
        scored=len(asked.rows),
        upper_bound=upper_bound,
        reliability=reliability(high, ours.probability),
        baselines=theirs,
        range_holds=float(np.mean((outlook["expected_low"] <= caught) & (caught <= outlook["expected_high"]))),
    )
    if upper_bound:
        chance = model.predict(ocean.as_known(), logbook, asked.rows)["probability"]
        # Its hit rate would need every map again.
        persistence = worth.of(chance, None).scores | summary(high, chance, days, base_rate)
        report = report.model_copy(update={"persistence": persistence})

    def by_record(values: Floats) -> Floats:
        column = np.full(len(tested), np.nan)
        column[scored] = values
        return column

    beside = {"expected": by_record(outlook["expected"])}
    beside |= {name: by_record(baselines[name].probability) for name in ("recent_catches", "climatology")}
    return Backtest(tested, model.is_high(tested), by_record(ours.probability), beside, report)


def _best_grounds(model: Model, ocean: Ocean, logbook: SharedLogbook, valid: Ints, issue: Ints) -> Floats:
    """The five best points for each of the rising pairs of dates, as publishing would rank them in open water."""
    points, leads = [], [int(valid[0] - issue[0])]
    for outlook, *_ in daily_maps(model, ocean, logbook, issue.tolist(), leads=leads, fished_only=True):
        priority = np.where(outlook["unfamiliar"] == 0, outlook["priority"], np.nan)
        peaks = rank_cells(model.grid, priority[0], outlook["proven"][0] > 0).peaks
        points.append(best_points(*model.grid.centres(peaks)))
    return np.array(points)


def _baselines(model: Model, ocean: Ocean, logbook: Records, asked: Asked) -> dict[str, Said]:
    rivals = Rivals(model, logbook)
    examples, high = rivals.training, rivals.training_high
    if not 0 < high.sum() < len(high):
        raise ShoalcastError("The records that the model was trained on are gone. Import them, or train again.")
    booster = model.booster or Booster.fit(ocean, examples, high, model.card.seed)
    return {
        "base_rate": rivals.base_rate(asked),
        "climatology": rivals.climatology(asked),
        "recent_catches": rivals.recent_catches(asked),
        "booster": rivals.booster(asked, booster, ocean),
        "paper": rivals.mapped(asked, _paper_baseline(model, ocean, examples, high)),
    }


def _paper_baseline(model: Model, ocean: Ocean, examples: Examples, high: Bools) -> Callable[[Rows], Floats]:
    """The paper's forest on its best feature set, given the model's training records and labels."""
    inputs, past = Inputs.of(ocean, model.basis.inputs.changing, (), "E2"), examples.at_lead(1)
    raw = inputs.read(ocean, past)
    normals = Normals.fit(raw, model.grid, past)
    features, params = matrix(normals.fill(raw, model.grid, past)), paper_params(FOREST, len(raw))
    forest = fit_trees(FOREST, features, high, params=params, seed=model.card.seed)
    return lambda rows: forest.predict(matrix(normals.fill(inputs.read(ocean, rows), model.grid, rows)))


def _check_period(model: Model, start: int, lead: int) -> None:
    if lead not in LEADS:
        raise ShoalcastError(f"There is no lead {lead}. Choose one from {LEADS[0]} to {LEADS[-1]}.")
    if start <= model.until:
        raise ShoalcastError(
            f"The model was trained on records up to {to_date(model.until)}, so a period from {to_date(start)} is no "
            f"test of it. Start from {to_date(model.until + 1)}, or train with an earlier --until."
        )
