"""Which records count as high catches."""

import numpy as np

from shoalcast.core.arrays import Bools, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.records import Records
from shoalcast.core.times import year_of
from shoalcast.forecast.target import Target
from shoalcast.forecast.training import FEWEST_OF_A_CLASS
from shoalcast.research.study.design import Design


def fit_target(records: Records, design: Design) -> Target:
    how = {"per_effort": design.per_effort, "by_vessel": design.by_vessel}
    return Target.fit(records, quantile=design.quantile, threshold=design.threshold, **how)


def label(records: Records, train: Ints, design: Design) -> Bools:
    """Which of all the records are high, by a threshold from the `train` ones. Each year may have its own instead."""
    if design.per_effort and not (records.effort > 0).any():
        raise ShoalcastError("No record gives effort. Import with --effort-column, or leave out --per-effort.")
    high, years = np.zeros(len(records), bool), year_of(records.day)
    everything = np.ones(len(records), bool)
    parts = [(years == year,) * 2 for year in np.unique(years)] if design.yearly_threshold else [(train, everything)]
    for source, labelled in parts:
        if (basis := records[source]).catch.any() and (not design.per_effort or (basis.effort > 0).any()):
            high[labelled] = fit_target(basis, design).is_high(records[labelled])
        elif design.yearly_threshold and basis.catch.any():
            year = years[source][0]
            raise ShoalcastError(f"No record of {year} gives effort. Leave that year out with --from or --to.")
    return high


def check_classes(high: Bools) -> None:
    if min(high.sum(), (~high).sum()) < FEWEST_OF_A_CLASS:
        raise ShoalcastError(
            f"{high.sum()} of {len(high)} records are high catches, and the study needs {FEWEST_OF_A_CLASS} high and "
            f"{FEWEST_OF_A_CLASS} low. Check the catch column, choose another --quantile, or import more logbooks."
        )
