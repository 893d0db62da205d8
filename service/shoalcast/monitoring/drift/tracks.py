"""Following one input from day to day. A feed breaks overnight; an ocean takes weeks to become unusual."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from shoalcast.monitoring.drift.readings import Reading
from shoalcast.monitoring.drift.reference import Reference

UNUSUAL_FROM, USUAL_BELOW = 2.25, 1.25
"""Effect sizes. The gap between them keeps an episode from flapping."""
_SMOOTHING_DAYS = 20
_FROZEN_REPEATS = 2
_AT_A_PRODUCT_CHANGE = 0.6
"""A smaller step counts on the very day that the product changes, since weather seldom picks that day."""
_UNITS_STEPS = 10
_SETTLED_DAYS = 7
_LEARNED_DAYS = 30
"""A step stops being a fault once the live model was trained on this many days after it."""


class Cause(StrEnum):
    STEP = "step"
    PRODUCT_CHANGE = "product change"
    UNITS = "units"
    FROZEN = "frozen"


@dataclass(frozen=True)
class Fault:
    cause: str
    since: int
    measure: str = "level"
    size: float = 0.0
    before: float = 0.0
    """The measure's anomaly before it jumped."""
    products: str = ""
    settled: int = 0
    """For how many fields on end the anomaly has been back where it was."""


@dataclass(frozen=True)
class Track:
    """One input's state after its newest field."""

    day: int
    moved: int
    """The day of the newest field that differed from the one before."""
    known_on: int
    product: str
    level: float
    """An anomaly, like `spread`."""
    spread: float
    missing: float = 0.0
    effect: float | None = None
    """The day's anomaly in standard deviations of that season."""
    drift: float | None = None
    """The effect, averaged over the last weeks."""
    unusual: bool = False
    repeats: int = 0
    frozen: bool = False
    jump: Fault | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), jump=Fault(**stored["jump"]) if stored["jump"] else None)

    @property
    def fault(self) -> Fault | None:
        return Fault(Cause.FROZEN, self.moved + 1) if self.frozen else self.jump


def advance(last: Track | None, reading: Reading, reference: Reference, trained_until: int) -> Track:
    day = reading.day
    level, spread = (getattr(reading, key) - reference.usual(key, day) for key in ("level", "spread"))
    missing = max(0.0, 1 - reading.cells / reference.cells) if reference.cells else 0.0
    track = Track(day, day, reading.known_on, reading.product, level, spread, missing)
    if last and reading.repeats:
        frozen = last.repeats + 1 >= reference.repeats + _FROZEN_REPEATS
        track = replace(
            last, day=day, known_on=track.known_on, missing=missing, repeats=last.repeats + 1, frozen=frozen
        )
    elif last:
        jump = _still_open(last.jump, _jump(last, reading, reference), track)
        track = replace(track, jump=jump if jump and jump.since + _LEARNED_DAYS > trained_until else None)
    return _with_drift(track, last, reference.scale_on(day))


def _jump(last: Track, reading: Reading, reference: Reference) -> Fault | None:
    if reading.shift is None:
        return None
    day, allowance = reading.day, math.sqrt(reading.day - last.moved)
    if abs(reading.stretch) > reference.stretch_limit * allowance:
        return Fault(Cause.UNITS, day, "spread", reading.stretch, last.spread)
    step = reading.shift - reference.usual("level", day) + reference.usual("level", last.moved)
    limits = abs(step) / (reference.step_limit * allowance)
    if limits > _UNITS_STEPS:
        return Fault(Cause.UNITS, day, "level", step, last.level)
    if reading.product != last.product and limits > _AT_A_PRODUCT_CHANGE:
        return Fault(Cause.PRODUCT_CHANGE, day, "level", step, last.level, f"{last.product} to {reading.product}")
    return Fault(Cause.STEP, day, "level", step, last.level) if limits > 1 else None


def _still_open(earlier: Fault | None, new: Fault | None, track: Track) -> Fault | None:
    """A jump ends with a jump back, or once the anomaly has been back where it was for a week."""
    if earlier is None:
        return new
    if new and new.measure == earlier.measure and abs(new.size + earlier.size) < abs(earlier.size) / 2:
        return None
    is_back = abs(getattr(track, earlier.measure) - earlier.before) < abs(earlier.size) / 4
    overshot = not new and -1 < (getattr(track, earlier.measure) - earlier.before) / earlier.size < 0
    settled = earlier.settled + 1 if is_back or overshot else 0
    return replace(earlier, settled=settled) if settled < _SETTLED_DAYS else None


def _with_drift(track: Track, last: Track | None, scale: float | None) -> Track:
    """A faulty field says nothing about the ocean, so the drift stands still while the fault lasts."""
    drift, unusual = (last.drift, last.unusual) if last else (None, False)
    if scale is None:
        return replace(track, effect=None, drift=None, unusual=False)
    if track.fault:
        return replace(track, effect=None, drift=drift, unusual=unusual)
    effect = track.level / scale
    weight = 1 - math.exp(-min(track.day - last.day if last else 1, _SMOOTHING_DAYS) / _SMOOTHING_DAYS)
    drift = (drift or 0.0) + weight * (effect - (drift or 0.0))
    unusual = abs(drift) >= (USUAL_BELOW if unusual else UNUSUAL_FROM)
    return replace(track, effect=effect, drift=drift, unusual=unusual)
