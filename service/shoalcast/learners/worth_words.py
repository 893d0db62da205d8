"""Hit rate and gain in one sentence, which also says when the advice was no help or a baseline did better."""

import math
from collections.abc import Mapping, Sequence

from shoalcast.core.ranking import REACH_NM
from shoalcast.learners.worth import WORTH, Scored

_SUBJECT = "hauls on our advice"


def as_percent(name: str, value: float) -> str:
    """A gain of 1.24 is +24%, and a hit rate of 0.85 is 85%."""
    points = _points(name, value)
    return f"{points:+d}%" if name == "gain" and points else f"{points}%"


def worth_summary(
    ours: Scored, baselines: Mapping[str, Scored], per: str, *, simulated: bool, caveats: Sequence[str] = ()
) -> str:
    said = _gain_words(ours.scores["gain"], ours.intervals["gain"], per)
    if (hit_rate := ours.scores["hit_rate"]) is not None:
        share = as_percent("hit_rate", hit_rate)
        said += f", and {share} of high catches were within {REACH_NM} nm of our five best grounds"
    if better := _better_baselines(ours, baselines):
        said += f"; {' and '.join(better)}"
    if labels := [*(["SIMULATED data"] if simulated else []), *caveats]:
        said = f"{', '.join(labels)}: {said}"
    return f"{said[0].upper()}{said[1:]}."


def _points(name: str, value: float) -> int:
    """Halves go up, as on the page, so that the sentence agrees with the figures beside it."""
    return math.floor(100 * (value - (name == "gain")) + 0.5)


def _gain_words(gain: float | None, span: Sequence[float] | None, per: str) -> str:
    if gain is None:
        return f"there were too few catches to compare {_SUBJECT} with the fleet's average"
    points, ends = _points("gain", gain), [_points("gain", end) for end in span or ()]
    if span and not (points and points * ends[0] > 0 and points * ends[1] > 0):
        figures = "{}; 95%: {} to {}".format(*(as_percent("gain", value) for value in (gain, *span)))
        return f"{_SUBJECT} showed no clear difference in catch per {per} from the fleet's average ({figures})"
    if not points:
        return f"{_SUBJECT} showed no clear difference in catch per {per} from the fleet's average"
    doubt = "95%: {}% to {}%".format(*sorted(map(abs, ends))) if span else "too few weeks to rule out chance"
    side = "more" if points > 0 else "less"
    return f"{_SUBJECT} caught {abs(points)}% {side} per {per} than the fleet's average ({doubt})"


def _better_baselines(scored: Scored, baselines: Mapping[str, Scored]) -> list[str]:
    """The best one on each score, if it is ahead by the figures that people see."""
    ahead: dict[str, list[str]] = {}
    for score in WORTH:
        ours = scored.scores[score]
        theirs = {name: value for name, one in baselines.items() if (value := one.scores[score])}
        best = max(theirs, key=theirs.__getitem__, default=None)
        if ours is not None and best and _points(score, theirs[best]) > _points(score, ours):
            ahead.setdefault(best, []).append(f"{score.replace('_', ' ')} ({as_percent(score, theirs[best])})")
    return [f"the {name.replace('_', '-')} baseline did better on {' and '.join(on)}" for name, on in ahead.items()]
