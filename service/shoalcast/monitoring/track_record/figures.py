"""The track record's figures. They are shown to the whole fleet, so no group is small enough to place a vessel."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from shoalcast.advice.reasons import FEWEST_VESSELS
from shoalcast.core.times import LEADS, NEVER, to_date
from shoalcast.learners.scores import BINS, Bin, reliability, rounded_intervals, summary
from shoalcast.learners.worth import Scored, Worth
from shoalcast.learners.worth_words import worth_summary
from shoalcast.monitoring.findings import Trouble
from shoalcast.monitoring.results import (
    DECIMALS,
    Effort,
    Group,
    KeyedConcern,
    KeyedRecent,
    OfLead,
    OfMonth,
    OfVersion,
    Record,
    rounded,
)
from shoalcast.monitoring.track_record.pairs import BASELINES, NEAR, OURS, Pairs

MAIN_LEAD = 1
SCORES = ("brier_skill", "auc", "lift", "brier", "ece")
_FEWEST_RECORDS, _FEWEST_IN_A_BIN, _FEWEST_DAYS = 20, 10, 10
_RESAMPLES = 200
_RECENT_DAYS, _RECENT_RECORDS = 60, 100
_KEPT_SKILL = 0.5


def track_record(
    pairs: Pairs, earlier: Record | None = None, changed: int = -NEVER, *, simulated: bool = False
) -> Record | None:
    """Apart from `by_lead`, everything is at the main lead, so that a record counts once.

    Months and versions whose pairs all lie before the day `changed` are taken from the `earlier` record.
    """
    if not len(pairs):
        return None
    main = pairs[pairs["lead"] == MAIN_LEAD]
    months = main["day"].astype("datetime64[D]").astype("datetime64[M]").astype("U7")
    own = _is_one_partys(pairs)
    earlier = earlier if earlier and earlier.own_logbook == own else None
    overall = _group(main, own, baseline_intervals=True)
    months_held = {group.month: group for group in earlier.by_month} if earlier else {}
    versions_held = {group.version: group for group in earlier.by_version} if earlier else {}
    return Record(
        start=to_date(pairs["day"].min()),
        end=to_date(pairs["day"].max()),
        simulated=simulated,
        lead=MAIN_LEAD,
        own_logbook=own,
        overall=overall,
        by_lead=[
            OfLead(lead=lead, **dict(overall if lead == MAIN_LEAD else _group(pairs[pairs["lead"] == lead], own)))
            for lead in LEADS
        ],
        by_month=[OfMonth(**group) for group in _by("month", months, main, own, months_held, changed)],
        by_version=[OfVersion(**group) for group in _by("version", main["version"], main, own, versions_held, changed)],
    )


def with_summary(record: Record, per: str, *, hindcast: bool) -> Record:
    if (overall := record.overall).baselines is None:
        return record
    caveats = ["in hindcasts"] if hindcast else []
    said = worth_summary(overall.ours, overall.baselines, per, simulated=record.simulated, caveats=caveats)
    return record.model_copy(update={"summary": said})


def _by(
    key: str, values: np.ndarray, pairs: Pairs, own: bool, held: Mapping[Any, Group], changed: int
) -> Iterator[dict[str, Any]]:
    names, place = np.unique(values, return_inverse=True)
    days, is_open = pairs["day"].copy(), np.isfinite(pairs["probability"])
    for number, name in enumerate(names.tolist()):
        mine, group = place == number, held.get(name)
        if not (group and days[mine].max() < changed and group.records == (mine & is_open).sum()):
            group = _group(pairs[mine], own)
        yield dict(group) | {key: name}


def _group(pairs: Pairs, own: bool, *, baseline_intervals: bool = False) -> Group:
    scored = in_open_water(pairs)
    if not _may_show(scored):
        return Group(records=len(scored), withheld=True)
    scores = _scorer(scored, own)
    # A baseline that had nothing to say of some of the records cannot be compared with the rest.
    baselines = [name for name in BASELINES if np.isfinite(scored[name]).all()]
    return Group(
        records=len(scored),
        withheld=False,
        **dict(scores(OURS, True)),
        baselines={name: scores(name, baseline_intervals) for name in baselines},
        reliability=_reliability(scored),
        effort=_effort(pairs),
    )


def in_open_water(pairs: Pairs) -> Pairs:
    return pairs[np.isfinite(pairs["probability"])]


def _vessels(pairs: Pairs) -> int:
    return len(np.unique(pairs["vessel"][pairs["vessel"] != 0]))


def _is_one_partys(pairs: Pairs) -> bool:
    return _vessels(pairs) <= 1


def _places_a_vessel(pairs: Pairs) -> bool:
    """Grounds are places, so how near them one or two named vessels fished is telling, however many days it covers."""
    return 0 < _vessels(pairs) < FEWEST_VESSELS


def hides_a_vessel(records: int, vessels: int, days: int, fewest: int = _FEWEST_RECORDS) -> bool:
    """Among other vessels, or among so many days' maps that a figure points to no cell."""
    return records >= fewest and (vessels >= FEWEST_VESSELS or days >= _FEWEST_DAYS)


