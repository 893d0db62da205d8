"""`python benchmarks/serving.py` times a ten-year archive of simulated forecasts, over HTTP on Linux's loopback.

With SHOALCAST_DATABASE_URL set, it also runs in a scratch database on that server. run.py runs `point`.
"""

import gzip
import http.client
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage, special
from sqlalchemy import select, true

from scratch import database_kind, scratch_database
from shoalcast.access.granting import grant
from shoalcast.access.tokens import Role
from shoalcast.advice.answers import Asked, export
from shoalcast.advice.archive.forecasts import Forecast
from shoalcast.advice.archive.runs import Kind
from shoalcast.advice.archive.tables import forecasts, run_tiles, runs
from shoalcast.advice.publishing import Publisher
from shoalcast.advice.reasons import Explanation
from shoalcast.advice.tables import grounds
from shoalcast.config.presets import preset_text
from shoalcast.db.database import URL_VARIABLE
from shoalcast.forecast.registry import store as registry
from shoalcast.project import Project, fishery_lock
from sides import peak_bytes

BANDS = ("probability", "usual", "uncertainty", "unfamiliar")
FISHERY, BASE = "mackerel", "/v1/fisheries/mackerel"
REASONS = ("sst", "sss", "chl", "sla", "currents", "o2", "mld", "depth", "place", "season", "catches")
PEER = """
import socket, sys, uvicorn, xarray, xpublish
from xpublish_edr import CfEdrPlugin
rest = xpublish.Rest({"run": xarray.load_dataset(sys.argv[1])}, plugins={"edr": CfEdrPlugin()})
listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"Serving on http://127.0.0.1:{listener.getsockname()[1]}.", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(rest.app, log_level="error")).run([listener])
"""


def _noisy_reasons(forecast: Forecast, leads: Any, cells: Any) -> Explanation:
    pushes = dict(zip(REASONS, np.random.default_rng(0).normal(0, 0.25, (len(REASONS), len(cells))), strict=True))
    return Explanation(pushes, {f"{name}:value": 10 + push for name, push in pushes.items()}, base_rate=0.5)


def _project(folder: Path, resolution: float, url: str | None = None) -> Project:
    """The demo's region, with today's run made from smooth noise."""
    config = preset_text("demo").replace("resolution = 0.5", f"resolution = {resolution}")
    (folder / "shoalcast.toml").write_text(f"{config}\n[web]\nrequests_per_minute = 1000000\n")
    project, now = Project.open(folder / "shoalcast.toml", url), datetime.now(UTC)
    grid, random = project.settings.region_of(FISHERY).grid, np.random.default_rng(0)

    def noise() -> Any:
        smooth = ndimage.gaussian_filter(random.normal(size=(10, *grid.shape)), (2, *[0.4 / resolution] * 2))
        return (smooth / smooth.std()).astype(np.float32)

    chances = (special.expit(noise()) for _ in range(3))
    outlook = dict(zip(BANDS, (*chances, (noise() > 1.5).astype(np.float32)), strict=True))
    about = {"species": FISHERY, "model_version": 1, "threshold": 1e4, "threshold_unit": "kg", "credit": "Simulated"}
    inputs = {"variables": {}, "newest_catch": None}
    with project.db.write(fishery_lock(FISHERY)) as connection:
        model = registry.register(connection, FISHERY, {}, {}, now)
        forecast = Forecast(model.id, grid, outlook, inputs, {"simulated": "SIMULATED data."}, about)
        Publisher(connection, FISHERY, range(1, 13), False, now).publish(
            now.date(), forecast, Kind.ISSUED, _noisy_reasons
        )
    return project


def _copy_back(project: Project, days: int) -> None:
    """Copies the run, with its maps and grounds, to each earlier day. No timed route reads their unmasked layers."""
    with project.db.write(fishery_lock(FISHERY)) as connection:
        run, forecast = (connection.execute(select(table)).one()._asdict() for table in (runs, forecasts))
        ids = range(2, days + 1)
        connection.execute(forecasts.insert(), [forecast | {"id": n} for n in ids])
        dated = [run | {"id": n, "forecast_id": n, "issue_date": run["issue_date"] - timedelta(n - 1)} for n in ids]
        connection.execute(runs.insert(), dated)
        for table in (run_tiles, grounds):
            kept = [column for column in table.c if column.name not in ("id", "run_id")]
            copies = select(runs.c.id, *kept).join_from(runs, table, true()).where(table.c.run_id == 1, runs.c.id > 1)
            connection.execute(table.insert().from_select(["run_id", *(column.name for column in kept)], copies))
        if project.db.is_postgis:
            connection.exec_driver_sql("ANALYZE")


