"""Which of the paper's conclusions hold here. The rule is fixed beforehand, and the measure is AUC."""

from collections.abc import Iterator

from shoalcast.study.design import PAPER_LEARNER, PROTOCOLS, STRICT, Row
from shoalcast.study.evaluation import ALL_LEARNERS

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
        closest = {
            protocol: min((row for row in compared if row["protocol"] == protocol), key=_size, default={})
            for protocol in PROTOCOLS
        }
        figures = {protocol: row.get("difference") for protocol, row in closest.items()}
        rows.append({"claim": claim, "verdict": verdict(compared), **figures})
    return rows


def verdict(compared: list[Row]) -> str:
    """Survives if every 95% interval lies above zero in both strict tests. Reversed if one lies below in both."""
    tests = [[row for row in compared if row["protocol"] == protocol] for protocol in STRICT]
    if not all(rows and all(row["difference_low"] is not None for row in rows) for rows in tests):
        return UNTESTED
    if all(row["difference_low"] > 0 for rows in tests for row in rows):
        return SURVIVES
    losses = [{row["second"] for row in rows if row["difference_high"] < 0} for rows in tests]
    return REVERSED if set.intersection(*losses) else UNCONFIRMED


def _claims(differences: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    def between(first: str, second: str) -> list[Row]:
        return [
            row for row in differences if (row["first"], row["second"], row["over"]) == (first, second, ALL_LEARNERS)
        ]

    def of_kind(kind: str) -> list[Row]:
        return [row for row in differences if row["kind"] == kind]

    yield "better_than_chance", [row for row in of_kind("baselines") if row["second"] == "base_rate"]
    yield from ((claim, between(*pair)) for claim, pair in SET_CLAIMS.items())
    yield "deep_forest_is_best", [row for row in of_kind("learners") if row["first"] == PAPER_LEARNER]
    yield "beats_baselines", of_kind("baselines")
    yield "ranks_within_a_day", of_kind("days")
    further = {row["first"]: row["second"] for row in of_kind("sets") if " " in row["first"]}
    yield from ((f"{first} beats {second}", between(first, second)) for first, second in further.items())


def _size(row: Row) -> float:
    return row["difference"] or 0.0
