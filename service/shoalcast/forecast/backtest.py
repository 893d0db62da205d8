"""Scoring past records as they would have been forecast."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shoalcast.core.arrays import Bools, Floats
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.records import Records
from shoalcast.core.times import LEADS, to_date
from shoalcast.features.normals import Normals
from shoalcast.features.table import matrix
from shoalcast.forecast.baselines import recent_catches
from shoalcast.forecast.examples import Examples, delayed
from shoalcast.forecast.fitting import FOREST, paper_params
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.model import Model
from shoalcast.forecast.trials import is_upper_bound
from shoalcast.models.learners import fit_trees
from shoalcast.models.scores import intervals, reliability, summary


@dataclass(frozen=True)
class Backtest:
    records: Records
    high: Bools
    probability: Floats
    """NaN outside the region's sea, and where the forecast would have been issued before the training cut-off."""
    report: dict[str, Any]


def backtest(model: Model, ocean: Ocean, records: Records, start: int, end: int, lead: int) -> Backtest:
    """Each record from `start` to `end` gets its cell's probability on the map issued `lead` days before."""
    _check_period(model, start, lead)
    records = delayed(records, model.card["reporting_delay"])
    tested = records[(start <= records.day) & (records.day <= end)].current()
    cells = model.grid.locate_at_sea(tested.lat, tested.lon, model.sea)
    scored = (cells >= 0) & (tested.day - lead >= model.until)
    if not scored.any():
        raise ShoalcastError(
            f"No record from {to_date(start)} to {to_date(end)} can be scored. It needs a position in the region and, "
            f"at lead {lead}, a date from {to_date(model.until + max(lead, 1))} on. Choose another period."
        )
    rows = Rows(cells, tested.day, tested.day - lead)[scored]
    high, probability = model.is_high(tested), np.full(len(tested), np.nan)
    outlook = model.predict(ocean, records, rows)
    probability[scored] = outlook["probability"]
    base_rate, upper_bound = model.climatology.base_rate, is_upper_bound(model.basis, ocean)

    def scores(chance: Floats) -> dict[str, Any]:
        outcomes = high[scored], chance, rows.valid, base_rate
        bounds = {name: ends and list(ends) for name, ends in intervals(*outcomes).items()}
        return {"scores": summary(*outcomes), "intervals": bounds}

    baselines = {
        "base_rate": np.full(len(rows), base_rate),
        "climatology": outlook["usual"],
        "recent_catches": recent_catches(model.grid, records, model.is_high(records), rows, base_rate),
        "paper": paper_baseline(model, ocean, records, rows),
    }
    report = {
        "lead": lead,
        "records": len(tested),
        "scored": len(rows),
        "upper_bound": upper_bound,
        **scores(outlook["probability"]),
        "reliability": reliability(high[scored], outlook["probability"]),
        "baselines": {name: scores(chance) for name, chance in baselines.items()},
    }
    if upper_bound:
        persisted = model.predict(replace(ocean, stand_in=False), records, rows)["probability"]
        report["persistence"] = summary(high[scored], persisted, rows.valid, base_rate)
    return Backtest(tested, high, probability, report)


def paper_baseline(model: Model, ocean: Ocean, records: Records, rows: Rows) -> Floats:
    """The paper's forest on its best feature set, given the model's training records and labels."""
    examples = Examples.of(records[records.day <= model.until], model.grid, model.sea)
    high = model.is_high(examples.records)
    if not 0 < high.sum() < len(high):
        raise ShoalcastError("The records that the model was trained on are gone. Import them, or train again.")
    inputs, past = Inputs.of(ocean, model.basis.inputs.changing, (), "E2"), examples.at_lead(1)
    raw = inputs.read(ocean, past)
    normals = Normals.fit(raw, model.grid, past)
    features, params = matrix(normals.fill(raw, model.grid, past)), paper_params(FOREST, len(raw))
    forest = fit_trees(FOREST, features, high, params=params, seed=model.card["seed"])
    return forest.predict(matrix(normals.fill(inputs.read(ocean, rows), model.grid, rows)))


def _check_period(model: Model, start: int, lead: int) -> None:
    if lead not in LEADS:
        raise ShoalcastError(f"There is no lead {lead}. Choose one from {LEADS[0]} to {LEADS[-1]}.")
    if start <= model.until:
        raise ShoalcastError(
            f"The model was trained on records up to {to_date(model.until)}, so a period from {to_date(start)} is no "
            f"test of it. Start from {to_date(model.until + 1)}, or train with an earlier --until."
        )
