"""What was usual in a model's training years, season by season."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from sqlalchemy import Connection, select

from shoalcast.core.arrays import Floats, Ints
from shoalcast.monitoring.drift.readings import Reading
from shoalcast.monitoring.tables import drift_references

PREDICTIONS = "the forecast"
"""Stands beside the variables' names, which hold no space."""
FEWEST_READINGS = 10
_YEAR, _SEASONS = 365.2425, 73
_LEVEL_DAYS, _SCALE_DAYS = 8, 20
_JUMP_MARGIN = 3.5
"""A jump is this many times the change that one day in a hundred brings."""
_LEAST_STEP = 0.1
"""As a share of the standard deviation over the area."""
_LEAST_STRETCH = math.log(1.4)


@dataclass(frozen=True)
class Reference:
    """Lists have an entry for every five days of the year."""

    level: list[float]
    spread: list[float]
    scale: list[float | None]
    """How far a day's level strays from the season's. None where one year cannot show how years differ."""
    step_limit: float
    stretch_limit: float
    repeats: int
    """For how many days on end the source usually sends the same field."""
    cells: int
    """The most that a field had."""
    missing: float

    @classmethod
    def fit(cls, readings: Sequence[Reading]) -> Self:
        days, levels, spreads, cells = (
            np.array([getattr(reading, key) for reading in readings]) for key in ("day", "level", "spread", "cells")
        )
        level, spread = _seasonal(days, levels), _seasonal(days, spreads)
        usual = _on(level, days)
        moved = [place for place, reading in enumerate(readings) if not reading.repeats]
        steps, stretches = [0.0], [0.0]
        for last, place in pairwise(moved):
            if (shift := readings[place].shift) is not None:
                allowance = math.sqrt(days[place] - days[last])
                steps.append((shift - usual[place] + usual[last]) / allowance)
                stretches.append(readings[place].stretch / allowance)
        return cls(
            level.tolist(),
            spread.tolist(),
            _scales(days, levels - usual),
            max(_limit(steps), _LEAST_STEP * math.exp(np.median(spreads)) / math.sqrt(np.median(np.diff(days)))),
            max(_limit(stretches), _LEAST_STRETCH),
            int(np.quantile(np.diff([*moved, len(readings)]), 0.9)) - 1,
            int(cells.max()),
            float(1 - cells.mean() / max(1, cells.max())),
        )

    def usual(self, measure: str, day: int) -> float:
        """The season's `level` or `spread`."""
        values, place = getattr(self, measure), day % _YEAR / _YEAR * _SEASONS
        before = int(place)
        return float(values[before] + (place - before) * (values[(before + 1) % _SEASONS] - values[before]))

    def scale_on(self, day: int) -> float | None:
        return self.scale[round(day % _YEAR / _YEAR * _SEASONS) % _SEASONS]


_MIDDLES = np.arange(_SEASONS) * _YEAR / _SEASONS


def _offsets(days: Ints) -> Floats:
    """From each season's middle to each day, in whichever year is nearest."""
    return (days - _MIDDLES[:, None] + _YEAR / 2) % _YEAR - _YEAR / 2


def _on(seasonal: Floats, days: Ints) -> Floats:
    return np.interp(days, _MIDDLES, seasonal, period=_YEAR)


def _seasonal(days: Ints, values: Floats) -> Floats:
    near = np.abs(_offsets(days)) <= _LEVEL_DAYS
    seen = near.any(axis=1)
    means = (near * values).sum(axis=1)[seen] / near.sum(axis=1)[seen]
    return np.interp(_MIDDLES, _MIDDLES[seen], means, period=_YEAR)


def _scales(days: Ints, anomalies: Floats) -> list[float | None]:
    """Half the season's own variance and half the year's, widened for the few years that both rest on."""
    offsets = _offsets(days)
    years = np.array([len(np.unique((days - row)[np.abs(row) <= _LEVEL_DAYS].round())) for row in offsets])
    near = (np.abs(offsets) <= _SCALE_DAYS)[years > 1]
    variances = (near * anomalies**2).sum(axis=1) / near.sum(axis=1) * (1 + 2 / (years[years > 1] - 1))
    scales = np.zeros(_SEASONS)
    scales[years > 1] = np.sqrt((variances + variances.sum() / max(1, len(variances))) / 2)
    return [scale or None for scale in scales.tolist()]


def _limit(changes: Sequence[float]) -> float:
    """Wider while there are too few changes to have seen a rare one."""
    return float(_JUMP_MARGIN * np.quantile(np.abs(changes), 0.99) * (1 + 30 / len(changes)))


def read_references(connection: Connection, model_id: int) -> dict[str, Reference]:
    table = drift_references.c
    rows = connection.execute(select(table.subject, table.reference).where(table.model_id == model_id))
    return {subject: Reference(**stored) for subject, stored in sorted(map(tuple, rows))}


def store_references(connection: Connection, model_id: int, references: Mapping[str, Reference]) -> None:
    held = read_references(connection, model_id)
    for subject in references.keys() - held.keys():
        row = {"model_id": model_id, "subject": subject, "reference": vars(references[subject])}
        connection.execute(drift_references.insert().values(row))
