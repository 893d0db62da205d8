"""The stand-in's state, its faults, and its answers.

with StandIn(date(2024, 6, 10)) as service:
    service.apply(monkeypatch)                    # or Popen(..., env=service.child_environment())
    service.today += timedelta(1)                 # the next day's run lands
    service.faults.horizon = 5
    service.faults = Faults()                     # all is well again
"""

import os
import tempfile
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import numpy as np

from shoalcast.core.times import day_number, to_date
from shoalcast.ocean.sources.simulated.ocean import SimulatedOcean
from standin import documents, products
from standin.guard import BYPASSES, confined_to
from standin.server import Server

USERNAME, PASSWORD = "skipper-of-the-test", "herring-and-haddock"


@dataclass(frozen=True)
class Chunk:
    """A chunk of values that the client asks for."""

    dataset: str
    role: str
    name: str
    layout: str
    days: tuple[date, ...]
    lats: np.ndarray
    lons: np.ndarray

    def holds(self, lat, lon):
        return self.lats[0] <= lat <= self.lats[-1] and self.lons[0] <= lon <= self.lons[-1]


@dataclass
class Faults:
    horizon: int = 9
    """The forecast's last lead."""
    missing_days: set[date] = field(default_factory=set)
    """Left out of every store's time axis."""
    empty_days: set[date] = field(default_factory=set)
    """On the time axis, but NaN."""
    store_lag: int = 0
    """Days by which the forecast stores are behind their catalogue."""
    series_lag: int = 0
    """Days by which the forecasts' layout of long series is behind that of maps, in the catalogue too."""
    updating: dict[str, date] = field(default_factory=dict)
    """By role, the first day that is flagged as being rewritten."""
    denied: Callable[[Chunk], bool] = lambda chunk: False
    """These chunks answer 403."""
    stalled: Callable[[Chunk], bool] = lambda chunk: False
    """These chunks never answer."""
    before_chunk: Callable[[Chunk], None] = lambda chunk: None
    """Runs after a dataset is opened and before its values are served."""
    auth_status: int = 200
    catalogue_status: int = 200
    units: dict[str, str] = field(default_factory=dict)


