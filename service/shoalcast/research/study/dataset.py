"""A fishery's records, their labels and their feature sets."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.records import Records
from shoalcast.core.times import NEVER
from shoalcast.core.windows import LONG
from shoalcast.forecast.examples import Examples
from shoalcast.forecast.features.currents import subjects_of, with_speed
from shoalcast.forecast.features.table import matrix
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.training import FEWEST_RECORDS
from shoalcast.research.study.design import PAPER_SET, Design
from shoalcast.research.study.feature_sets import earlier_values, feature_sets, feature_table, split_by_depth
from shoalcast.research.study.labels import check_classes, label

HINDSIGHT = NEVER - 1
"""An issue date on which every field is known."""


@dataclass(frozen=True)
class Dataset:
    design: Design
    grid: Grid
    sea: Bools
    examples: Examples
    left_out: int
    """Records on land, outside the region, or with no ocean field."""
    high: Bools
    """By a threshold from all the records."""
    sets: dict[str, list[str]]
    names: list[str]
    same_day: Floats
    """Features with the fishing day's own fields, as published."""
    day_before: Floats
    """Features as they were known the day before."""
    lagged: dict[str, Floats]
    """Each variable at each record's cell, shaped (records, lags)."""

    @classmethod
    def of(cls, ocean: Ocean, records: Records, design: Design) -> Self:
        sea = ocean.sea(HINDSIGHT)
        examples = Examples.of(records, ocean.grid, sea)
        _check_count(len(examples), len(records.current()))
        variables = Inputs.available(ocean, _in_hindsight(examples), PAPER_SET).changing
        surface, deep = split_by_depth(variables, design)
        ocean = with_speed(ocean)
        matched = np.isfinite([ocean.sample(name, _in_hindsight(examples)).value for name in surface])
        examples = examples[np.flatnonzero(matched.any(axis=0))]
        _check_count(len(examples), len(records.current()))
        high = label(examples.records, np.arange(len(examples)), design)
        check_classes(high)
        rows = _in_hindsight(examples)
        same_day, day_before = (
            feature_table(ocean, surface + deep, each, design) for each in (rows, examples.at_lead(1))
        )
        lagged = dict.fromkeys([*variables, *subjects_of(variables).values()])
        return cls(
            design,
            ocean.grid,
            sea,
            examples,
            len(records.current()) - len(examples),
            high,
            feature_sets(list(same_day), set(subjects_of(deep).values()), design),
            list(same_day),
            matrix(same_day),
            matrix(day_before),
            {name: earlier_values(ocean, name, rows, LONG) for name in lagged},
        )

    @property
    def days(self) -> Ints:
        return self.examples.records.day

    def columns(self, feature_set: str) -> list[int]:
        return [self.names.index(name) for name in self.sets[feature_set]]


def _in_hindsight(examples: Examples) -> Rows:
    return Rows(examples.cells, examples.records.day, np.full(len(examples), HINDSIGHT))


def _check_count(usable: int, offered: int) -> None:
    if usable < FEWEST_RECORDS:
        lost = f"Another {offered - usable} are not at sea in the region, or have no ocean field. " * (offered > usable)
        raise ShoalcastError(
            f"Too few records to study: {usable}, and {FEWEST_RECORDS} are needed. {lost}"
            "Import more logbooks, ingest their dates, or widen --from and --to."
        )
