"""Which of the paper's conclusions hold here. The rule is fixed beforehand, and the measure is AUC."""

from collections.abc import Iterator

from shoalcast.research.study.design import PAPER_LEARNER, PROTOCOLS, STRICT
from shoalcast.research.study.evaluation import ALL_LEARNERS
from shoalcast.research.study.results import Difference, Verdict, where

SURVIVES, REVERSED, UNCONFIRMED, UNTESTED = "survives", "reversed", "not confirmed", "not tested"
SET_CLAIMS = {
    "rolling_means_help": ("E2", "E1"),
    "week_helps": ("E3", "E1"),
    "month_helps": ("E4", "E1"),
    "week_beats_month": ("E3", "E4"),
    "both_beat_week": ("E2", "E3"),
}


def verdicts(differences: list[Difference]) -> list[Verdict]:
    return [
        Verdict(claim, verdict(compared), **{name: _closest(where(compared, protocol=name)) for name in PROTOCOLS})
        for claim, compared in _claims(differences)
    ]


def verdict(compared: list[Difference]) -> str:
    """Survives if every 95% interval lies above zero in both strict tests. Reversed if one lies below in both."""
    tests = [where(compared, protocol=protocol) for protocol in STRICT]
    if not all(rows and all(row.difference_low is not None for row in rows) for rows in tests):
        return UNTESTED
    if all((row.difference_low or 0) > 0 for rows in tests for row in rows):
        return SURVIVES
    losses = [{row.second for row in rows if (row.difference_high or 0) < 0} for rows in tests]
    return REVERSED if set.intersection(*losses) else UNCONFIRMED


def _claims(differences: list[Difference]) -> Iterator[tuple[str, list[Difference]]]:
    def between(first: str, second: str) -> list[Difference]:
        return where(differences, first=first, second=second, over=ALL_LEARNERS)

    yield "better_than_chance", where(differences, kind="baselines", second="base_rate")
    yield from ((claim, between(*pair)) for claim, pair in SET_CLAIMS.items())
    yield "deep_forest_is_best", where(differences, kind="learners", first=PAPER_LEARNER)
    yield "beats_baselines", where(differences, kind="baselines")
    yield "ranks_within_a_day", where(differences, kind="days")
    further = {row.first: row.second for row in where(differences, kind="sets") if " " in row.first}
    yield from ((f"{first} beats {second}", between(first, second)) for first, second in further.items())


def _closest(compared: list[Difference]) -> float | None:
    """A claim's figure is that of the comparison which comes nearest to refuting it."""
    return min((row.difference for row in compared), key=lambda difference: difference or 0.0, default=None)