class StandIn:
    """`today` is the day of the newest run. The reanalyses start `history_days` before the first `today`, and end
    `reanalysis_lag` days before the current one, in steps of 30. The forecast products start `overlap` days before the
    reanalyses first ended.
    """

    unset = BYPASSES

    def __init__(self, today, *, seed=0, resolution=1.0, history_days=4000, reanalysis_lag=30, overlap=20):
        self.today, self.ocean, self.resolution = today, SimulatedOcean(seed), resolution
        self.faults, self.password, self.noon_stamps = Faults(), PASSWORD, False
        self.datasets = products.catalogue()
        self.requests = Counter()
        """By kind: catalogue, auth, store and chunk."""
        self._opened_on, self._lag = day_number(today), reanalysis_lag
        self._first = {
            "history": self._opened_on - history_days,
            "forecast": self._opened_on - reanalysis_lag - overlap,
        }
        self._revisions, self._touches = Counter(), 0
        self._closed, self._counting = threading.Event(), threading.Lock()

    def __enter__(self):
        self._home = tempfile.TemporaryDirectory()
        certificate = str(Path(self._home.name) / "authority.pem")
        self._server = Server(self._answer, certificate)
        self.environment = confined_to(self._server.address) | {
            "HTTP_PROXY": self._server.address,
            "HOME": self._home.name,
            "COPERNICUSMARINE_SET_SSL_CERTIFICATE_PATH": certificate,
            "COPERNICUSMARINE_SERVICE_USERNAME": USERNAME,
            "COPERNICUSMARINE_SERVICE_PASSWORD": PASSWORD,
        }
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()
        self._home.cleanup()

    def apply(self, monkeypatch):
        for name in self.unset:
            monkeypatch.delenv(name, raising=False)
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)

    def child_environment(self):
        return {name: value for name, value in os.environ.items() if name not in self.unset} | self.environment

    def reset(self):
        """As new, on the same port, so that the client's process need not start again."""
        self.today, self.datasets = to_date(self._opened_on), products.catalogue()
        self.faults, self.password, self.noon_stamps = Faults(), PASSWORD, False
        self._revisions, self._touches = Counter(), 0
        self.requests.clear()

    def revise(self, day, change):
        """Add `change` to a day of the forecast products, and move their update stamp."""
        self._revisions[day_number(day)] += change
        self._touches += 1

    def dataset(self, dataset_id):
        """Its newest version. Set `retires` (the client compares that with the real clock) or `frozen_on`."""
        return [dataset for dataset in self.datasets if dataset.id == dataset_id][-1]

    def release(self, dataset_id, version, *, offset=0.0, renamed=None):
        """A new version beside the old one, with `offset` added to its values."""
        old = self.dataset(dataset_id)
        changes = {"id": renamed or old.id, "version": version, "offset": offset, "retires": None, "frozen_on": None}
        self.datasets.append(replace(old, **changes))

    def withdraw(self, dataset_id):
        self.datasets = [dataset for dataset in self.datasets if dataset.id != dataset_id]

    def _answer(self, path, form):
        match path.strip("/").split("/"):
            case ["realms", *_, endpoint]:
                self._count("auth")
                return self._login(endpoint, form)
            case ["arco", folder, layout, *key]:
                return self._store(self._in(folder), layout.removesuffix(".zarr"), key)
            case parts:
                self._count("catalogue")
                return self.faults.catalogue_status, self._document(parts)

    def _count(self, kind):
        with self._counting:
            self.requests[kind] += 1

    def _in(self, folder):
        return next(dataset for dataset in self.datasets if dataset.folder == folder)

    def _login(self, endpoint, form):
        if self.faults.auth_status != 200:
            return self.faults.auth_status, b""
        if endpoint == "userinfo":
            return 200, {"preferred_username": USERNAME}
        if (form.get("username"), form.get("password")) != (USERNAME, self.password):
            return 400, {"error": "invalid_grant"}
        return 200, {"access_token": "token"}

    def _document(self, parts):
        match parts:
            case ["config.json"]:
                return documents.configuration(self._server.address)
            case ["ids.json"]:
                return {dataset.id: dataset.product for dataset in self.datasets}
            case ["stac", "root.json"]:
                return documents.root(self.datasets)
            case ["stac", product, "product.stac.json"]:
                return documents.product([dataset for dataset in self.datasets if dataset.product == product])
            case ["stac", _, folder, "dataset.stac.json"]:
                dataset = self._in(folder)
                run, touches = self._run(dataset), self._touches if dataset.role == "forecast" else 0
                stamp = f"{to_date(run)}T08:00:00.{touches:06}Z"
                flag, layouts = self.faults.updating.get(dataset.role), documents.layouts(dataset)
                cubes = {layout: self._cube(dataset, self._run(dataset, layout)) for layout in layouts}
                return documents.item(dataset, cubes, updated=stamp, updating_from=flag, units=self.faults.units)
        return {}

    def _run(self, dataset, layout=None):
        today = day_number(dataset.frozen_on or self.today)
        if dataset.role == "static":
            return self._first["history"]
        if dataset.role == "forecast":
            return today - (layout == "geoChunked") * self.faults.series_lag
        return today - (today - self._opened_on) % 30

    def _cube(self, dataset, run, without=()):
        days, hours = None, 0
        if dataset.role != "static":
            last = run + self.faults.horizon if dataset.role == "forecast" else run - self._lag
            days = np.arange(self._first[dataset.role], last + 1)
            days = days[~np.isin(days, [day_number(day) for day in without])]
            if dataset.monthly:
                days = days[[to_date(day).day == 1 and day + 30 <= last for day in days]]
            days, hours = np.divmod((24 * days[:, None] + np.arange(0, 24, dataset.hours)).ravel(), 24)
        return documents.Cube(days, *products.lattice(dataset, self.resolution), self.noon_stamps, hours)

    def _store(self, dataset, layout, key):
        run = self._run(dataset, layout) - (self.faults.store_lag if dataset.role == "forecast" else 0)
        cube = self._cube(dataset, run, self.faults.missing_days)
        if key[0] in dataset.names and not key[1].startswith("."):
            self._count("chunk")
            return self._chunk(dataset, cube, run, layout, *key)
        self._count("store")
        metadata = documents.zarr_metadata(dataset, cube, layout)
        if key[0] in cube.axes and key[1] == "0":
            return 200, cube.axes[key[0]].tobytes()
        found = metadata if key == [".zmetadata"] else metadata["metadata"].get("/".join(key))
        return (403, b"") if found is None else (200, found)

    def _chunk(self, dataset, cube, run, layout, name, index):
        lengths, places = documents.chunk_lengths(layout), zip(cube.dimensions(name), index.split("."), strict=True)
        cut = {axis: slice(int(place) * lengths[axis], (int(place) + 1) * lengths[axis]) for axis, place in places}
        lats, lons = cube.lats[cut["latitude"]], cube.lons[cut["longitude"]]
        days = np.zeros(1, int) if cube.days is None else cube.days[cut["time"]]
        chunk = Chunk(dataset.id, dataset.role, name, layout, tuple(map(to_date, days)), lats, lons)
        self.faults.before_chunk(chunk)
        if self.faults.stalled(chunk):
            self._closed.wait()
        if self.faults.denied(chunk):
            return 403, b""
        live = dataset.role == "forecast"
        values = products.surface(self.ocean, dataset, name, lats, lons, days, run if live else None)
        if live:
            values = values + np.array([self._revisions[day] for day in days])[:, None, None]
        if dataset.hours < 24:
            values = values + products.SWELL * cube.hours[cut["time"], None, None]
        if "elevation" in cut:
            (depth,) = products.LEVELS[::-1][cut["elevation"]]
            values = values - (name == "thetao") * products.COOLING * (depth - products.LEVELS[0])
            if depth > products.LEVELS[0]:
                values[:, self.ocean.values("depth", lats, lons, days[:1])[0] < depth] = np.nan
        values[[day in self.faults.empty_days for day in chunk.days]] = np.nan
        padded = np.full([lengths[axis] for axis in ("time", "latitude", "longitude")], np.nan, "<f4")
        padded[: days.size, : lats.size, : lons.size] = values
        return 200, padded.tobytes()
