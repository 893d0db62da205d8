"""Drift in words and figures."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from statistics import fmean

from shoalcast.core.times import to_date
from shoalcast.core.variables import variable_named
from shoalcast.forecast.registry.store import Version
from shoalcast.monitoring.drift.days import Day
from shoalcast.monitoring.drift.readings import LOGGED
from shoalcast.monitoring.drift.reference import PREDICTIONS, Reference
from shoalcast.monitoring.drift.tracks import Cause, Fault, Track
from shoalcast.monitoring.findings import Trouble
from shoalcast.monitoring.results import (
    Departure,
    DriftState,
    DriftYear,
    Episode,
    InputDeparture,
    KeyedConcern,
    rounded,
)

RECENT_DAYS = 30
_REMEDY = "Check the source. Corrected fields end this, as does a model trained on a month of the new ones."
_REFUSED_UNITS = re.compile(r"(\d{4}-\d\d-\d\d) in .*Check its units\.", re.DOTALL)


def fault_in_words(name: str, fault: Fault) -> str:
    since, factor = to_date(fault.since), f"by a factor of {math.exp(min(fault.size, 99)):.3g}"
    if fault.cause == Cause.FROZEN:
        return f"{name} has been frozen since {since}"
    by_factor = fault.measure == "spread" or name in LOGGED
    size = factor if by_factor else f"by {fault.size:+.3g} {variable_named(name).units}".rstrip()
    if fault.cause == Cause.UNITS:
        return f"{name} seems to have changed units on {since}, {size}"
    return f"{name} stepped {size} on {since}" + " at a product change" * (fault.cause == Cause.PRODUCT_CHANGE)


def concerns_on(fishery: str, day: Day) -> Iterator[KeyedConcern]:
    for name, track in day.tracks.items():
        if fault := track.fault:
            products = f" ({fault.products})" if fault.products else ""
            remedy = "Check the source." if fault.cause == Cause.FROZEN else _REMEDY
            message = f"Feed fault: {fault_in_words(name, fault)}{products}. {remedy}"
            yield _concern(Trouble.FEED_FAULT, message, fishery, name, to_date(fault.since))
    if day.unusual_since is not None:
        since = to_date(day.unusual_since)
        told = "; ".join(_departure(name, track) for name, track in day.unusual.items())
        message = f"Unusual ocean since {since}: {told}. It came on gradually, so the feed is not suspected."
        yield _concern(Trouble.UNUSUAL_OCEAN, message, fishery, since)


def refusals(fishery: str, day: Day, problems: Mapping[str, Sequence[str]]) -> Iterator[KeyedConcern]:
    """Fields that ingest turned away for their units, unless a later one has been stored."""
    for name, told in problems.items():
        newest = str(to_date(day.tracks[name].day)) if name in day.tracks else ""
        if found := [match for match in map(_REFUSED_UNITS.fullmatch, told) if match and match[1] > newest]:
            message = f"Feed fault: {name} seems to have changed units, and is being refused. {found[0][0]}"
            yield _concern(Trouble.FEED_FAULT, message, fishery, name, "after", newest)


def _concern(kind: Trouble, message: str, *episode: object) -> KeyedConcern:
    return KeyedConcern(key=":".join(map(str, (kind, *episode))), kind=kind, message=message)


def _departure(name: str, track: Track) -> str:
    drift = track.drift or 0.0
    side = "above" if drift > 0 else "below"
    return f"{name} is {abs(drift):.1f} standard deviations {side} the season's usual in the training years"


def drift_state(
    version: Version, days: Sequence[Day], references: Mapping[str, Reference], due: Mapping[str, int], simulated: bool
) -> DriftState:
    """The last day's state, with shares over the month before. `due` is each daily input's last expected day."""
    recent, last = days[-RECENT_DAYS:], days[-1]
    inputs = [
        InputDeparture(
            **dict(_figures(name, last)),
            variable=name,
            missing=_missing(name, recent, due),
            usual_missing=rounded(reference.missing),
        )
        for name, reference in references.items()
        if name != PREDICTIONS
    ]
    return DriftState(
        fishery=version.fishery,
        model=version.version,
        simulated=simulated,
        day=to_date(last.day),
        inputs=inputs,
        predictions=_figures(PREDICTIONS, last),
        unfamiliar=_mean(day.unfamiliar for day in recent),
    )


def _figures(name: str, day: Day) -> Departure:
    if (track := day.current.get(name)) is None:
        return Departure(state="no data")
    state = "unusual" if name in day.unusual else "no reference" if track.drift is None else "usual"
    return Departure(
        state="feed fault" if track.fault else state,
        newest=to_date(track.day),
        anomaly=rounded(track.level),
        drift=rounded(track.drift),
        fault=str(track.fault.cause) if track.fault else None,
    )


def _missing(name: str, days: Sequence[Day], due: Mapping[str, int]) -> float | None:
    """The share of cells and days."""
    absent = (1.0 for day in days if day.day <= due.get(name, -math.inf) and not _read_on(name, day))
    return _mean([*absent, *(day.tracks[name].missing for day in days if _read_on(name, day))])


def _read_on(name: str, day: Day) -> bool:
    return name in day.tracks and day.tracks[name].day == day.day


def by_year(days: Sequence[Day], names: Iterable[str], due: Mapping[str, int]) -> Iterator[DriftYear]:
    for name in names:
        for year, group in groupby(days, lambda day: to_date(day.day).year):
            within = list(group)
            if tracks := [day.tracks[name] for day in within if _read_on(name, day)]:
                sound = [track for track in tracks if not track.fault]
                yield DriftYear(
                    variable=name,
                    year=year,
                    anomaly=_mean(track.level for track in sound),
                    drift=_mean(track.drift and abs(track.drift) for track in sound),
                    unusual_days=sum(name in day.unusual for day in within),
                    fault_days=len(tracks) - len(sound),
                    missing=_missing(name, within, due),
                )


def episodes(fishery: str, days: Sequence[Day]) -> list[Episode]:
    found: dict[str, Episode] = {}
    for day in days:
        for concern in concerns_on(fishery, day):
            first = found.get(concern.key) or Episode(**dict(concern), start=to_date(day.day), end=to_date(day.day))
            found[concern.key] = first.model_copy(update={"end": to_date(day.day)})
    return list(found.values())


def _mean(values: Iterable[float | None]) -> float | None:
    present = [value for value in values if value is not None]
    return rounded(fmean(present)) if present else None
