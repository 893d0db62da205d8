"""Scores of every model and baseline under one protocol, and paired differences between them."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.known_ocean import Rows
from shoalcast.core.times import to_date
from shoalcast.forecast.baselines import Climatology, recent_catches
from shoalcast.learners import scores
from shoalcast.learners.paired_bootstrap import PairedBootstrap, estimate
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.design import FORWARD, GRIDS, PAPER_LEARNER, PAPER_SET
from shoalcast.research.study.fits import FitKey, Fits, candidates_of
from shoalcast.research.study.results import ChosenParameters, Difference, FoldScore, FoldSize, Score
from shoalcast.research.study.splits import Split, Splits

METRICS = {
    "auc": scores.auc,
    "f1": scores.f1,
    "precision": scores.precision,
    "recall": scores.recall,
    "pr_auc": scores.pr_auc,
}
BASELINE = "baseline"
"""Stands where a learner has its feature set."""
ALL_LEARNERS = "all learners"
WITHIN_DAY, CHANCE = "within a day", "chance"

Name = tuple[str, str]


class Evaluation:
    def __init__(self, protocol: str, data: Dataset, splits: Splits, fits: Fits) -> None:
        self._protocol, self._data, self._fits = protocol, data, fits
        self._splits = splits.of_protocol(protocol)
        folds = list(self._splits.values())
        self._forecasts: dict[Name, list[Floats]] = {
            (learner, name): [fits[FitKey(place, name, learner)]["probability"] for place in self._splits]
            for learner in GRIDS
            for name in data.sets
        }
        for split in folds:
            for name, chance in _baselines(data, split).items():
                self._forecasts.setdefault((name, BASELINE), []).append(chance)
        self._highs = [split.high[split.test] for split in folds]
        days = np.concatenate([data.days[split.test] for split in folds])
        fold = np.repeat(np.arange(len(folds)), [len(split.test) for split in folds])
        bootstrap = PairedBootstrap(np.concatenate(self._highs), days, fold, data.design.seed)
        joined = {name: np.concatenate(parts) for name, parts in self._forecasts.items()}
        self._auc = {name: bootstrap.auc(chance) for name, chance in joined.items()}
        self._within_day = {name: bootstrap.auc_within_day(chance) for name, chance in joined.items()}

    def folds(self) -> Iterator[FoldSize]:
        for number, split in enumerate(self._splits.values(), 1):
            days, train, test = self._data.days[split.test], split.high[split.train], split.high[split.test]
            span = str(to_date(days.min())), str(to_date(days.max()))
            yield FoldSize(
                self._protocol, number, *span, len(train), len(test), float(train.mean()), float(test.mean())
            )

    def fold_scores(self, names: Iterable[Name] | None = None) -> Iterator[FoldScore]:
        for name in names or self._forecasts:
            for number, pair in enumerate(zip(self._highs, self._forecasts[name], strict=True), 1):
                yield FoldScore(self._protocol, name[0], name[1], number, *(score(*pair) for score in METRICS.values()))

    def scores(self) -> Iterator[Score]:
        """The paper's five are means over the folds."""
        high, base_rate = np.concatenate(self._highs), np.concatenate(self._forecasts["base_rate", BASELINE])
        for name, parts in self._forecasts.items():
            folds, chance = list(self.fold_scores([name])), np.concatenate(parts)
            yield Score(
                self._protocol,
                *name,
                *estimate(self._auc[name]),
                _mean(row.f1 for row in folds),
                _mean(row.precision for row in folds),
                _mean(row.recall for row in folds),
                _mean(row.pr_auc for row in folds),
                *estimate(self._within_day[name]),
                brier_skill=scores.brier_skill(high, chance, base_rate),
                ece=scores.ece(high, chance),
            )

    def differences(self) -> Iterator[Difference]:
        for kind, first, second, over, draws in self._contrasts():
            yield Difference(self._protocol, kind, first, second, over, *estimate(draws))

    def parameters(self) -> Iterator[ChosenParameters]:
        for key, fit in self._fits.items():
            if key.split in self._splits:
                chosen = candidates_of(key.learner, self._data.design)[int(fit["chosen"])]
                fold, inner = list(self._splits).index(key.split) + 1, float(fit["inner_auc"].max())
                listed = ", ".join(f"{name} {value or 'unlimited'}" for name, value in chosen.items())
                inner_auc = None if np.isnan(inner) else inner
                yield ChosenParameters(self._protocol, key.learner, key.feature_set, fold, inner_auc, listed)

    def _contrasts(self) -> Iterator[tuple[str, str, str, str, Floats]]:
        auc, ours = self._auc, (PAPER_LEARNER, PAPER_SET)
        for first, second in set_pairs(self._data.sets):
            each = {learner: auc[learner, first] - auc[learner, second] for learner in GRIDS}
            yield "sets", first, second, ALL_LEARNERS, np.mean(list(each.values()), axis=0)
            yield from (("sets", first, second, learner, draws) for learner, draws in each.items())
        for first, second in combinations(GRIDS, 2):
            yield "learners", first, second, PAPER_SET, auc[first, PAPER_SET] - auc[second, PAPER_SET]
        for name, kind in auc:
            if kind == BASELINE:
                yield "baselines", PAPER_LEARNER, name, PAPER_SET, auc[ours] - auc[name, kind]
        yield "days", WITHIN_DAY, CHANCE, PAPER_SET, self._within_day[ours] - 0.5


def set_pairs(sets: Iterable[str]) -> list[tuple[str, str]]:
    """The paper's sets with each other, and each further set with the one that it was made from."""
    pairs = [("E2", "E1"), ("E3", "E1"), ("E4", "E1"), ("E3", "E4"), ("E2", "E3"), ("E2", "E4")]
    return pairs + [(name, name.split()[0]) for name in sets if " " in name]


def _baselines(data: Dataset, split: Split) -> dict[str, Floats]:
    cells, days, high = data.examples.cells[split.train], data.days[split.train], split.high[split.train]
    rows = data.examples[split.test].at_lead(1)
    by_cell, by_month = (Climatology.fit(data.grid, where, days, high) for where in (cells, 0 * cells))
    chances = {
        "base_rate": np.full(len(rows), by_cell.base_rate),
        "month_only": by_month.predict(data.grid, Rows(0 * rows.cell, rows.valid, rows.issue)),
        "climatology": by_cell.predict(data.grid, rows),
    }
    if split.protocol == FORWARD:
        records = data.examples.records
        chances["recent_catches"] = recent_catches(data.grid, records, split.high, rows, by_cell.base_rate)
    return chances


def _mean(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return float(np.mean(defined)) if defined else None
