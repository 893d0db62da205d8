"""The track record as operators see it. It moves in batches, so that the change in it gives away no single haul."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, select

from shoalcast.monitoring.findings import Subject, joined_record
from shoalcast.monitoring.results import TrackRecord
from shoalcast.monitoring.tables import findings
from shoalcast.monitoring.track_record.figures import MAIN_LEAD, hides_a_vessel, in_open_water
from shoalcast.monitoring.track_record.pairs import FORMAT, Pairs

_SUBJECTS = {False: "pooled issued", True: "pooled hindcasts"}


def release_if_pooled(
    connection: Connection, fishery: str, hindcast: bool, pairs: Pairs, parts: Mapping[Subject, Any]
) -> None:
    """Shows `parts`, if the records that have come or gone since the last release hide a vessel among them."""
    mine = (findings.c.fishery == fishery, findings.c.subject == _SUBJECTS[hindcast])
    shown, tally = connection.scalar(select(findings.c.mark).where(*mine)), _tally(pairs)
    if not (shown and shown["day"] and tally["day"]) or _differ_enough(shown, tally) or _only_rescored(shown, tally):
        connection.execute(findings.delete().where(*mine))
        row = {"fishery": fishery, "subject": _SUBJECTS[hindcast], "mark": {"format": FORMAT, **tally}, "result": parts}
        connection.execute(findings.insert().values(row))


def read_pooled(connection: Connection, fishery: str) -> TrackRecord:
    query = select(findings.c.result).where(findings.c.fishery == fishery, findings.c.subject.in_(_SUBJECTS.values()))
    released = {name: part for result in connection.scalars(query) for name, part in result.items()}
    return joined_record(fishery, released)


def _tally(pairs: Pairs) -> dict[str, Counter[str]]:
    """The high and the low catches of each day, and of each named vessel."""
    main = in_open_water(pairs[pairs["lead"] == MAIN_LEAD])
    groups = {"day": main, "vessel": main[main["vessel"] != 0]}
    return {
        by: Counter(f"{key} {high:d}" for key, high in group[[by, "high"]].tolist()) for by, group in groups.items()
    }


def _only_rescored(before: Mapping[str, Any], now: Mapping[str, Counter[str]]) -> bool:
    """An upgrade's new figures for the same records give no haul away."""
    return before.get("format") != FORMAT and all(before[by] == now[by] for by in now)


def _differ_enough(before: Mapping[str, Mapping[str, int]], now: Mapping[str, Counter[str]]) -> bool:
    came, gone = (
        {by: Counter(one[by]) - Counter(other[by]) for by in now} for one, other in ((now, before), (before, now))
    )
    touched = {by: len({key.split()[0] for key in came[by] + gone[by]}) for by in now}
    return hides_a_vessel(max(came["day"].total(), gone["day"].total()), touched["vessel"], touched["day"])
