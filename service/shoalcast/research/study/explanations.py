"""Shapley values of held-out records under the published protocol, and their totals."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from shoalcast.core.arrays import Bools, Floats, Ints
from shoalcast.forecast.features.table import measure, subject
from shoalcast.learners.scores import CALLED_HIGH
from shoalcast.research.study.dataset import Dataset
from shoalcast.research.study.design import PAPER_SET, PUBLISHED
from shoalcast.research.study.feature_sets import SEASON
from shoalcast.research.study.fits import FitKey, Fits
from shoalcast.research.study.results import ShapShare
from shoalcast.research.study.splits import Splits


@dataclass(frozen=True)
class Explanation:
    learner: str
    feature_set: str
    names: list[str]
    records: Ints
    features: Floats
    high: Bools
    probability: Floats
    values: Floats
    base: Floats
    """With a record's values, it adds up to the probability or, for a booster, to its log-odds."""
    logistic: bool

    @classmethod
    def of(cls, learner: str, feature_set: str, data: Dataset, splits: Splits, fits: Fits) -> Self:
        folds = [(split, fits[FitKey(at, feature_set, learner)]) for at, split in splits.of_protocol(PUBLISHED).items()]
        records = np.concatenate([split.test[fit["explained"]] for split, fit in folds])
        chance = np.concatenate([fit["probability"][fit["explained"]] for _, fit in folds])
        values = np.vstack([fit["attributions"] for _, fit in folds])
        features, logistic = data.same_day[records][:, data.columns(feature_set)], bool(folds[0][1]["logistic"])
        about = learner, feature_set, data.sets[feature_set], records, features, data.high[records]
        return cls(*about, chance, values[:, :-1], values[:, -1], logistic)

    def cases(self) -> dict[str, int | None]:
        """The most confident record of each outcome, if there is one."""
        called, confidence = self.probability >= CALLED_HIGH, np.abs(self.probability - CALLED_HIGH)
        outcomes = {
            "Hit: high catch": called & self.high,
            "Hit: low catch": ~called & ~self.high,
            "Miss: high catch called low": ~called & self.high,
            "Miss: low catch called high": called & ~self.high,
        }
        return {
            name: int(np.where(met, confidence, -1).argmax()) if met.any() else None for name, met in outcomes.items()
        }

    def shares(self, group_of: Callable[[str], str]) -> dict[str, float]:
        """A group's values are summed within each record first, so that copies which cancel earn nothing."""
        groups = np.array([group_of(name) for name in self.names])
        sizes = {str(each): np.abs(self.values[:, groups == each].sum(axis=1)).mean() for each in dict.fromkeys(groups)}
        return {name: float(size / (sum(sizes.values()) or 1)) for name, size in sizes.items()}


def time_scale(name: str) -> str:
    return SEASON if subject(name) == SEASON else {"value": "day"}.get(measure(name), measure(name))


def totals(explanations: Iterable[Explanation], heading: str, group_of: Callable[[str], str]) -> list[ShapShare]:
    """Each group's share for each set and learner, with the largest mean first."""
    shares: dict[tuple[str, str], dict[str, float]] = {}
    for each in explanations:
        for group, share in each.shares(group_of).items():
            shares.setdefault((each.feature_set, group), {})[each.learner] = share
    means = {key: float(np.mean(list(of_learners.values()))) for key, of_learners in shares.items()}
    order = sorted(shares, key=lambda key: (key[0], -means[key]))
    return [{"set": name, heading: group, "mean": means[name, group], **shares[name, group]} for name, group in order]


def ranking(by_variable: list[ShapShare]) -> list[str]:
    return [str(row["variable"]) for row in by_variable if row["set"] == PAPER_SET and row["variable"] != SEASON]
