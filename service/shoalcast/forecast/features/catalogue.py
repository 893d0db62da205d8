"""The default recipe's features, from whichever variables a region has."""

from collections.abc import Iterable

import numpy as np

from shoalcast.core.arrays import Floats
from shoalcast.core.known_ocean import Ocean, Rows, Sample
from shoalcast.core.times import day_of_year
from shoalcast.forecast.features.currents import flow_features, subjects_of, with_speed
from shoalcast.forecast.features.seabed import seabed_features, static_values
from shoalcast.forecast.features.table import Table


def all_features(
    ocean: Ocean, changing: Iterable[str], static: Iterable[str], rows: Rows, *, flow: bool = False
) -> Table:
    """With `flow`, also spin and shear, which only models stored by 0.1.0 read."""
    lat, lon = ocean.grid.centres(rows.cell)
    table: Table = {"place:lat": lat, "place:lon": lon, "season:day": day_of_year(rows.valid).astype(np.float32)}
    for name in static:
        if name == "depth":
            table |= seabed_features(ocean, rows.cell)
        else:
            table[f"{name}:value"] = static_values(ocean, name, rows.cell)
    ocean, subjects = with_speed(ocean), subjects_of(changing)
    for name in dict.fromkeys(subjects.values()):
        table |= {f"{name}:{measure}": values for measure, values in _measures(ocean.sample(name, rows)).items()}
    if flow:
        table |= flow_features(ocean, rows)
    return table


def _measures(sample: Sample) -> Table:
    """A gap in the day's value or in a mean is bridged by the nearest of the others."""
    value = _first_known(sample.value, sample.mean_7d, sample.mean_30d)
    week = _first_known(sample.mean_7d, value)
    month = _first_known(sample.mean_30d, week)
    return {
        "value": value,
        "mean_7d": week,
        "mean_30d": month,
        "anomaly": value - month,
        "front": np.hypot(sample.eastward, sample.northward),
    }


def _first_known(values: Floats, *others: Floats) -> Floats:
    for other in others:
        values = np.where(np.isnan(values), other, values)
    return values
