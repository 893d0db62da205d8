"""The folds of the published protocol, and of the two strict ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Ints
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.grid import positions_km
from shoalcast.core.windows import LONG
from shoalcast.forecast.training import FEWEST_DAYS
from shoalcast.learners.folds import Fold, forward_folds, grouped_folds, space_time_folds, spatial_groups
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.design import FORWARD, PUBLISHED, SPACE_TIME
from shoalcast.research.study.labels import label

GROUPS = 24
BUFFER_KM = 50.0
FEWEST_OF_A_CLASS = 5
"""On each side of a strict fold."""


@dataclass(frozen=True)
class Split:
    protocol: str
    train: Ints
    test: Ints
    high: Bools
    """For all the records."""

    def has_of_each_class(self, to_learn: int, to_test: int) -> bool:
        sides = ((self.high[self.train], to_learn), (self.high[self.test], to_test))
        return all(min(high.sum(), (~high).sum()) >= fewest for high, fewest in sides)


@dataclass(frozen=True)
class Splits:
    all: list[Split]
    groups: Ints
    days: Ints
    buffer_km: float
    gap_days: int
    """Both shrink to a tenth of a small fishery's extent, or nothing would be left to train on."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        plan, days, centres = data.design.plan, data.days, data.grid.centres(data.examples.cells)
        groups, places = spatial_groups(*centres, GROUPS, seed=data.design.seed), positions_km(*centres)
        if (cells := len(np.unique(groups))) < plan.outer:
            raise ShoalcastError(
                f"The records lie in {cells} grid cells, too few for {plan.outer} spatial folds. "
                "Use a finer resolution, or import records from more places."
            )
        if (dates := len(np.unique(days))) < FEWEST_DAYS:
            raise ShoalcastError(
                f"The records fall on {dates} fishing day{'s' * (dates > 1)}, and the study needs {FEWEST_DAYS}. "
                "Import more logbooks, or widen --from and --to."
            )
        km, gap = min(BUFFER_KM, float(np.linalg.norm(np.ptp(places, axis=0))) / 10), min(LONG, int(np.ptp(days)) // 10)
        spatial = grouped_folds(groups, plan.outer)
        published = [Split(PUBLISHED, *fold, data.high) for fold in spatial]
        if not (published := [split for split in published if split.has_of_each_class(1, 1)]):
            raise ShoalcastError("No spatial fold has both high and low catches. Import records from more places.")
        strict = (
            Split(protocol, train, test, label(data.examples.records, train, data.design))
            for protocol, folds in (
                (SPACE_TIME, space_time_folds(places, days, spatial, plan.periods, km, gap)),
                (FORWARD, forward_folds(days, plan.forward, gap)),
            )
            for train, test in folds
        )
        usable = [split for split in strict if split.has_of_each_class(FEWEST_OF_A_CLASS, FEWEST_OF_A_CLASS)]
        return cls(published + usable, groups, days, km, gap)

    def of_protocol(self, protocol: str) -> dict[int, Split]:
        return {place: split for place, split in enumerate(self.all) if split.protocol == protocol}

    def inner(self, split: Split, count: int) -> list[Fold]:
        """Within the training records: spatial folds as published, or else their last third in time."""
        groups, days = self.groups[split.train], self.days[split.train]
        if split.protocol == PUBLISHED:
            return grouped_folds(groups, count) if (count := min(count, len(np.unique(groups)))) > 1 else []
        return forward_folds(days, 2, self.gap_days)[-1:] if np.ptp(days) > self.gap_days else []

    def alike(self, split: Split) -> Ints:
        """The groups that a learner must keep whole when it validates itself."""
        return self.groups[split.train] if split.protocol == PUBLISHED else self.days[split.train] // 7
