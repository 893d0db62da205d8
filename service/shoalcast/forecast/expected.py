"""From the chance of a high catch to kilograms: what was caught lately where the chance was much the same."""

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.forecast.layers import Outlook
from shoalcast.forecast.target import Target
from shoalcast.learners.stacking import chance_of, log_odds

_STEPS = np.linspace(-6, 6, 25)
_RANGE = (0.1, 0.9)
_LIKENESS = 0.6
"""In log-odds."""
_FADE_RECORDS, _MOST_RECORDS = 400, 2500
_CAP = 0.99
"""For the mean, high catches are capped at this quantile of theirs, so that one slip of the pen cannot set it."""


def expected_catch(probability: Floats, forecasts: Floats, amounts: Floats, target: Target) -> Outlook:
    """`forecasts` and `amounts` are of past hauls, oldest first.

    High catches are given the share `probability` and the others the rest, so the range never contradicts the chance.
    """
    # The threshold and half of it stand in for a kind of catch that has not been seen.
    forecasts = np.append([0.5, 0.5], forecasts[-_MOST_RECORDS:])
    amounts = np.append([target.threshold / 2, target.threshold], amounts[-_MOST_RECORDS:])
    recency = np.exp(-np.arange(len(amounts))[::-1] / _FADE_RECORDS)
    recency[:2] = 1e-9
    order = np.argsort(amounts, kind="stable")
    amounts, split = amounts[order], np.count_nonzero(amounts < target.threshold)
    weights = recency[order] / (1 + ((_STEPS[:, None] - log_odds(forecasts[order])) / _LIKENESS) ** 2) ** 2
    for kind, share in ((weights[:, :split], chance_of(-_STEPS)), (weights[:, split:], chance_of(_STEPS))):
        kind *= (share / kind.sum(axis=1))[:, None]
    below = weights.cumsum(axis=1)
    mean = weights @ amounts.clip(max=np.quantile(amounts[split:], _CAP))
    low, high = (amounts[(below < share).sum(axis=1)] for share in _RANGE)
    mean, low, high = (
        target.scale * np.interp(log_odds(probability), _STEPS, np.maximum.accumulate(each))
        for each in (mean, low, high)
    )
    # Where nine hauls in ten are empty, the mean lies outside the range, which is stretched to hold it.
    return {"expected": mean, "expected_low": np.minimum(low, mean), "expected_high": np.maximum(high, mean)}
