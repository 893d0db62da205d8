"""Measuring a dataset's correction on the days that it shares with the history."""

from collections.abc import Mapping, Sequence

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.variables import Variable
from shoalcast.ocean.sources.copernicus.bias import OVERLAP_DAYS, BiasCorrection, regional_mean
from shoalcast.ocean.sources.copernicus.feed import Feed

_FEWEST_DAYS = 7
_SAMPLED_CELLS = 10_000


def match_forecast_to_history(
    forecast: Feed, history: Feed, to_scale: BiasCorrection, variable: Variable
) -> BiasCorrection | None:
    days = [day for day in range(forecast.first, forecast.settled + 1) if day in history.days][-OVERLAP_DAYS:]
    if len(days) < _FEWEST_DAYS:
        return None
    theirs = _samples(forecast, days)
    reference = {day: to_scale(values) for day, values in _samples(history, days).items()}
    return BiasCorrection.between(reference, theirs, variable, history.listing.edition, _FEWEST_DAYS)


def match_to_held_history(feed: Feed, levels: Mapping[int, float], variable: Variable) -> BiasCorrection | None:
    """For the history itself: its first edition sets the scale, and later ones are matched to `levels`."""
    if not levels:
        return BiasCorrection()
    shared = [day for day in sorted(levels) if day in feed.listed and day <= feed.settled]
    if not shared:
        return BiasCorrection(note="not matched to the history held, as they share no days: train models again")
    if not (days := [day for day in shared if day in feed.days]):
        return None
    past = {day: np.array([levels[day]]) for day in days}
    now = {day: np.array([regional_mean(values)]) for day, values in feed.reader.read(days) if values is not None}
    return BiasCorrection.between(past, now, variable, "the history held", min(_FEWEST_DAYS, len(shared)))


def _samples(feed: Feed, days: Sequence[int]) -> dict[int, Floats]:
    """The same evenly spread cells of each day, so that a year of a large grid stays small."""
    return {day: _thinned(values) for day, values in feed.reader.read(days) if values is not None}


def _thinned(values: Floats) -> Floats:
    step = max(1, round((values.size / _SAMPLED_CELLS) ** 0.5))
    return values[::step, ::step].copy()
