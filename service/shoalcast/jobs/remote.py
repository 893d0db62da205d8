"""Forecasts computed by workers that never see the database: each task carries the fields that it will read."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import product

import numpy as np

from shoalcast import registry
from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.ocean import Ocean, Rows
from shoalcast.core.outlook import Outlook
from shoalcast.core.records import Records
from shoalcast.core.tasks import Arrays, Executor
from shoalcast.core.times import LEADS, day_number
from shoalcast.forecast.model import Model
from shoalcast.forecast.recall import Checkpoints
from shoalcast.jobs.forecaster import Forecaster, outlooks
from shoalcast.products.forecasts import MAIN_BANDS

TASKS = 16
_REASON = "reason:"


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


_Task = tuple[Sequence[date], Ocean, _States]


@dataclass(frozen=True)
class RemoteForecaster(Forecaster):
    executor: Executor

    def _outlooks(self, model: Model, records: Records, dates: Sequence[date]) -> Iterator[Outlook]:
        size, checkpoints = max(1, -(-len(dates) // TASKS)), registry.Checkpoints(self.connection, self.version)
        parts = [dates[first : first + size] for first in range(0, len(dates), size)]
        tasks = [_pack(model, self.stored.ocean, records, part, checkpoints) for part in parts]
        for part, maps in zip(parts, self.executor.map("Hindcasting", _compute, (model, records), tasks), strict=True):
            for place in range(len(part)):
                reasons = {key.removeprefix(_REASON): maps[key][place] for key in maps if key.startswith(_REASON)}
                yield Outlook(**{band: maps[band][place] for band in MAIN_BANDS}, reasons=reasons)


def _pack(model: Model, ocean: Ocean, records: Records, dates: Sequence[date], checkpoints: Checkpoints) -> _Task:
    """Forecasting a single cell reads every field and checkpoint that the whole map will."""
    loaders, states = {name: _Fields(each.load) for name, each in ocean.timelines.items()}, _States(checkpoints)
    ocean = replace(ocean, timelines={name: replace(ocean.timelines[name], load=loaders[name]) for name in loaders})
    issue, lead = np.array(list(product(map(day_number, dates), LEADS))).T
    model.predict(
        ocean, records, Rows(np.full(len(issue), model.sea.argmax()), issue + lead, issue), checkpoints=states
    )
    states.source = None
    for loader in loaders.values():
        loader.source = None
    return dates, ocean, states


def _compute(shared: tuple[Model, Records], task: _Task) -> Arrays:
    (model, records), (dates, ocean, states) = shared, task
    days = list(outlooks(model, ocean, records, dates, states))
    bands = {band: np.stack([getattr(day, band) for day in days]) for band in MAIN_BANDS}
    return bands | {_REASON + name: np.stack([day.reasons[name] for day in days]) for name in days[0].reasons}
