"""Current speed, derived field by field, because the speed of a mean current is not the mean speed."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.timeline import Timeline
from shoalcast.forecast.features.table import Table

CURRENTS = "currents"
_COMPONENTS = ("u", "v")


def subjects_of(variables: Iterable[str]) -> dict[str, str]:
    """The subject of each variable's features: its own name, except that `u` and `v` together are `currents`."""
    names = list(variables)
    paired = set(_COMPONENTS) <= set(names) and CURRENTS not in names
    return {name: CURRENTS if paired and name in _COMPONENTS else name for name in names}


def with_speed(ocean: Ocean) -> Ocean:
    """The ocean with a `currents` variable, if it has both components."""
    if CURRENTS not in subjects_of(ocean.timelines).values() or CURRENTS in ocean.timelines:
        return ocean
    return replace(ocean, timelines={**ocean.timelines, CURRENTS: _speed(*map(ocean.timelines.__getitem__, "uv"))})


def flow_features(ocean: Ocean, rows: Rows) -> Table:
    """Spin and shear, in m/s per 100 km. Spin is positive in cyclonic eddies north of the equator."""
    u, v = (ocean.sample(name, rows) for name in _COMPONENTS)
    return {
        f"{CURRENTS}:spin": v.eastward - u.northward,
        f"{CURRENTS}:shear": np.hypot(u.eastward - v.northward, v.eastward + u.northward),
    }


def _speed(u: Timeline, v: Timeline) -> Timeline:
    """A field arrives whenever either component does and the other is there."""
    ours, theirs = np.arange(len(u.ids)), np.arange(len(v.ids))
    pairs = np.column_stack([np.append(ours, _partners(v, u)), np.append(_partners(u, v), theirs)])
    east, north = np.unique(pairs[(pairs >= 0).all(axis=1)], axis=0).T

    kept: dict[int, Floats] = {}

    def load(chosen: Ints) -> Floats:
        """Keeps the last fields that it gave, since the next day shares most of them."""
        wanted = chosen.tolist()
        if new := [place for place in wanted if place not in kept]:
            kept.update(zip(new, speeds := _length(_load(u, east[new]), _load(v, north[new])), strict=True))
        for place in kept.keys() - set(wanted):
            del kept[place]
        return speeds if new == wanted else np.array([kept[place] for place in wanted])

    known_on, lasts = np.maximum(u.known_on[east], v.known_on[north]), min(u.max_age, v.max_age)
    index = (np.arange(len(east)), u.day[east], u.last_day[east], known_on, u.forecast[east])
    return Timeline(*index, load, u.period, lasts, u.has_forecast and v.has_forecast)


def _length(east: Floats, north: Floats) -> Floats:
    """`np.hypot` takes five times as long."""
    squares = east * east
    squares += north * north
    return np.sqrt(squares, out=squares)


def _partners(ours: Timeline, theirs: Timeline) -> Ints:
    """For each of our fields, the place of their newest one of the same day and kind that was known by then, or -1."""
    our_keys, their_keys = (((2 * each.day + each.forecast) << 32) + each.known_on + 2**31 for each in (ours, theirs))
    order = np.append(np.argsort(their_keys, kind="stable"), -1)
    found = order[np.searchsorted(their_keys[order[:-1]], our_keys, side="right") - 1]
    return np.where(np.append(their_keys, 0)[found] >> 32 == our_keys >> 32, found, -1)


def _load(timeline: Timeline, places: Ints) -> Floats:
    ids, where = np.unique(timeline.ids[places], return_inverse=True)
    stack = timeline.load(ids)
    return stack if np.array_equal(where, np.arange(len(ids))) else stack[where]
