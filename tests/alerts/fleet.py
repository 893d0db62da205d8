"""Hand-made forecasts, published as the daily run publishes them."""

from datetime import timedelta

import numpy as np

from advised import NOW, all_layers, bare_project, publish
from alerts.receivers import DESTINATIONS
from cases import TODAY, at
from shoalcast.advice.archive.forecasts import Forecast
from shoalcast.advice.archive.runs import Kind
from shoalcast.alerts.announcing import announce
from shoalcast.alerts.delivery import send_now
from shoalcast.alerts.subscribing import subscribe
from shoalcast.alerts.subscriptions import Interest
from shoalcast.core.results import plain
from shoalcast.forecast.registry import store as registry
from shoalcast.project import fishery_lock

WEST, EAST = (4, 2), (5, 9)
"""The cells at 41.25N 146.25E and 41.75N 149.75E."""
ABOUT = {"species": "mackerel", "model_version": 1, "threshold": 100.0, "threshold_unit": "kg", "credit": "Our buoys"}
ABOUT["expected_per"] = "hour"


def fleet_project(folder, url=None, more="", zone="UTC"):
    return bare_project(folder, url, more=f'timezone = "{zone}"\nports = {{ home = [41, 145] }}\n{more}{DESTINATIONS}')


def join(project, destination="boat", now=NOW - timedelta(hours=6), port=None, **interest):
    return plain(subscribe(project, "fish", destination, Interest(**interest), "ana", now, port=port))


def forecast(project, peaks, day=TODAY, hour=6, kind=Kind.ISSUED, flags=None, proven=None):
    """Narrow hills, each given as its top cell and its chance. Only the `proven` tops are so, if any are named."""
    grid, now = project.settings.region_of("fish").grid, at(day, hour)
    row, column = np.indices(grid.shape)
    hills = [top / (1 + 2 * np.hypot(row - y, column - x)) for (y, x), top in peaks.items()]
    chance = np.tile(np.max(hills, axis=0), (10, 1, 1)).astype(np.float32)
    outlook = all_layers(chance)
    if proven is not None:
        outlook["proven"] = chance * 0
        for y, x in proven:
            outlook["proven"][:, y, x] = 1
        outlook["priority"] = chance + outlook["proven"]
    with project.db.write(fishery_lock("fish")) as connection:
        version = (registry.versions(connection, "fish") or [registry.register(connection, "fish", {}, {}, now)])[0]
        made = Forecast(version.id, grid, outlook, {}, flags or {"simulated": "SIMULATED data."}, ABOUT)
        run, is_new = publish(connection, project, day, made, kind, now)
        announce(connection, project.settings, "fish", [run] * is_new, now)


def told(project, receiver, now=NOW):
    """Sends what is due, and gives each ground's status and longitude."""
    send_now(project, now)
    return [(ground["status"], ground["lon"]) for post in receiver.take() for ground in post["grounds"]]
