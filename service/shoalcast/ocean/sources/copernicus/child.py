"""The only code that touches the Copernicus client. It runs as a child process, which its parent can kill."""

import os
import pickle
import sys
import threading
from datetime import UTC, datetime
from queue import SimpleQueue
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from shoalcast.core.arrays import Floats, Ints
from shoalcast.core.times import day_number, to_date
from shoalcast.ocean.sources.copernicus.listing import ChunkLayout, Listing

_DAY_MS = 86_400_000
_MONTH_DAYS = 365.25 / 12
_AXES = ("time", "depth", "latitude", "longitude")


class Unsuitable(Exception):
    """The message is our own, so it can be shown."""


class Toolbox:
    def __init__(self) -> None:
        import copernicusmarine

        self._client = copernicusmarine
        self._opened: Any = None
        self._day_of_field: Ints = np.zeros(1, np.int64)

    def login(self, username: str, password: str) -> None:
        if not self._client.login(username=username, password=password, check_credentials_valid=True):
            raise self._client.InvalidUsernameOrPassword

    def describe(self, candidate: str, name: str) -> Listing:
        dataset_id, _, pin = candidate.partition("@")
        catalogue = self._client.describe(
            dataset_id=dataset_id, show_all_versions=bool(pin), disable_progress_bar=True, raise_on_error=True
        )
        datasets = [dataset for product in catalogue.products for dataset in product.datasets]
        if not datasets:
            raise Unsuitable("is not released yet")
        version = datasets[0].get_version(pin or None)
        names = set()
        for part in version.parts:
            stores = [service for service in part.services if service.service_format == "zarr"]
            names |= {variable.short_name for service in stores for variable in service.variables}
            if found := {s.service_name: v for s in stores for v in s.variables if v.short_name == name}:
                return _listing(datasets[0], version.label, part, found)
        raise Unsuitable(f"has no gridded variable '{name}' (it has {', '.join(sorted(names)) or 'none'})")

    def open(self, listing: Listing, service: str, username: str, password: str) -> dict[str, NDArray[Any]]:
        """The store's own axes. Nothing is selected here, as the client answers with a neighbour for what it lacks."""
        dataset = self._client.open_dataset(
            dataset_id=listing.id,
            dataset_version=listing.version,
            dataset_part=listing.part,
            variables=[listing.name],
            service=service,
            username=username,
            password=password,
            raise_if_updating=listing.updating_from is None,
            chunk_size_limit=0,
        )
        self._opened = dataset[listing.name]
        axes = {axis: self._opened[axis].values for axis in self._opened.dims}
        if "time" in axes:
            axes["time"], self._day_of_field = np.unique(_days(axes["time"], listing.per_day), return_inverse=True)
        else:
            self._day_of_field = np.zeros(1, np.int64)
        return axes

    def load(self, days: Ints, *places: Ints) -> Floats:
        """Shaped (days, levels, rows, columns), whichever of those the dataset has. Hours are averaged into days."""
        fields = np.flatnonzero(np.isin(self._day_of_field, days))
        block = self._opened.isel(dict(zip(_AXES, (fields, *places), strict=True)), missing_dims="ignore").load()
        block = block.expand_dims([axis for axis in _AXES if axis not in block.dims])
        values = block.transpose(*_AXES).values.astype(np.float32, copy=False)
        if len(fields) == len(days):
            return values
        return np.stack([values[self._day_of_field[fields] == day].mean(axis=0) for day in days])


def _listing(dataset: Any, version: str, part: Any, by_service: dict[str, Any]) -> Listing:
    # Each layout has its own time axis, and one that lags would hide the newest run.
    ends = {service: _end(variable) for service, variable in by_service.items()}
    by_service = {service: by_service[service] for service, end in ends.items() if end == max(ends.values())}
    variable = next(iter(by_service.values()))
    axes = {coordinate.coordinate_id: _points(coordinate) for coordinate in variable.coordinates}
    if not {"latitude", "longitude"} <= axes.keys() <= set(_AXES):
        raise Unsuitable("is not on a latitude-longitude grid")
    retires, days, per_day = _day(part.retired_date), None, 1.0
    if "time" in axes:
        per_day = _per_day(axes["time"])
        first, last = _days(axes["time"][[0, -1]].astype("datetime64[ms]"), per_day).tolist()
        days = range(first, last + 1)
    return Listing(
        id=dataset.dataset_id,
        version=version,
        part=part.name,
        product=dataset.product_id,
        doi=dataset.digital_object_identifier,
        name=variable.short_name,
        units=variable.units,
        days=days,
        lats=axes["latitude"],
        lons=axes["longitude"],
        depths=axes.get("depth"),
        layouts=tuple(_layout(service, variable.coordinates, per_day) for service, variable in by_service.items()),
        stamp=part.arco_updated_date,
        stamp_day=_day(part.arco_updated_date),
        updating_from=_day(part.arco_updating_start_date),
        retires=None if retires is None else to_date(retires),
    )


def _end(variable: Any) -> float:
    return next((_points(each)[-1] for each in variable.coordinates if each.coordinate_id == "time"), 0)


def _layout(service: str, coordinates: list[Any], per_day: float) -> ChunkLayout:
    lengths = {coordinate.coordinate_id: coordinate.chunking_length for coordinate in coordinates}
    fields, levels, rows, columns = (int(lengths.get(axis) or 1) for axis in _AXES)
    start = next((c.chunk_reference_coordinate or _points(c)[0] for c in coordinates if c.coordinate_id == "time"), 0)
    return ChunkLayout(service, max(1, round(fields / per_day)), levels, rows, columns, int(start // _DAY_MS), per_day)


def _points(coordinate: Any) -> Floats:
    if coordinate.values:
        return np.sort([_number(value) for value in coordinate.values])
    low, high = _number(coordinate.minimum_value), _number(coordinate.maximum_value)
    return np.linspace(low, high, round(abs((high - low) / (coordinate.step or np.inf))) + 1)


def _per_day(times: Floats) -> float:
    step = float(np.median(np.diff(times))) / _DAY_MS if times.size > 1 else 1
    if step > 1.01 and not 28 <= step <= 31:
        raise Unsuitable("holds neither months, days nor hours")
    return round(1 / step) or 1 / _MONTH_DAYS


def _days(times: Any, per_day: float) -> Ints:
    return times.astype("datetime64[M]" if per_day < 1 else "datetime64[D]").astype("datetime64[D]").astype(np.int64)


def _number(value: float | str) -> float:
    return _utc(value).timestamp() * 1000 if isinstance(value, str) else float(value)


def _day(text: str | None) -> int | None:
    return day_number(_utc(text).date()) if text else None


def _utc(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _listen(pipe: BinaryIO, calls: SimpleQueue[Any]) -> None:
    """The pipe closes when the parent dies, however it dies, and that ends even a stalled download."""
    try:
        while True:
            calls.put(pickle.load(pipe))
    finally:
        os._exit(0)


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, sys.stdin.fileno())
    os.dup2(nowhere, sys.stdout.fileno())
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    toolbox = Toolbox()
    reply: tuple[str | None, Any]
    while True:
        method, arguments = calls.get()
        try:
            reply = None, getattr(toolbox, method)(*arguments)
        except Exception as error:
            # The client's own messages hold URLs, and those hold the account name.
            reply = type(error).__name__, str(error) if isinstance(error, Unsuitable) else ""
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()


if __name__ == "__main__":
    serve()
