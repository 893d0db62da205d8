"""A fishery's records, their labels and their feature sets."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import Grid
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.records import Records
from shoalcast.core.times import NEVER, year_of
from shoalcast.core.windows import LONG, MIN_COVERAGE
from shoalcast.features.currents import subjects_of, with_speed
from shoalcast.features.paper import FEATURE_SETS, paper_features
from shoalcast.features.table import Table, matrix, measure, subject
from shoalcast.forecast.examples import Examples
from shoalcast.forecast.inputs import Inputs
from shoalcast.forecast.target import Target
from shoalcast.forecast.training import FEWEST_OF_A_CLASS, FEWEST_RECORDS
from shoalcast.study.design import PAPER_SET, Design

HINDSIGHT = NEVER - 1
"""An issue date on which every field is known."""
SEASON = "season"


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
        surface, deep = _split_by_depth(variables, design)
        ocean = with_speed(ocean)
        matched = np.isfinite([ocean.sample(name, _in_hindsight(examples)).value for name in surface])
        examples = examples[np.flatnonzero(matched.any(axis=0))]
        _check_count(len(examples), len(records.current()))
        high = label(examples.records, np.arange(len(examples)), design)
        _check_classes(high)
        rows = _in_hindsight(examples)
        same_day, day_before = (_features(ocean, surface + deep, each, design) for each in (rows, examples.at_lead(1)))
        lagged = dict.fromkeys([*variables, *subjects_of(variables).values()])
        return cls(
            design,
            ocean.grid,
            sea,
            examples,
            len(records.current()) - len(examples),
            high,
            _sets(list(same_day), set(subjects_of(deep).values()), design),
            list(same_day),
            matrix(same_day),
            matrix(day_before),
            {name: _earlier(ocean, name, rows, LONG) for name in lagged},
        )

    @property
    def days(self) -> Ints:
        return self.examples.records.day

    def columns(self, feature_set: str) -> list[int]:
        return [self.names.index(name) for name in self.sets[feature_set]]


def fit_target(records: Records, design: Design) -> Target:
    how = {"per_effort": design.per_effort, "by_vessel": design.by_vessel}
    return Target.fit(records, quantile=design.quantile, threshold=design.threshold, **how)


def label(records: Records, train: Ints, design: Design) -> Bools:
    """Which of all the records are high, by a threshold from the `train` ones. Each year may have its own instead."""
    if design.per_effort and not (records.effort > 0).any():
        raise ShoalcastError("No record gives effort. Import with --effort-column, or leave out --per-effort.")
    high, years = np.zeros(len(records), bool), year_of(records.day)
    parts = (
        [(years == year,) * 2 for year in np.unique(years)] if design.yearly_threshold else [(train, years >= -NEVER)]
    )
    for source, labelled in parts:
        if (basis := records[source]).catch.any() and (not design.per_effort or (basis.effort > 0).any()):
            high[labelled] = fit_target(basis, design).is_high(records[labelled])
        elif design.yearly_threshold and basis.catch.any():
            year = years[source][0]
            raise ShoalcastError(f"No record of {year} gives effort. Leave that year out with --from or --to.")
    return high


def _in_hindsight(examples: Examples) -> Rows:
    return Rows(examples.cells, examples.records.day, np.full(len(examples), HINDSIGHT))


def _split_by_depth(variables: tuple[str, ...], design: Design) -> tuple[list[str], list[str]]:
    """The paper's sets are of the surface, unless the region has nothing else."""
    surface = [name for name in variables if name not in design.deep_variables] or list(variables)
    deep = [name for name in variables if name not in surface]
    if design.subsurface and not deep:
        raise ShoalcastError(
            "--subsurface needs both a surface variable and one with `depths = [top, bottom]`. "
            "Add it to the region and ingest it."
        )
    return surface, deep if design.subsurface else []


def _features(ocean: Ocean, variables: list[str], rows: Rows, design: Design) -> Table:
    table = paper_features(ocean, variables, rows, PAPER_SET)
    for name in dict.fromkeys(subjects_of(variables).values()) if design.windows else ():
        past = _earlier(ocean, name, rows, max(design.windows))[:, 1:]
        for days in design.windows:
            known = np.isfinite(past[:, :days]).sum(axis=1)
            enough = np.where(known >= MIN_COVERAGE * days, known, np.nan)
            table[f"{name}:mean_{days}d"] = np.nansum(past[:, :days], axis=1, dtype=np.float64) / enough
    return table


def _earlier(ocean: Ocean, variable: str, rows: Rows, days: int) -> Floats:
    """The value on each row's day and on each of the calendar days before it. Equal questions are asked once."""
    issues, issue = np.unique(rows.issue, return_inverse=True)
    first, size = int(rows.valid.min()) - days, ocean.grid.size
    span = int(rows.valid.max()) - first + 1
    keys = (issue * size + rows.cell)[:, None] * span + rows.valid[:, None] - first - np.arange(days + 1)
    asked, where = np.unique(keys, return_inverse=True)
    answers = ocean.sample(variable, Rows(asked // span % size, asked % span + first, issues[asked // span // size]))
    return answers.value[where.reshape(keys.shape)]


def _sets(names: list[str], deep: set[str], design: Design) -> dict[str, list[str]]:
    def having(measures: tuple[str, ...], without: set[str]) -> list[str]:
        wanted = (name for name in names if measure(name) in measures or subject(name) == SEASON)
        return [name for name in wanted if subject(name) not in without]

    sets = {name: having(measures, deep) for name, measures in FEATURE_SETS.items()}
    sets |= {f"E1 + {days} days": having(("value", f"mean_{days}d"), deep) for days in design.windows}
    if design.subsurface:
        sets[f"{PAPER_SET} + subsurface"] = having(FEATURE_SETS[PAPER_SET], set())
    for lost in dict.fromkeys(map(subject, sets[PAPER_SET])) if design.leave_one_out else ():
        sets[f"{PAPER_SET} without {lost}"] = having(FEATURE_SETS[PAPER_SET], deep | {lost})
    return sets


def _check_count(usable: int, offered: int) -> None:
    if usable < FEWEST_RECORDS:
        lost = f"Another {offered - usable} are not at sea in the region, or have no ocean field. " * (offered > usable)
        raise ShoalcastError(
            f"Too few records to study: {usable}, and {FEWEST_RECORDS} are needed. {lost}"
            "Import more logbooks, ingest their dates, or widen --from and --to."
        )


def _check_classes(high: Bools) -> None:
    if min(high.sum(), (~high).sum()) < FEWEST_OF_A_CLASS:
        raise ShoalcastError(
            f"{high.sum()} of {len(high)} records are high catches, and the study needs {FEWEST_OF_A_CLASS} high and "
            f"{FEWEST_OF_A_CLASS} low. Check the catch column, choose another --quantile, or import more logbooks."
        )
