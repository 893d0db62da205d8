"""What a late feed costs a model, beside the cost of doing without it."""

from dataclasses import replace
from typing import Any

import numpy as np

from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.records import Records
from shoalcast.core.timeline import Timeline
from shoalcast.core.times import NEVER
from shoalcast.forecast.evaluation.backtest import Backtest
from shoalcast.forecast.examples import delayed
from shoalcast.forecast.model import Model
from shoalcast.learners.scores import summary

AGES = (3, 7, 14, 30)


def stale_or_dropped(model: Model, ocean: Ocean, records: Records, tested: Backtest) -> list[dict[str, Any]]:
    """For each changing variable, the Brier skill on a backtest's records with it on time, late, and missing."""
    scored, records = np.isfinite(tested.probability), delayed(records, model.card.reporting_delay)
    hauls = tested.records[scored]
    cells = model.grid.locate_at_sea(hauls.lat, hauls.lon, model.sea)
    rows = Rows(cells, hauls.day, hauls.day - tested.report.lead)

    def skill(timelines: dict[str, Timeline]) -> float | None:
        chance = model.predict(replace(ocean.as_known(), timelines=timelines), records, rows)["probability"]
        return summary(tested.high[scored], chance, rows.valid, model.climatology.base_rate)["brier_skill"]

    every = dict(ocean.timelines)
    on_time = skill(every)
    return [
        {"variable": name, "on_time": on_time}
        | {f"{age}_days_old": skill(every | {name: _late(every[name], age, model.until)}) for age in AGES}
        | {"dropped": skill({other: every[other] for other in every.keys() - {name}})}
        for name in model.basis.inputs.changing
        if name in every
    ]


def _late(timeline: Timeline, age: int, since: int) -> Timeline:
    """From that day on, each field comes `age` days after its period, and no forecast comes."""
    late = np.where(timeline.forecast, NEVER, np.maximum(timeline.known_on, timeline.last_day + age))
    known_on = np.where(timeline.known_on > since, late, timeline.known_on)
    return replace(timeline, known_on=known_on, max_age=max(age, timeline.max_age))
