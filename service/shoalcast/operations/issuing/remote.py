"""Forecasts computed by workers that never see the database: each task carries the fields that it will read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, product

import numpy as np

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.known_ocean import Ocean, Rows
from shoalcast.core.records import Records, SharedLogbook
from shoalcast.core.tasks import Arrays, Executor
from shoalcast.core.times import LEADS
from shoalcast.forecast.daily_maps import Maps, daily_maps
from shoalcast.forecast.model import Model
from shoalcast.forecast.recipes.protocol import Checkpoints
from shoalcast.forecast.registry import store as registry
from shoalcast.operations.issuing.forecasting import Forecaster

TASKS = 16


@dataclass
class _Fields:
    """Loads fields from `source` while it has one, and keeps them for when it has none."""

    source: Callable[[Ints], Floats] | None
    kept: dict[int, Floats] = field(default_factory=dict)

    def __call__(self, ids: Ints) -> Floats:
        if self.source:
            self.kept.update(zip(ids.tolist(), self.source(ids), strict=True))
        return np.stack([self.kept[each] for each in ids.tolist()])


@dataclass
class _States:
    """The same, for the catch memory's checkpoints."""

    source: Checkpoints | None
    kept: dict[str, Mapping[str, np.ndarray] | None] = field(default_factory=dict)

    def keys(self) -> Iterable[str]:
        return self.source.keys() if self.source else list(self.kept)

    def get(self, key: str) -> Mapping[str, np.ndarray] | None:
        if self.source:
            self.kept[key] = self.source.get(key)
        return self.kept[key]

    def put(self, key: str, arrays: dict[str, np.ndarray]) -> None:
        if self.source:
            self.source.put(key, arrays)


_Task = tuple[Sequence[int], Ocean, _States]


@dataclass(frozen=True)
class RemoteForecaster(Forecaster):
    executor: Executor

    def _maps(self, logbook: SharedLogbook, issues: Sequence[int]) -> Iterator[Maps]:
        records = logbook.records
        size, checkpoints = max(1, -(-len(issues) // TASKS)), registry.Checkpoints(self.connection, self.version)
        parts = [issues[first : first + size] for first in range(0, len(issues), size)]
        # Workers cannot go back for the older fields that the memory may need.
        ocean = replace(self.stored.ocean.reaching(int(records.day.min(initial=issues[0])) - 1), reopen=None)
        tasks = [_pack(self.model, ocean, records, part, checkpoints) for part in parts]
        for arrays in self.executor.map("Hindcasting", _compute, (self.model, logbook), tasks):
            for _, keys in groupby(arrays, lambda key: key.partition(" ")[0]):
                day = {key.partition(" ")[2]: arrays[key] for key in keys}
                yield Maps(notes=day.pop("notes"), recent_hauls=day.pop("recent_hauls"), outlook=day)


def _pack(model: Model, ocean: Ocean, records: Records, issues: Sequence[int], checkpoints: Checkpoints) -> _Task:
    """Forecasting a single cell reads every field and checkpoint that the whole map will."""
    loaders, states = {name: _Fields(each.load) for name, each in ocean.timelines.items()}, _States(checkpoints)
    ocean = replace(ocean, timelines={name: replace(ocean.timelines[name], load=loaders[name]) for name in loaders})
    issue, lead = np.array(list(product(issues, LEADS))).T
    model.predict(
        ocean, records, Rows(np.full(len(issue), model.sea.argmax()), issue + lead, issue), checkpoints=states
    )
    states.source = None
    for loader in loaders.values():
        loader.source = None
    return issues, ocean, states


def _compute(shared: tuple[Model, SharedLogbook], task: _Task) -> Arrays:
    """Each day's arrays, under its place and their names."""
    (model, logbook), (issues, ocean, states) = shared, task
    return {
        f"{place} {name}": array
        for place, maps in enumerate(daily_maps(model, ocean, logbook, issues, states))
        for name, array in (maps.outlook | {"notes": maps.notes, "recent_hauls": maps.recent_hauls}).items()
    }