def _may_show(pairs: Pairs, fewest: int = _FEWEST_RECORDS) -> bool:
    return hides_a_vessel(len(pairs), _vessels(pairs), len(np.unique(pairs["day"])), fewest)


def _scorer(pairs: Pairs, own: bool) -> Callable[[str, bool], Scored]:
    """Of a forecast's column, and whether the scores other than gain and hit rate get their costlier intervals."""
    worth = Worth(pairs["day"], pairs["amount"], pairs["high"], resamples=_RESAMPLES)
    show_hits = own or not _places_a_vessel(pairs[pairs["high"]])

    def scores_of(forecast: str, every_interval: bool) -> Scored:
        outcomes = pairs["high"], pairs[forecast], pairs["day"], pairs["base_rate"]
        value = worth.of(pairs[forecast], pairs[NEAR[forecast]] if show_hits else None)
        others = rounded_intervals(*outcomes, DECIMALS, _RESAMPLES) if every_interval else {}
        scores, spans = value.scores | summary(*outcomes, SCORES), value.intervals | others
        ends = {name: (rounded(span[0]), rounded(span[1])) for name, span in spans.items() if span}
        return Scored(
            scores={name: rounded(score) for name, score in scores.items()},
            intervals={name: ends.get(name) for name in scores},
        )

    return scores_of


def _reliability(pairs: Pairs) -> list[Bin]:
    place = (pairs["probability"] * BINS).clip(0, BINS - 1).astype(int)
    return [
        entry.model_copy(update={"forecast": rounded(entry.forecast), "observed": rounded(entry.observed)})
        for number, entry in enumerate(reliability(pairs["high"], pairs["probability"]))
        if _may_show(pairs[place == number], _FEWEST_IN_A_BIN)
    ]


def _effort(pairs: Pairs) -> Effort | None:
    if _places_a_vessel(pairs):
        return None
    logged = pairs["effort"] > 0
    by_effort = logged.mean() >= 0.5
    weight = np.where(logged, pairs["effort"], np.median(pairs["effort"][logged])) if by_effort else None
    inside, outside = pairs[pairs["inside"]], pairs[~pairs["inside"]]
    return Effort(
        counted_in="effort" if by_effort else "hauls",
        inside_grounds=rounded(np.average(pairs["inside"], weights=weight)),
        sea_in_grounds=rounded(np.average(pairs["area"], weights=weight)),
        high_inside=rounded(inside["high"].mean()) if _may_show(inside) else None,
        high_outside=rounded(outside["high"].mean()) if _may_show(outside) else None,
    )


def recent_skill(fishery: str, pairs: Pairs, expected: float | None, earlier: KeyedRecent | None) -> KeyedRecent | None:
    """Skill is lost when its whole interval is under half of `expected`, and regained when the score itself is over."""
    own, pairs = _is_one_partys(pairs), in_open_water(pairs[pairs["lead"] == MAIN_LEAD])
    if len(pairs) >= _RECENT_RECORDS:
        days = np.sort(pairs["day"])
        pairs = pairs[pairs["day"] >= min(days[-1] - _RECENT_DAYS + 1, days[-_RECENT_RECORDS])]
    if not _may_show(pairs):
        return None
    scored, last = _scorer(pairs, own)(OURS, True), to_date(pairs["day"].max())
    skill, span = scored.scores["brier_skill"], scored.intervals["brier_skill"]
    concern, floor = None, _KEPT_SKILL * max(expected or 0.0, 0.0)
    key = earlier.concern.key if earlier and earlier.concern else None
    if skill is not None and skill < floor and (key or (len(pairs) >= _RECENT_RECORDS and span and span[1] < floor)):
        message = (
            f"Lost skill: the Brier skill of tomorrow's forecast was {skill:.2f} over the {len(pairs):,} records up to "
            f"{last}, against {expected or 0:.2f} in the live model's tests. Check the logbooks and the inputs."
        )
        key = key or f"{Trouble.LOST_SKILL}:{fishery}:{last}"
        concern = KeyedConcern(key=key, kind=Trouble.LOST_SKILL, message=message)
    return KeyedRecent(
        **dict(scored),
        start=to_date(pairs["day"].min()),
        end=last,
        records=len(pairs),
        expected_brier_skill=rounded(expected),
        concern=concern,
    )
