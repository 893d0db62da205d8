"""Drift is an effect within a season, however many cells measure it."""

import numpy as np
import pytest

from shoalcast.monitoring.drift.readings import DatedField, read_fields
from shoalcast.monitoring.drift.reference import Reference
from shoalcast.monitoring.drift.tracks import advance

TRAINED = 4 * 365


def fifth_year(stack):
    readings = list(read_fields("sst", (DatedField(day, 0, "", values) for day, values in enumerate(stack))))
    reference, tracks = Reference.fit(readings[:TRAINED]), [None]
    for reading in readings[TRAINED:]:
        tracks.append(advance(tracks[-1], reading, reference, TRAINED))
    return tracks[1:]


@pytest.mark.parametrize("cells", [30, 3000])
def test_a_normal_year_raises_no_alarm_and_a_warm_one_or_a_change_of_units_does(cells):
    random, days = np.random.default_rng(0), np.arange(TRAINED + 365)[:, None]
    years = np.interp(days, np.arange(6) * 365, [0.4, -0.4, 0.3, -0.3, 0, 0.1])
    stack = (
        15 + 6 * np.cos(days / 58.13) + years + np.linspace(-3, 3, cells) + random.normal(0, 0.2, (len(days), cells))
    )
    assert not any(track.unusual or track.fault for track in fifth_year(stack))
    warm = fifth_year(stack + ((days - TRAINED) / 100).clip(0, 1.5))
    assert warm[-1].unusual and not any(track.fault for track in warm)
    assert fifth_year(np.where(days < TRAINED + 100, stack, stack * 1.8 + 32))[101].fault.cause == "units"