class _Server:
    def __init__(self, *arguments: Any, url: str | None = None, token: str = "") -> None:
        environment = os.environ | {URL_VARIABLE: url or ""}
        self._process = subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, env=environment)
        said = next(line for line in self._process.stderr or () if line.startswith(b"Serving on"))
        self.address, self.token = said.split()[2].decode().rstrip("."), token
        self._connection = http.client.HTTPConnection(self.address.removeprefix("http://"))

    def __enter__(self) -> "_Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.peak_mb = peak_bytes(self._process.pid) / 1e6
        self._process.terminate()
        self._process.wait()

    def cpu_seconds(self) -> float:
        """Unlike the clock's, these hardly grow when the machine is busy."""
        return sum(map(int, Path(f"/proc/{self._process.pid}/stat").read_text().split()[13:15])) / os.sysconf(
            "SC_CLK_TCK"
        )

    def get(self, path: str) -> Any:
        headers = {"Authorization": f"Bearer {self.token}", "Accept-Encoding": "gzip"}
        self._connection.request("GET", path, headers=headers)
        answer = self._connection.getresponse()
        body = gzip.decompress(answer.read()) if answer.getheader("Content-Encoding") else answer.read()
        assert answer.status == 200, body
        return json.loads(body)


def _ours(project: Project) -> _Server:
    token = grant(project, "benchmark", Role.OPERATOR, [FISHERY], "benchmark", datetime.now(UTC)).token
    command = ("-m", "shoalcast", "serve", "--port", "0", "--config", project.folder / "shoalcast.toml")
    return _Server(*command, url=project.database_url, token=token)


def _places(count: int) -> list[list[float]]:
    return np.random.default_rng(1).uniform((35, 145), (45, 163), (count, 2)).round(4).tolist()


def _seconds(work: Callable[..., object], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def _page_kb(server: _Server) -> float | None:
    """All that an empty cache fetches until the grounds are drawn, headers included."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        return None
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"]).new_page()
        page.goto(f"{server.address}/#token={server.token}")
        page.wait_for_selector("path.ground")
        return page.evaluate("performance.getEntries().reduce((sum, one) => sum + (one.transferSize ?? 0), 0)") / 1e3


def _time_archive(url: str | None, resolution: float, days: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        project, today = _project(Path(folder), resolution, url), datetime.now(UTC).date()
        _copy_back(project, days)
        year = f"from={today - timedelta(363)}&to={today + timedelta(1)}"
        histories = [f"{BASE}/history/point?lat={lat}&lon={lon}&{year}" for lat, lon in _places(40)]
        with _ours(project) as server:
            assert len(server.get(histories[0])["days"]) == 365
            found = {"database": "PostGIS" if url else "SQLite", "runs": days, "resolution": resolution}
            found["grounds"] = len(server.get(f"{BASE}/grounds")["grounds"])
            for name, paths in (("grounds", [f"{BASE}/grounds"] * 300), ("history", histories)):
                before = server.cpu_seconds()
                median, slow = np.percentile([_seconds(server.get, path) * 1e3 for path in paths], [50, 95]).round(1)
                found |= {f"{name}_median_ms": median, f"{name}_p95_ms": slow}
                found[f"{name}_server_cpu_ms"] = round((server.cpu_seconds() - before) * 1e3 / len(paths), 1)
            return found | {"first_page_kb": _page_kb(server)}


def archive(resolution: float = 0.5, days: int = 3653) -> list[dict[str, Any]]:
    results = [_time_archive(None, resolution, days)]
    with scratch_database() as url:
        if url:
            results.append(_time_archive(url, resolution, days))
    return results


def point(resolution: float = 1 / 12, requests: int = 300) -> dict[str, Any]:
    """Four layers at ten leads. The peer has the exported run in memory, and checks no token."""
    with tempfile.TemporaryDirectory() as folder, scratch_database() as url:
        project, layers = _project(Path(folder), resolution, url), Path(folder) / "run.nc"
        layers.write_bytes(export(project, FISHERY, "netcdf", datetime.now(UTC), Asked()).content)
        position = f"/datasets/run/edr/position?parameter-name={','.join(BANDS)}&coords=POINT"
        asked = [(f"{BASE}/point?lat={y}&lon={x}", f"{position}({x}%20{y})") for y, x in _places(requests)]
        with _Server("-c", PEER, layers) as peer, _ours(project) as ours:
            for mine, theirs in asked[:20]:
                ranges, days = peer.get(theirs)["ranges"], ours.get(mine)["days"]
                for band in ("probability", "usual", "unfamiliar"):
                    np.testing.assert_allclose([float(day[band]) for day in days], ranges[band]["values"], atol=1e-4)
            timings = [(_seconds(ours.get, mine), _seconds(peer.get, theirs)) for mine, theirs in asked]
    ours_s, peer_s = np.median(timings, axis=0).tolist()
    memory = {"ours_peak_mb": ours.peak_mb, "peer_peak_mb": peer.peak_mb}
    sizes = f"one request for 4 layers at 10 leads, from {project.settings.region_of(FISHERY).grid.size:,} cells"
    about = {"repeats": requests, "database": database_kind(), "sizes": sizes}
    return {"ours_s": ours_s, "peer_s": peer_s, **memory, **about}


if __name__ == "__main__":
    print(json.dumps(archive(), indent=2))
