"""Which of the paper's conclusions hold here. The rule is fixed beforehand, and the measure is AUC."""

from collections.abc import Iterator

from shoalcast.study.design import PAPER_LEARNER, PROTOCOLS, STRICT
from shoalcast.study.evaluation import ALL_LEARNERS
from shoalcast.study.tables import Row, where

SURVIVES, REVERSED, UNCONFIRMED, UNTESTED = "survives", "reversed", "not confirmed", "not tested"
SET_CLAIMS = {
    "rolling_means_help": ("E2", "E1"),
    "week_helps": ("E3", "E1"),
    "month_helps": ("E4", "E1"),
    "week_beats_month": ("E3", "E4"),
    "both_beat_week": ("E2", "E3"),
}


def verdicts(differences: list[Row]) -> list[Row]:
    """A claim's figure under each protocol is that of its closest comparison."""
    rows = []
    for claim, compared in _claims(differences):
        closest = {protocol: min(where(compared, protocol=protocol), key=_size, default={}) for protocol in PROTOCOLS}
        figures = {protocol: row.get("difference") for protocol, row in closest.items()}
        rows.append({"claim": claim, "verdict": verdict(compared), **figures})
    return rows


def verdict(compared: list[Row]) -> str:
    """Survives if every 95% interval lies above zero in both strict tests. Reversed if one lies below in both."""
    tests = [where(compared, protocol=protocol) for protocol in STRICT]
    if not all(rows and all(row["difference_low"] is not None for row in rows) for rows in tests):
        return UNTESTED
    if all(row["difference_low"] > 0 for rows in tests for row in rows):
        return SURVIVES
    losses = [{row["second"] for row in rows if row["difference_high"] < 0} for rows in tests]
    return REVERSED if set.intersection(*losses) else UNCONFIRMED


def _claims(differences: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    def between(first: str, second: str) -> list[Row]:
        return where(differences, first=first, second=second, over=ALL_LEARNERS)

    yield "better_than_chance", where(differences, kind="baselines", second="base_rate")
    yield from ((claim, between(*pair)) for claim, pair in SET_CLAIMS.items())
    yield "deep_forest_is_best", where(differences, kind="learners", first=PAPER_LEARNER)
    yield "beats_baselines", where(differences, kind="baselines")
    yield "ranks_within_a_day", where(differences, kind="days")
    further = {row["first"]: row["second"] for row in where(differences, kind="sets") if " " in row["first"]}
    yield from ((f"{first} beats {second}", between(first, second)) for first, second in further.items())


def _size(row: Row) -> float:
    return row["difference"] or 0.0
