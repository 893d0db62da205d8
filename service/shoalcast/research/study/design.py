"""What a study compares, and how thoroughly."""

from dataclasses import dataclass
from typing import Any

from shoalcast.core.errors import ShoalcastError
from shoalcast.core.windows import LONG, SHORT

PUBLISHED, SPACE_TIME, FORWARD = PROTOCOLS = ("published", "space_time", "forward")
STRICT = (SPACE_TIME, FORWARD)
PAPER_LEARNER, PAPER_SET = "deep_forest", "E2"
"""The paper's choice. Naming it beforehand keeps the luckiest of twenty models out of the comparison with baselines."""
LONGEST_WINDOW, MOST_WINDOWS = 120, 8

GRIDS: dict[str, dict[str, tuple[Any, ...]]] = {
    "deep_forest": {"layers": (2, 4), "trees": (50, 100), "depth": (6, 10), "min_leaf": (5, 20)},
    "random_forest": {"trees": (50, 100, 200), "depth": (None, 10), "min_leaf": (3, 10, 30)},
    "xgboost": {"trees": (50, 100, 200), "depth": (3, 5, 7), "rate": (0.03, 0.1), "bins": (63,)},
    "lightgbm": {"trees": (50, 100, 200), "leaves": (7, 15, 31), "rate": (0.03, 0.1), "bins": (63,)},
    "catboost": {"trees": (50, 100, 200), "depth": (4, 6), "rate": (0.03, 0.1), "l2": (3, 10)},
}
"""The paper lists only its winners. Each grid holds them, and simpler models that suit smaller logbooks."""


@dataclass(frozen=True)
class Plan:
    outer: int
    inner: int
    candidates: int
    periods: int
    forward: int
    explained: int
    """Held-out records in each outer fold."""


FULL = Plan(outer=6, inner=5, candidates=10, periods=3, forward=5, explained=60)
QUICK = Plan(outer=3, inner=2, candidates=2, periods=2, forward=3, explained=60)


@dataclass(frozen=True)
class Design:
    plan: Plan = FULL
    quantile: float = 0.5
    """Of the positive catches, unless there is a `threshold`."""
    threshold: float | None = None
    yearly_threshold: bool = False
    per_effort: bool = False
    by_vessel: bool = False
    windows: tuple[int, ...] = ()
    deep_variables: tuple[str, ...] = ()
    """The region's subsurface fields."""
    subsurface: bool = False
    leave_one_out: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.quantile < 1:
            raise ShoalcastError(f"The quantile is {self.quantile}. Give one between 0 and 1, such as 0.5.")
        if len(self.windows) > MOST_WINDOWS or not all(2 <= days <= LONGEST_WINDOW for days in self.windows):
            raise ShoalcastError(f"Give at most {MOST_WINDOWS} windows, each of 2 to {LONGEST_WINDOW} days.")
        if {SHORT, LONG} & set(self.windows):
            raise ShoalcastError(f"Windows of {SHORT} and {LONG} days are always studied. Give --window another.")
